"""The levels and seeds of episodes, as each environment would draw them on its own."""

import numpy as np
from gymnasium.utils.seeding import np_random

from fml.games.gymnasium.starts import SEEDS

_AHEAD = 64  # episodes; drawing one at a time would cost more than playing a short one


class Draws:
    """Those of one environment."""

    def __init__(self, level_count: int, seed: int | None) -> None:
        self._generator, self._bounds = np_random(seed)[0], np.array([level_count, SEEDS])
        self._ahead: list[list[int]] = []  # the next is last

    def take(self) -> list[int]:
        """Return the place of the next episode's level, and its seed."""
        if not self._ahead:
            self._ahead = self._generator.integers(self._bounds, size=(_AHEAD, 2))[::-1].tolist()
        return self._ahead.pop()
