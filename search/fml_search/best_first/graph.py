"""The memory of a best-first search, for any `Searcher` to own and drive."""

import contextlib
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.best_first.branches import graph_branches
from fml_search.compiled.best_first import layout
from fml_search.compiled.best_first.layout import MAX_DEPTH, MIND, NODE, QUEUES, Array, Mind
from fml_search.compiled.search import NIL, NONE

DEFAULT_MEMORY_MB = 400
_STEPS_PER_NODE = 8
_NODE_BYTES = NODE.itemsize + 8 * QUEUES + 4 * _STEPS_PER_NODE
_WALKER_SHELF_BYTES = 1 << 20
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
    """Plans for one episode at a time, within `memory_mb` that it touches only as it grows."""

    def __init__(self, memory_mb: int = DEFAULT_MEMORY_MB) -> None:
        self._bytes = memory_mb * 10**6
        self.forget()

    @property
    def waiting(self) -> bool:
        """The last action was NIL, in a world at rest and with no plan to follow."""
        return bool(self._mind.waiting)

    @property
    def exhausted(self) -> bool:
        """The last search ran out of positions without a win or, on a model, any gain."""
        return bool(self._mind.exhausted)

    @property
    def failures(self) -> int:
        """How often in this episode the real state was not the predicted one."""
        return int(self._mind.failures)

    def forget(self) -> None:
        self._memory = _reserve(MIND.itemsize, np.uint8)
        self._mind: Mind = self._memory.view(MIND)[0]
        self._mind.last.tick = NONE
        self._arrays: tuple[Any, ...] = ()

    def prepare(self, state: State) -> None:
        """Import the compiled search and size the buffers."""
        from fml_search.compiled.best_first.moving import choose_action  # compiles on import

        self._entry: Any = choose_action
        self._names, header = state.action_names, state.header
        self._legal = [self._names[it] for it in header.actions[: header.action_count]]
        if self._arrays and self._arrays[-1].shape[1] == len(state.buffer):
            return
        self.forget()
        self._mind.cannot_wait = state.action_names[NIL] != "NIL"
        counts = _reserve(1 << (self._bytes // _BYTES_PER_COUNT).bit_length() - 1, np.int64)
        stored = _reserve(self._bytes // 4 & -128, np.uint8)
        spare = self._bytes - counts.nbytes - stored.nbytes
        room = min(spare // _NODE_BYTES, 1 << layout.NODE_BITS)
        walkers, others = self._mind.walker_shelf, self._mind.node_shelf
        walkers.room = others.start = min(len(stored) // 2, _WALKER_SHELF_BYTES)
        others.room = len(stored) - walkers.room
        self._arrays = (
            _reserve(room, NODE),
            _reserve(room * _STEPS_PER_NODE + MAX_DEPTH, np.int32),
            _reserve(QUEUES * room, np.int64).reshape(QUEUES, room),
            counts,
            stored,
            _reserve(4 * len(state.buffer), np.uint8).reshape(4, -1),
        )

    def choose(self, arguments: tuple[Any, ...]) -> int:
        """Spend what is left of the move's budget. `arguments` are those of `Searcher._choose`."""
        action, mind = int(self._entry(*arguments, self._memory, *self._arrays)), self._mind
        no_known_win = (
            mind.waiting or not mind.last.predicted or (mind.last.from_root and not mind.best)
        )
        if (
            mind.cannot_wait
            and self._legal
            and (no_known_win or self._names[action] not in self._legal)
        ):
            values = {it.action: it.value for it in self.branches(self._names, 1)}
            action = self._names.index(max(self._legal, key=lambda it: values.get(it, -np.inf)))
        return action

    def branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        """What is known below the state of the last `choose`, down to `depth` actions."""
        if not self._arrays:
            return []
        return graph_branches(self._mind, self._arrays[0], self._arrays[1], names, depth)
