"""An environment that takes no action that its mask forbids."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Masked(gymnasium.Env):
    """A ring of six cells, in each of which another of the three actions is masked."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.Discrete(6)

    @staticmethod
    def mask(cell):
        return (np.arange(3) != cell % 3).astype(np.int8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = int(self.np_random.integers(6))
        return self.cell, {"action_mask": self.mask(self.cell)}

    def step(self, action):
        assert self.mask(self.cell)[action], "a masked action was played"
        self.cell = (self.cell + action + 1) % 6
        return self.cell, action, False, False, {"action_mask": self.mask(self.cell)}
