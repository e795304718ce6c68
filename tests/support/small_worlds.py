"""Small Gymnasium environments."""

import gymnasium
import numpy as np
from gymnasium import spaces

TAXI = next(it for it in gymnasium.registry if it.startswith("Taxi-"))  # Gymnasium has one version


class Corridor(gymnasium.Env):
    """Cells 0 to 7; the last pays 10 and ends. A step costs 1, and fails at the rate `slip`."""

    action_space = spaces.Discrete(2, start=1)
    observation_space = spaces.Discrete(8)

    def __init__(self, slip=0.0):
        self.slip = slip

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = int(self.np_random.integers(3))
        return self.cell, {}

    def step(self, action):
        if self.draw() >= self.slip:
            self.cell = max(0, self.cell + (1 if action == 2 else -1))
        return self.cell, 10 if self.cell == 7 else -1, self.cell == 7, False, {}

    def draw(self):
        return self.np_random.random()


class Life(gymnasium.Env):
    action_space = spaces.Discrete(1)

    def __init__(self, size=10, wraps=False):
        self.size, self.mode = size, "wrap" if wraps else "constant"
        self.observation_space = spaces.MultiBinary((size, size))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.board = (self.np_random.random((self.size, self.size)) < 0.45).astype(np.int8)
        return self.board, {}

    def step(self, action):
        padded = np.pad(self.board, 1, self.mode)
        sums = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum(axis=(2, 3))
        self.board = ((sums == 3) | (sums == 4) & (self.board == 1)).astype(np.int8)
        return self.board, 0, False, False, {}


class Showing(gymnasium.Env):
    """Shows samples of any space."""

    def __init__(self, observation_space, action_space=None):
        self.observation_space = observation_space
        self.action_space = action_space or spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        self.shown = self.observation_space.sample()
        return self.shown, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.shown, 0, False, False, {}
