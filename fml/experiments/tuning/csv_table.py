"""Performance tables from a CSV file with a row for each episode."""

import warnings
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from fml.agents.hyper.features import Kind
from fml.agents.hyper.performance import INSTANCE, Performance, tabulate
from fml.agents.hyper.portfolios import planner_text
from fml_datasets.column_names import fold
from fml_datasets.logs.cells import Reader
from fml_datasets.logs.delimited import read_csv
from fml_engine.contract.errors import InputError

_NAMES = "game", "level", "config", "seed", "group", "model", "kind"  # of the columns of text
_COLUMNS = "game", "level", "config", "seed", "won", "score"
_MOST_CALLS = 10**12


def tables_from_csv(path: Path) -> list[Performance]:
    sheet = read_csv(path, lambda name: fold(name) in _COLUMNS)
    places = {fold(name): index for index, name in enumerate(sheet.header) if name.strip()}
    if lacking := [name for name in _COLUMNS if name not in places]:
        raise InputError(f"{path}: no column {lacking[0]!r}; give {', '.join(_COLUMNS)}")
    if len(places) < sum(bool(name.strip()) for name in sheet.header):
        raise InputError(f"{path}: two columns have one name; rename one")
    reader, columns = Reader(sheet, texts=[places[it] for it in _NAMES if it in places]), {}
    if not len(reader.rows):
        raise InputError(f"{path}: no rows below the header; add one for each episode")
    for name, index in places.items():
        if name in _NAMES:
            codes, names = reader.names(index)
            missing, columns[name] = codes < 0, np.array([*names, ""], object)[codes]
        else:
            values = reader.flags(index) if name == "won" else reader.numbers(index)
            label = name if name in (*_COLUMNS, "budget") else sheet.header[index].strip()
            missing, columns[label] = np.isnan(values), values
        if missing.any() and name in (*_NAMES, *_COLUMNS, "budget"):
            raise reader.refuse(missing.argmax(), index, "; fill it in, or delete the row")
    defaults = {"model": "true", "group": columns["game"], "kind": "objects", "budget": 0}
    frame = pd.DataFrame(defaults | columns)
    frame["kind"] = frame.kind.str.lower()
    if (unknown := ~frame.kind.isin(get_args(Kind))).any():
        raise reader.refuse(unknown.argmax(), places["kind"], "; write objects, grid or values")
    if (odd := (frame.budget % 1 != 0) | ~frame.budget.between(0, _MOST_CALLS)).any():
        raise reader.refuse(odd.argmax(), places["budget"], "; give the calls of a move")
    frame["budget"] = frame.budget.astype(int)
    if (twice := frame.duplicated([*INSTANCE, "config", "seed"])).any():
        message = " again, for the same game, level and config; delete or renumber one"
        raise reader.refuse(twice.argmax(), places["seed"], message)
    names = [it for it in frame.columns if it not in (*_COLUMNS, *defaults)]
    for name in names:
        first = frame.groupby(INSTANCE)[name].transform("first")
        if (other := frame[name].notna() & (frame[name] != first)).any():
            message = ", unlike earlier on its level; a feature has one value a level, so drop it"
            raise reader.refuse(other.argmax(), places[fold(name)], message)
    for name in ("group", "kind"):
        if (other := frame[name] != frame.groupby("game")[name].transform("first")).any():
            message = f", unlike earlier in its game; give each game one {name}"
            raise reader.refuse(other.argmax(), places[name], message)
    names += ["budget"] if "budget" in columns else []
    if not names:
        warnings.warn(f"{path}: no features, so the single best is always chosen", stacklevel=2)
    configs = {name: planner_text(name) for name in frame.config.unique()}
    episodes = frame.assign(seed=pd.factorize(frame.seed, sort=True)[0])
    return tabulate(episodes, frame.groupby(INSTANCE)[names].first(), configs, path)
