"""One depth-first walk through a game of one player."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.multiplayer import JOINT_FUNCTIONS, MAX_MOVES
from fml_engine.contract.multiplayer.position import Position
from fml_search.compiled.deepening.layout import MAX_DEPTH, WALK, Walk
from fml_search.timer import wall_deadline


class Walker:
    """With a seed, it tries moves in a random order."""

    def __init__(self, root: Position, table: NDArray[Any], seed: int | None = None) -> None:
        self._memory, self._size = np.zeros(WALK.itemsize, np.uint8), len(root.buffer)
        self.walk: Walk = self._memory.view(WALK)[0]
        self.walk.shuffles = seed is not None
        reseed(self.walk.generator, seed or 0)
        self._stack = np.zeros((MAX_DEPTH + 1) * self._size, np.uint8)
        buffers = root.context, self._stack, self._memory, table, np.zeros(MAX_MOVES, np.int32)
        self._arguments: Any = (
            *as_arguments(*root.rules, kinds=JOINT_FUNCTIONS),
            *buffers,
            self._size,
        )

    @property
    def is_over(self) -> bool:
        return not self.walk.height

    def begin(self, root: Position, limit: int) -> None:
        self._stack[: self._size] = root.buffer
        self.walk.limit, self.walk.cuts, self.walk.stopping = min(limit, MAX_DEPTH), 0, False

    def advance(self, steps: int, deadline: int, to_beat: float) -> list[int]:
        """Return the moves to the best ending that it met, if that beats `to_beat`."""
        from fml_search.compiled.deepening.walking import advance  # compiles on import

        self.walk.best_value, self.walk.plan_length = to_beat, 0
        arguments: Any = *self._arguments, self.walk.steps + steps, wall_deadline(deadline)
        advance(*arguments)
        raise_pending()
        return list(map(int, self.walk.plan[: self.walk.plan_length]))

    def stop(self) -> None:
        if not self.is_over:
            self.walk.stopping = True
            self.advance(0, 0, 0)
