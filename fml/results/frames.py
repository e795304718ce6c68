"""The stored episodes as a DataFrame, one row each."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
import pandas as pd

from fml.common.labels import canonical
from fml.results.store import Key, Store

KEY_COLUMNS = ["digest", "agent_settings", "model_settings", "level", "seed"]
_ORDER = [
    *("id", "game", "agent", "model", "steps", "fit", "level", "seed"),
    *("won", "outcome", "score", "ticks", "calls", "cpu_seconds", "error"),
    *("fml_version", "digest", "agent_settings", "model_settings", "algorithms", "illegal_moves"),
]


def select_episodes(store: Store, labelled: Iterable[tuple[str, str, str, Key]]) -> pd.DataFrame:
    """Return the episodes with the given keys, in that order.

    Each key follows the labels that its game, agent and model are to have in the result.
    """
    rows = ((game, agent, model, *key) for game, agent, model, key in labelled)
    wanted = pd.DataFrame(rows, columns=["game", "agent", "model", *KEY_COLUMNS])
    stored = _read(store).drop(columns=["game", "agent", "model"])
    return _finish(wanted.drop_duplicates(KEY_COLUMNS).merge(stored, on=KEY_COLUMNS))


def all_episodes(store: Store) -> pd.DataFrame:
    """Return all of a file. What differs but was given one label is numbered: `mcts #2`."""
    frame = _read(store)
    recipes = {it: without_seed(it) for it in frame.model_settings.unique()}
    frame["model"] = _numbered(frame.model, frame.model_settings.map(recipes), frame.digest)
    frame["agent"] = _numbered(frame.agent, frame.agent_settings, [""] * len(frame))
    frame["game"] = _numbered(frame.game, frame.digest, [""] * len(frame))
    return _finish(frame)


def _read(store: Store) -> pd.DataFrame:
    """Load all rows. Texts are interned, since settings are long and much repeated."""
    cursor = store.rows()
    rows = ([sys.intern(it) if type(it) is str else it for it in row] for row in cursor)
    frame = pd.DataFrame(rows, columns=[it[0] for it in cursor.description], dtype=object)
    if illegal := store.illegal_moves():
        keys = frame[KEY_COLUMNS].itertuples(index=False, name=None)
        frame["illegal_moves"] = pd.array(list(map(illegal.get, keys)), "Int64")
    return frame.astype(dict.fromkeys(("id", "level", "seed"), "int64"))


def _finish(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the derived columns, and give all their order and types."""
    models = {it: msgspec.json.decode(it) for it in frame.model_settings.unique()}
    for column, name in (("steps", "steps"), ("fit", "seed")):
        frame[column] = pd.array([models[it].get(name) for it in frame.model_settings], "Int64")
    frame["won"] = (frame.outcome == "win").astype("boolean").mask(frame.error.notna())
    kinds = {"score": float, "cpu_seconds": float, "ticks": "Int64", "calls": "Int64"}
    return frame[[it for it in _ORDER if it in frame]].astype(kinds)


def without_seed(settings: str) -> str:
    """Return a model's settings less its seed, which are equal for all fits of one recipe."""
    return canonical(msgspec.json.decode(settings) | {"seed": None})


def _numbered(labels: Iterable[str], identities: Iterable[str], scopes: Iterable[Any]) -> list[str]:
    """Number the labels that stand for several identities within one scope."""
    rows = list(zip(labels, identities, scopes, strict=True))
    seen: Counter[tuple[str, Any]] = Counter()
    names = {}
    for label, identity, scope in dict.fromkeys(rows):
        seen[label, scope] += 1
        number = seen[label, scope]
        names[label, identity, scope] = label if number == 1 else f"{label} #{number}"
    return [names[row] for row in rows]
