"""Load a dataset from files, a table in memory or Minari."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fml.models.custom import CustomModel
from fml.models.model import Model
from fml_datasets.arrays.episode import joint_space
from fml_datasets.column_names import is_alias
from fml_datasets.columns import ColumnMapping, Renames, require_renames
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.loading import logs_at, read_episodes_at
from fml_engine.contract.custom import require_extra
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.files import as_path


def load_dataset(source: Any, *, columns: Renames | None = None, like: Any = None) -> Dataset:
    """Load a saved dataset, traces, a log, a Minari dataset, or a list of any of these.

    A log is a file or a folder of them, a DataFrame, or a dict of arrays. `columns` names its
    columns by role, as in `{"episode": "run", "ignore": ["note"]}`. With `like`, a fitted model,
    the other columns are read as those of its training log were.
    """
    mapping = ColumnMapping(require_renames(columns), {} if like is None else columns_of(like))
    is_single = isinstance(source, str) or _is_table(source) or _is_minari(source)
    sources = list(source) if isinstance(source, Iterable) and not is_single else [source]
    if sources and all(map(_is_record, sources)) and not is_single:
        import pandas as pd

        sources = [pd.DataFrame(sources)]
    if any(isinstance(it, list | tuple) for it in sources):
        way_out = "pass pd.DataFrame(steps, columns=['s', 'a', 'r', 'sp', 'done']) or the like"
        raise InputError(f"the steps have no names; {way_out}")
    if not sources:
        raise InputError("the list of datasets is empty; name at least one folder or trace")
    episodes: list[Episode] = []
    for each in sources:
        loaded = _episodes(each, mapping)
        if not any(map(len, loaded)):
            place = "the table" if _is_table(each) else each
            raise InputError(f"{place}: holds no transitions; record some with `fml collect`")
        episodes += loaded
    return Dataset(episodes)


def is_log(source: Any, columns: Renames | None = None) -> bool:
    """Tell whether a source is a log or a Minari dataset, and not a game or another dataset."""
    if _is_table(source) or _is_record(source) or _is_minari(source):
        return True
    if not isinstance(source, str | os.PathLike):
        return False
    path = as_path(source)
    return bool(_minari_folder(path) or logs_at(path, ColumnMapping(require_renames(columns), {})))


def columns_of(model: Any) -> Renames:
    """Return the mapping of a model's training log. Its sensors stay sensors in any other."""
    require_kind("like", model, Model | CustomModel, "a fitted model")
    data = model.data_ if isinstance(model, CustomModel) else model.dynamics_.data
    if data.kind != "arrays":
        return {}
    space = joint_space(data.episodes)
    return space.columns | {"sensor": [it.name for it in space.sensors]}


def _is_table(source: object) -> bool:
    is_frame = "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)
    return is_frame or isinstance(source, Mapping)


def _is_record(source: object) -> bool:
    """Tell a single step, as a dict or a named tuple, from a dict of arrays."""
    if not isinstance(source, Mapping):
        return hasattr(source, "_fields")
    return any(np.isscalar(it) for key, it in source.items() if is_alias(str(key), "action"))


def _minari_folder(path: Path) -> Path | None:
    folders = (it for it in (path / "data", path) if (it / "metadata.json").is_file())
    return next((it for it in folders if not logs_at(it, ColumnMapping({}, {}))), None)


def _is_minari(source: Any) -> bool:
    if isinstance(source, str) and source.startswith("minari:"):
        return True
    return hasattr(source, "iterate_episodes")


def _episodes(source: Any, mapping: ColumnMapping) -> Sequence[Episode]:
    if _is_table(source):
        from fml_datasets.logs import sheets, steps

        if isinstance(source, Mapping):
            return steps.episodes_of(sheets.sheet_of_arrays(source, "the arrays"), mapping, "log")
        return steps.episodes_of(sheets.sheet_of_frame(source), mapping, "log")
    if not _is_minari(source):
        path = as_path(source)
        if not (source := _minari_folder(path)):
            return read_episodes_at(path, mapping)
    require_extra("minari", "minari")
    from fml.collecting.minari import read_minari

    return read_minari(source, mapping)
