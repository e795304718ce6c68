"""Open a file or a folder that holds transitions."""

from collections.abc import Sequence
from pathlib import Path

from fml_datasets.columns import Renames, required_names
from fml_datasets.episode import Episode
from fml_datasets.objects import traces
from fml_engine.contract.errors import InputError

_TEXT_SUFFIXES, _PARQUET_SUFFIXES = (".csv", ".tsv"), (".parquet", ".pq")
_ACCEPTED = "a folder made by `fml collect`, a .csv or .parquet log, a trace, or a folder of traces"


def read_episodes_at(path: Path, renames: Renames) -> Sequence[Episode]:
    """Read a saved dataset, a log, a trace file or a folder of trace files."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; give {_ACCEPTED}")
    if path.is_file() and path.suffix.lower() in _TEXT_SUFFIXES + _PARQUET_SUFFIXES:
        from fml_datasets.logs import sheets, steps

        if path.suffix.lower() in _TEXT_SUFFIXES:
            sheet = sheets.read_csv(path, required_names(renames))
        else:
            sheet = sheets.read_parquet(path)
        return steps.episodes_of(sheet, renames, path.stem)
    if (path / "manifest.json").is_file():
        from fml_datasets.folder import read_episodes, read_manifest

        return read_episodes(path, read_manifest(path).parts)
    if (path / "dataset" / "manifest.json").is_file():
        raise InputError(f"{path}: the folder of a run; give its dataset, {path / 'dataset'}")
    if (path / "frames").is_dir():
        raise InputError(f"{path}: manifest.json is missing; restore it or collect again")
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [file for file in files if file.name.lower().endswith(traces.SUFFIXES)]
    if not files:
        raise InputError(f"{path}: no dataset or trace here; give {_ACCEPTED}")
    return [traces.read_trace(file) for file in files]
