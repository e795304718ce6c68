"""Mean values of (cell, action) items and of short runs of them, for PH, MAST and NST."""

from typing import Annotated

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import f64, i64, kernel
from fml_search.compiled.mcts.tree import Path

_DECAY = 0.6
_SLOTS = 2**16  # for items, and as many for runs; a newcomer replaces whatever is in its slot


class Entry:
    key: i64
    move: i64  # up to which it has decayed
    total: f64
    visits: f64


class History:
    move: i64
    emptied_at: i64
    lowest: f64
    highest: f64
    entries: Annotated[list[Entry], Entry, 2 * _SLOTS]


@kernel
def age_history(history: History, score_rose: bool) -> None:
    history.move += 1
    if score_rose:
        history.emptied_at = history.move


@kernel
def item_key(cell: int, action: int) -> int:
    return mix(1, 256 * int(cell) + int(action))


@kernel
def longer_key(key: int, path: Path, index: int) -> int:
    """Of a run that has the edge at `index` put before it."""
    return mix(key, 256 * int(path.edges[index].cell) + int(path.edges[index].action))


@kernel
def entry_for(history: History, key: int, size: int) -> Entry:
    return history.entries[(key >> 20) % _SLOTS + _SLOTS * (size > 1)]


@kernel
def visits_of(history: History, entry: Entry, key: int) -> float:
    """Brings the entry up to date. Return 0 for an unseen key."""
    if entry.key != key or entry.move < history.emptied_at:
        return 0.0
    if entry.move != history.move:
        factor = max(_DECAY ** (history.move - entry.move), 1e-100 / entry.visits)
        entry.total, entry.visits = factor * entry.total, factor * entry.visits
        entry.move = history.move
    return entry.visits


@kernel
def remember(history: History, path: Path, index: int, value: float, longest: int) -> None:
    """Credit the edge at `index`, and the runs of up to `longest` edges that end with it."""
    history.lowest, history.highest = min(history.lowest, value), max(history.highest, value)
    key = item_key(path.edges[index].cell, path.edges[index].action)
    for size in range(1, min(longest, index + 1) + 1):
        if size > 1:
            key = longer_key(key, path, index + 1 - size)
        entry = entry_for(history, key, size)
        if not visits_of(history, entry, key):
            entry.key, entry.move, entry.total, entry.visits = key, history.move, 0.0, 0.0
        entry.total += value
        entry.visits += 1


@kernel
def normalised_item(history: History, cell: int, action: int) -> float:
    key = item_key(cell, action)
    entry = entry_for(history, key, 1)
    if not visits_of(history, entry, key):
        return 1.0
    if history.lowest >= history.highest:
        return 0.5
    return (entry.total / entry.visits - history.lowest) / (history.highest - history.lowest)
