"""Mean values of (cell, action) pairs and of their n-grams, for Progressive History, MAST and NST.

Totals and visits decay by `_DECAY` a move, which is applied when an entry is next read. The table
is emptied whenever the real score rises.
"""

from typing import Annotated

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import f64, i64, kernel
from fml_search.compiled.mcts.tree import Path
from fml_search.compiled.search import scale

_DECAY = 0.6
_SLOTS = 2**16  # for single pairs, and as many for n-grams; a new key replaces the old one


class Entry:
    key: i64
    move: i64  # up to which it has decayed
    total: f64  # of the values backed up
    visits: f64


class History:
    move: i64
    emptied_at: i64  # the move before which entries are void
    lowest: f64  # of the values backed up
    highest: f64
    entries: Annotated[list[Entry], Entry, 2 * _SLOTS]  # hashed: pairs, then n-grams


@kernel
def decay_history(history: History, score_rose: bool) -> None:
    history.move += 1
    if score_rose:
        history.emptied_at = history.move


@kernel
def unigram_key(cell: int, action: int) -> int:
    return mix(1, 256 * int(cell) + int(action))


@kernel
def ngram_key(key: int, path: Path, index: int) -> int:
    """Return the key of the n-gram `key` with the edge at `index` put before it."""
    return mix(key, 256 * int(path.edges[index].cell) + int(path.edges[index].action))


@kernel
def entry_for(history: History, key: int, size: int) -> Entry:
    return history.entries[(key >> 20) % _SLOTS + _SLOTS * (size > 1)]


@kernel
def visits_of(history: History, entry: Entry, key: int) -> float:
    """Apply the entry's pending decay and return its visits, or 0 for an unseen key."""
    if entry.key != key or entry.move < history.emptied_at:
        return 0.0
    if entry.move != history.move:
        factor = max(_DECAY ** (history.move - entry.move), 1e-100 / entry.visits)
        entry.total, entry.visits = factor * entry.total, factor * entry.visits
        entry.move = history.move
    return entry.visits


@kernel
def update_history(history: History, path: Path, index: int, value: float, longest: int) -> None:
    """Credit the edge at `index`, and the n-grams of up to `longest` edges that end with it."""
    history.lowest, history.highest = min(history.lowest, value), max(history.highest, value)
    key = unigram_key(path.edges[index].cell, path.edges[index].action)
    for size in range(1, min(longest, index + 1) + 1):
        if size > 1:
            key = ngram_key(key, path, index + 1 - size)
        entry = entry_for(history, key, size)
        if not visits_of(history, entry, key):
            entry.key, entry.move, entry.total, entry.visits = key, history.move, 0.0, 0.0
        entry.total += value
        entry.visits += 1


@kernel
def history_value_of(history: History, cell: int, action: int) -> float:
    """Return the pair's mean, scaled to [0, 1]; 1 if it is untried."""
    key = unigram_key(cell, action)
    entry = entry_for(history, key, 1)
    if not visits_of(history, entry, key):
        return 1.0
    return scale(entry.total / entry.visits, history.lowest, history.highest)
