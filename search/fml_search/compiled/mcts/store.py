"""States that nodes keep, in a ring of bytes: the newest overwrite the oldest.

A position counts the bytes written since the episode began, so a stale one is recognised.
"""

import numpy as np

from fml_engine.contract.compiled.header import KEEP_SEED, header_of
from fml_engine.contract.compiled.jit import Bytes, i64, kernel
from fml_search.compiled.search import NONE, Model, branch

_LINK = 16  # bytes before each state, for the position of the one that it is chained to


class Store:
    written: i64
    valid_from: i64
    move_from: i64  # what was written in this move


@kernel
def empty(store: Store, ring: Bytes) -> None:
    """Starts at the ring's beginning again, which is still in the processor's cache."""
    store.written = store.valid_from = -(-store.written // len(ring)) * len(ring)


@kernel
def holds(store: Store, ring: Bytes, at: int) -> bool:
    return at >= store.valid_from and store.written - at <= len(ring)


@kernel
def put(model: Model, store: Store, ring: Bytes, state: Bytes, link: int) -> int:
    """Return the state's position, or `NONE` if it is too large."""
    size = _LINK + (int(header_of(state).used) + 15) // 16 * 16
    if size > len(ring):
        return NONE
    if store.written % len(ring) + size > len(ring):
        store.written += len(ring) - store.written % len(ring)
    at = store.written
    start = at % len(ring)
    ring[start : start + 8].view(np.int64)[0] = link
    model.copy(model.context, state, ring[start + _LINK : start + size], KEEP_SEED)
    store.written += size
    return at


@kernel
def load(model: Model, ring: Bytes, at: int, target: Bytes) -> int:
    """Return the link that was put with the state."""
    start = at % len(ring)
    branch(model, ring[start + _LINK :], target)
    return int(ring[start : start + 8].view(np.int64)[0])
