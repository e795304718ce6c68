"""One depth-first search through a game of one player, which can be paused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.multiplayer import JOINT_FUNCTIONS, MAX_MOVES
from fml_engine.contract.multiplayer.position import Position
from fml_search.compiled.deepening.layout import MAX_DEPTH, TRAVERSAL, Traversal
from fml_search.timer import wall_deadline


class DepthFirstSearch:
    """Owns the buffers of the compiled search. With a seed, it tries moves in random order."""

    def __init__(self, root: Position, table: NDArray[Any], seed: int | None = None) -> None:
        self._dfs_bytes, self._size = np.zeros(TRAVERSAL.itemsize, np.uint8), len(root.buffer)
        self.dfs: Traversal = self._dfs_bytes.view(TRAVERSAL)[0]
        self.dfs.shuffles = seed is not None
        reseed(self.dfs.generator, seed or 0)
        self._stack = np.zeros((MAX_DEPTH + 1) * self._size, np.uint8)
        buffers = root.context, self._stack, self._dfs_bytes, table, np.zeros(MAX_MOVES, np.int32)
        functions = as_arguments(*root.rules, kinds=JOINT_FUNCTIONS)
        self._arguments: Any = *functions, *buffers, self._size

    @property
    def is_over(self) -> bool:
        return not self.dfs.height

    def begin(self, root: Position, limit: int) -> None:
        self._stack[: self._size] = root.buffer
        self.dfs.limit, self.dfs.cutoffs, self.dfs.stopping = min(limit, MAX_DEPTH), 0, False

    def advance(self, steps: int, deadline: int, to_beat: float) -> list[int]:
        """Search on. Return the moves to the best ending met, if that beats `to_beat`."""
        from fml_search.compiled.deepening.depth_first import advance  # compiles on import

        self.dfs.best_value, self.dfs.plan_length = to_beat, 0
        arguments: Any = *self._arguments, self.dfs.steps + steps, wall_deadline(deadline)
        advance(*arguments)
        raise_pending()
        return list(map(int, self.dfs.plan[: self.dfs.plan_length]))

    def stop(self) -> None:
        """End the search, storing in the table what it knows along its path."""
        if not self.is_over:
            self.dfs.stopping = True
            self.advance(0, 0, 0)
