"""Open a file or a folder that holds transitions."""

import re
from collections.abc import Sequence
from pathlib import Path

from fml_datasets.columns import ColumnMapping
from fml_datasets.episode import Episode
from fml_datasets.logs.text_files import holds_records, start_of, suffix_of
from fml_datasets.objects import traces
from fml_engine.contract.errors import InputError

_TABLES = ".csv", ".tsv", ".parquet", ".pq", ".ndjson", ".npz", ".xlsx"
_ACCEPTED = (
    "a log (.csv, .tsv, .txt, .json, .jsonl, .parquet, .xlsx or .npz), a trace, "
    "a folder of either, or a folder made by `fml collect`"
)


def read_episodes_at(path: Path, mapping: ColumnMapping) -> Sequence[Episode]:
    """Read a saved dataset, or one or a folder of logs or traces."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; give {_ACCEPTED}")
    if (path / "manifest.json").is_file():
        from fml_datasets.folder import read_episodes, read_manifest

        return read_episodes(path, read_manifest(path).parts)
    if (path / "dataset" / "manifest.json").is_file():
        raise InputError(f"{path}: the folder of a run; give its dataset, {path / 'dataset'}")
    if (path / "frames").is_dir():
        raise InputError(f"{path}: manifest.json is missing; restore it or collect again")
    files = [it for it in _files_at(path) if it.name.lower().endswith(traces.SUFFIXES)]
    if files := [it for it in files if not holds_records(it)]:
        return [traces.read_trace(file) for file in files]
    is_text = path.is_file() and suffix_of(path) == ".txt"  # its reader says what it lacks
    if not (logs := [path] if is_text else logs_at(path, mapping)):
        raise InputError(f"{path}: no dataset, log or trace here; give {_ACCEPTED}")
    from fml_datasets.logs.files import read_sheets  # loads pandas and pyarrow
    from fml_datasets.logs.steps import episodes_of

    sheets = read_sheets(path, logs, mapping.is_key)
    return [it for sheet in sheets for it in episodes_of(sheet, mapping, name_of(path))]


def name_of(log: Path) -> str:
    """Return the name of a log's file without its suffixes, or that of its folder."""
    if log.is_dir():
        return log.resolve().name
    return Path(log.stem).stem if log.suffix.lower() == ".gz" else log.stem


def logs_at(path: Path, mapping: ColumnMapping) -> list[Path]:
    """Return the path if it is a log, or the logs in it if it is a folder."""
    is_json = path.is_file() and suffix_of(path) == ".json"  # in a folder, it is mostly settings
    return [path] if is_json else [it for it in _files_at(path) if _is_log(it, mapping)]


def _files_at(path: Path) -> list[Path]:
    """Return the file, or those of the folder but for hidden ones and Excel's locks."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    return sorted(it for it in path.iterdir() if it.is_file() and it.name[0] not in ".~")


def _is_log(file: Path, mapping: ColumnMapping) -> bool:
    """A `.txt` file may also be a game or a note, so it needs a header with the actions."""
    if (suffix := suffix_of(file)) == ".jsonl":
        return holds_records(file)
    if suffix != ".txt":
        return suffix in _TABLES
    start = start_of(file)
    rows = [re.split("[,;\t|]", line) for line in start.splitlines()]
    words = [line.lstrip("# ").split() for line in start.splitlines()]
    rows += words[:1] if words[1:] and len(set(map(len, words))) == 1 else []
    is_table = any(it[1:] and any(mapping.is_key(cell.strip('"')) for cell in it) for it in rows)
    return is_table and "SpriteSet" not in start
