"""Open whatever holds transitions."""

from collections.abc import Iterable
from pathlib import Path
from typing import cast

from fml_datasets import traces
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path


def load_dataset(source: PathLike | Iterable[PathLike]) -> Dataset:
    """Load a saved dataset, a trace file, a folder of trace files, or a list of any of these."""
    several = isinstance(source, Iterable) and not isinstance(source, str)
    paths = list(map(as_path, cast(Iterable[PathLike], source if several else [source])))
    if not paths:
        raise InputError("the list of datasets is empty; name at least one folder or trace")
    episodes = []
    for path in paths:
        found = _episodes(path)
        if not any(map(len, found)):
            raise InputError(f"{path}: holds no transitions; record some with `fml collect`")
        episodes += found
    return Dataset(episodes)


def _episodes(path: Path) -> list[Episode]:
    kinds = "a folder made by `fml collect`, a .jsonl or .jsonl.gz trace, or a folder of traces"
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; give {kinds}")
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
        raise InputError(f"{path}: no dataset or trace here; give {kinds}")
    return [traces.read_trace(file) for file in files]
