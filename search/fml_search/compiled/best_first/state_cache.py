"""Cached states. The newest overwrite the oldest, which replay makes again when needed."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first.layout import StateCache
from fml_search.compiled.search import NONE, Model, fork


@kernel
def store_state(model: Model, ring: Bytes, cache: StateCache, state: Bytes) -> int:
    """Cache a copy, and return its position, or `NONE` if the cache is too small for it."""
    size = (int(header_of(state).used) + 63) & -64
    if size > cache.capacity:
        return NONE
    left = cache.capacity - cache.written % cache.capacity
    position = int(cache.written + (left if size > left else 0))
    cache.written = position + size
    at = cache.start + position % cache.capacity
    fork(model, state, ring[at : at + size])
    return position


@kernel
def is_cached(cache: StateCache, position: int) -> bool:
    return position != NONE and cache.written - position <= cache.capacity


@kernel
def load_state(model: Model, ring: Bytes, cache: StateCache, position: int, target: Bytes) -> None:
    fork(model, ring[cache.start + position % cache.capacity :], target)
