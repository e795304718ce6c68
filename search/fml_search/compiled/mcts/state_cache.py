"""States cached for nodes, in a ring buffer of bytes: the newest overwrite the oldest.

A position counts the bytes written since the episode began, so a stale one is recognised.
"""

import numpy as np

from fml_engine.contract.compiled.header import KEEP_SEED, header_of
from fml_engine.contract.compiled.jit import Bytes, i64, kernel
from fml_search.compiled.search import NONE, Model, fork

_LINK = 16  # bytes before each state, for the position of the one that it is chained to


class StateCache:
    written: i64  # the next position
    valid_from: i64  # the first position since the cache was cleared
    move_from: i64  # the first position of this move


@kernel
def clear_cache(cache: StateCache, ring: Bytes) -> None:
    """Drop all states, and go back to the ring's start, which the processor still has at hand."""
    cache.written = cache.valid_from = -(-cache.written // len(ring)) * len(ring)


@kernel
def is_cached(cache: StateCache, ring: Bytes, at: int) -> bool:
    return at >= cache.valid_from and cache.written - at <= len(ring)


@kernel
def store_state(model: Model, cache: StateCache, ring: Bytes, state: Bytes, link: int) -> int:
    """Cache a state with a `link` to another. Return its position, or `NONE` if too large."""
    size = _LINK + (int(header_of(state).used) + 15) // 16 * 16
    if size > len(ring):
        return NONE
    if cache.written % len(ring) + size > len(ring):
        cache.written += len(ring) - cache.written % len(ring)
    at = cache.written
    start = at % len(ring)
    ring[start : start + 8].view(np.int64)[0] = link
    model.copy(model.context, state, ring[start + _LINK : start + size], KEEP_SEED)
    cache.written += size
    return at


@kernel
def load_state(model: Model, ring: Bytes, at: int, target: Bytes) -> int:
    """Copy a cached state to `target`, and return the link that was stored with it."""
    start = at % len(ring)
    fork(model, ring[start + _LINK :], target)
    return int(ring[start : start + 8].view(np.int64)[0])
