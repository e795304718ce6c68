"""Owns the memory of the compiled graph search, for `BestFirst` and `MCTS` to drive."""

import contextlib
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.best_first.branches import graph_branches
from fml_search.compiled.best_first import layout
from fml_search.compiled.best_first.layout import MEMORY, NODE, QUEUES, SearchMemory
from fml_search.compiled.search import NONE, Array

DEFAULT_MEMORY_MB = 400
_STEPS_PER_NODE = 8
_NODE_BYTES = NODE.itemsize + 8 * QUEUES + 4 * _STEPS_PER_NODE
_WAYPOINT_CACHE_BYTES = 1 << 20
_BYTES_PER_COUNT = 160  # of the whole memory; the table's length is rounded down to a power of two


def _reserve(count: int, dtype: DTypeLike) -> Array:
    """Return zeros that take memory a small page at a time, as they are used.

    NumPy would ask for huge pages, and the first touch of one can stall a move for milliseconds.
    """
    pages = mmap.mmap(-1, count * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY)
    if hasattr(mmap, "MADV_NOHUGEPAGE"):
        with contextlib.suppress(OSError):  # a kernel without huge pages refuses the advice
            pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, dtype)


class GraphSearch:
    """Serves one episode, within `memory_mb` that it touches only as it grows."""

    def __init__(self, memory_mb: int = DEFAULT_MEMORY_MB) -> None:
        self._bytes = memory_mb * 10**6
        self._clear()

    @property
    def waiting(self) -> bool:
        """The last action was NIL, in a world at rest and with no plan to follow."""
        return bool(self.memory.waiting)

    def _clear(self) -> None:
        self._memory_bytes = _reserve(MEMORY.itemsize, np.uint8)
        self.memory: SearchMemory = self._memory_bytes.view(MEMORY)[0]
        self.memory.last.tick = NONE
        self.arrays: tuple[Any, ...] = ()  # the fields of `layout.Graph` after `memory`

    def prepare(self, state: State) -> None:
        """Import the compiled search and size the buffers."""
        from fml_search.compiled.best_first.move import choose_action  # compiles on import

        self._entry: Any = choose_action
        self._names, header = state.action_names, state.header
        self._legal = [self._names[it] for it in header.actions[: header.action_count]]
        if not self.arrays or self.arrays[-1].shape[1] != len(state.buffer):
            self._allocate(state)
        if state.corrections:  # a user's model shows no evidence, but is now known to err
            self.memory.on_model = True

    def _allocate(self, state: State) -> None:
        self._clear()
        self.memory.cannot_wait = not state.can_wait
        counts = _reserve(1 << (self._bytes // _BYTES_PER_COUNT).bit_length() - 1, np.int64)
        ring = _reserve(self._bytes // 4 & -128, np.uint8)
        spare = self._bytes - counts.nbytes - ring.nbytes
        capacity = min(spare // _NODE_BYTES, 1 << layout.NODE_BITS)
        waypoints, nodes = self.memory.waypoint_cache, self.memory.node_cache
        waypoints.capacity = nodes.start = min(len(ring) // 2, _WAYPOINT_CACHE_BYTES)
        nodes.capacity = len(ring) - waypoints.capacity
        self.arrays = (
            _reserve(capacity, NODE),
            _reserve(capacity * _STEPS_PER_NODE + layout.MAX_DEPTH, np.int32),
            _reserve(QUEUES * capacity, np.int64).reshape(QUEUES, capacity),
            counts,
            ring,
            _reserve(4 * len(state.buffer), np.uint8).reshape(4, -1),
        )

    def choose(self, arguments: tuple[Any, ...]) -> int:
        """Search with what is left of the move's budget, and return the action.

        In a world without NIL, the best legal action takes the place of waiting.
        """
        action = int(self._entry(*arguments, self._memory_bytes, *self.arrays))
        memory, last = self.memory, self.memory.last
        has_no_plan = memory.waiting or not last.predicted or (last.from_root and not memory.best)
        is_illegal = self._names[action] not in self._legal
        if memory.cannot_wait and self._legal and is_illegal and not has_no_plan and not action:
            return min(map(self._names.index, self._legal))  # which a model plays in that place
        if memory.cannot_wait and self._legal and (has_no_plan or is_illegal):
            values = {it.action: it.value for it in self.branches(self._names, 1)}
            action = self._names.index(max(self._legal, key=lambda it: values.get(it, -np.inf)))
        return action

    def branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        """Return what is known below the state of the last `choose`, down to `depth` actions."""
        if not self.arrays:
            return []
        return graph_branches(self.memory, self.arrays[0], self.arrays[1], names, depth)
