"""Load a dataset from files, a DataFrame or Minari."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from fml_datasets.columns import Renames, require_renames
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.loading import read_episodes_at
from fml_engine.contract.custom import require_extra
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import as_path


def load_dataset(source: Any, *, columns: Renames | None = None) -> Dataset:
    """Load a saved dataset, traces, a log, a Minari dataset, or a list of any of these.

    A log is a CSV or Parquet file or a DataFrame. `columns` names its columns by role, as in
    `{"episode": "run", "ignore": ["note"]}`.
    """
    renames = require_renames(columns)
    is_single = isinstance(source, str) or _is_frame(source) or _is_minari(source)
    sources = list(source) if isinstance(source, Iterable) and not is_single else [source]
    if not sources:
        raise InputError("the list of datasets is empty; name at least one folder or trace")
    episodes: list[Episode] = []
    for each in sources:
        loaded = _episodes(each, renames)
        if not any(map(len, loaded)):
            raise InputError(f"{each}: holds no transitions; record some with `fml collect`")
        episodes += loaded
    return Dataset(episodes)


def _is_frame(source: object) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def _is_minari(source: Any) -> bool:
    if isinstance(source, str) and source.startswith("minari:"):
        return True
    return hasattr(source, "iterate_episodes")


def _episodes(source: Any, renames: Renames) -> Sequence[Episode]:
    if _is_frame(source):
        from fml_datasets.logs import sheets, steps

        return steps.episodes_of(sheets.sheet_of_frame(source), renames, "log")
    if not _is_minari(source):
        path = as_path(source)
        folders = [it for it in (path / "data", path) if (it / "metadata.json").is_file()]
        if not folders:
            return read_episodes_at(path, renames)
        source = folders[0]
    require_extra("minari", "minari")
    from fml.collecting.minari import read_minari

    return read_minari(source)
