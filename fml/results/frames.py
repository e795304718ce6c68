"""The stored episodes as a DataFrame, one row each."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
import pandas as pd

from fml.common.labels import canonical
from fml.experiments.plan import Plan
from fml.results.store import COLUMNS, Store

_KEY = ["digest", "agent_settings", "model_settings", "level", "seed"]
_ORDER = [
    *("id", "game", "agent", "model", "steps", "fit", "level", "seed"),
    *("won", "outcome", "score", "ticks", "calls", "cpu_seconds", "error"),
    *("fml_version", "digest", "agent_settings", "model_settings", "algorithms"),
]


def planned_episodes(store: Store, plan: Plan) -> pd.DataFrame:
    """Return those that the plan asks for, in its order and under its labels."""
    asked = pd.DataFrame(
        ((it.game.name, it.agent.label, it.model.label, *it.key) for it in plan.jobs()),
        columns=["game", "agent", "model", *_KEY],
    ).drop_duplicates(_KEY)
    stored = _read(store).drop(columns=["game", "agent", "model"])
    return _finish(asked.merge(stored, on=_KEY))


def all_episodes(store: Store) -> pd.DataFrame:
    """Return all of a file. What differs but was given one label is numbered: `mcts #2`."""
    frame = _read(store)
    recipes = {it: without_seed(it) for it in frame.model_settings.unique()}
    frame["model"] = _numbered(frame.model, frame.model_settings.map(recipes), frame.digest)
    frame["agent"] = _numbered(frame.agent, frame.agent_settings, [""] * len(frame))
    frame["game"] = _numbered(frame.game, frame.digest, [""] * len(frame))
    return _finish(frame)


def _read(store: Store) -> pd.DataFrame:
    """Settings are long and much repeated, so equal texts share their memory."""
    rows = ([sys.intern(it) if type(it) is str else it for it in row] for row in store.rows())
    frame = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)
    if illegal := store.illegal_moves():
        keys = frame[_KEY].itertuples(index=False, name=None)
        frame["illegal_moves"] = pd.array(list(map(illegal.get, keys)), "Int64")
    return frame.astype(dict.fromkeys(("id", "level", "seed"), "int64"))


def _finish(frame: pd.DataFrame) -> pd.DataFrame:
    models = {it: msgspec.json.decode(it) for it in frame.model_settings.unique()}
    for column, name in (("steps", "steps"), ("fit", "seed")):
        frame[column] = pd.array([models[it].get(name) for it in frame.model_settings], "Int64")
    frame["won"] = (frame.outcome == "win").astype("boolean").mask(frame.error.notna())
    kinds = {"score": float, "cpu_seconds": float, "ticks": "Int64", "calls": "Int64"}
    return frame[[*_ORDER, *{"illegal_moves"} & set(frame)]].astype(kinds)


def without_seed(settings: str) -> str:
    return canonical(msgspec.json.decode(settings) | {"seed": None})


def _numbered(labels: Iterable[str], identities: Iterable[str], scopes: Iterable[Any]) -> list[str]:
    rows = list(zip(labels, identities, scopes, strict=True))
    seen: Counter[tuple[str, Any]] = Counter()
    names = {}
    for label, identity, scope in dict.fromkeys(rows):
        seen[label, scope] += 1
        number = seen[label, scope]
        names[label, identity, scope] = label if number == 1 else f"{label} #{number}"
    return [names[row] for row in rows]
