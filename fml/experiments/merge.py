"""Join results files, such as those of the shards of one comparison."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from fml.experiments.compare import Comparison, fits_folder, load_comparison
from fml.results.frames import without_seed
from fml.results.store import Store, open_store
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path, require_writable, write_atomically


def merge_comparisons(
    paths: Iterable[PathLike], out: PathLike, *, overwrite: bool = False
) -> Comparison:
    """Write one results file with the episodes of several, which stay as they are.

    Files are refused if a name means different settings in them, or if their seeds or the
    code of their fml differ.
    """
    if isinstance(paths, str) or not isinstance(paths, Iterable) or not (paths := list(paths)):
        raise InputError(f"paths is {paths!r}; give a list of results files")
    sources, out = list(map(as_path, paths)), as_path(out)
    require_writable(out, overwrite)
    known: dict[tuple[str, ...], tuple[Path, set[Any]]] = {}
    for path in sources:
        with open_store(path) as store:
            for subject, values in _settings(store).items():
                first, theirs = known.setdefault(subject, (path, values))
                if values != theirs:
                    raise InputError(
                        f"{path}: {' '.join(subject)} differs from that in {first} "
                        f"({_difference(values, theirs)}); merge only parts of one comparison"
                    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
        with open_store(draft := Path(scratch, out.name), create=True) as merged:
            for path in sources:
                merged.merge(path)
        for fit in (it for path in sources for it in fits_folder(path).glob("*.fml")):
            if not (kept := fits_folder(out) / fit.name).exists():
                write_atomically(kept, fit.read_bytes())
        draft.replace(out)
    return load_comparison(out)


def _settings(store: Store) -> dict[tuple[str, ...], set[Any]]:
    """Return the digests or settings of a file's games, agents and models, by kind and name."""
    settings: dict[tuple[str, ...], set[Any]] = {}
    for kind, name, value in store.definitions():
        value = without_seed(value) if kind == "the model" else value
        settings.setdefault((kind, repr(name)) if name else (kind,), set()).add(value)
    return settings


def _difference(ours: set[Any], theirs: set[Any]) -> str:
    """Say briefly how two digests, or two settings in JSON, differ."""
    first, second = (min(a - b or a) for a, b in ((ours, theirs), (theirs, ours)))
    if not str(first).startswith("{"):
        return f"{first!s:.12}, not {second!s:.12}"
    first, second = map(msgspec.json.decode, (first, second))
    keys = [key for key in first | second if first.get(key) != second.get(key)]
    return "; ".join(f"{key} {first.get(key)!r}, not {second.get(key)!r}" for key in keys[:3])
