"""Small arcade games that show channels or symbols."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Catch(gymnasium.Env):
    """Balls fall every other tick. One on the paddle pays, and one that is missed ends the game.

    The actions are right, wait and left, and the channels ball, lamp and paddle.
    """

    action_space, observation_space = spaces.Discrete(3), spaces.Box(0, 1, (7, 6, 3), bool)

    def __init__(self, sticky=0.0, named=True):
        self.sticky = sticky
        if named:
            self.metadata = {
                "channels": ["ball", "lamp", "paddle"],
                "actions": ["east", "wait", "west"],
            }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.paddle, self.ball, self.ticks, self.last = 2, [0, self.np_random.integers(6)], 0, 1
        return self.show(), {}

    def step(self, action):
        self.last = self.last if self.np_random.random() < self.sticky else action
        self.paddle, self.ticks = min(max(self.paddle + 1 - self.last, 0), 5), self.ticks + 1
        self.ball[0] += self.ticks % 2 == 0
        if is_caught := self.ball == [6, self.paddle]:
            self.ball = [0, self.np_random.integers(6)]
        return self.show(), float(is_caught), bool(self.ball[0] == 6), False, {}

    def show(self):
        board = np.zeros((7, 6, 3), bool)
        board[*self.ball, 0] = board[3, 0, 1] = board[6, self.paddle, 2] = True
        return board


class Rover(gymnasium.Env):
    """A rover turns, or drives over a carpet to a flag. A symbol shows the way that it faces."""

    action_space, observation_space = spaces.Discrete(7), spaces.Box(0, 7, (7, 7), np.int64)
    WAYS = (0, 1), (1, 0), (0, -1), (-1, 0)

    def __init__(self):
        faces = [f"rover facing {it}" for it in ("right", "down", "left", "up")]
        self.metadata = {"symbols": ["floor", "wall", "carpet", "flag", *faces]}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.board = np.pad(np.zeros((5, 5), np.int64), 1, constant_values=1)
        start, flag, *carpets = (
            1 + it for it in np.transpose(np.divmod(self.np_random.permutation(25)[:6], 5))
        )
        self.board[tuple(np.transpose(carpets))], self.board[tuple(flag)] = 2, 3
        self.place, self.way = tuple(start), int(self.np_random.integers(4))
        return self.show(), {}

    def step(self, action):
        self.way = (self.way + (action == 1) - (action == 4)) % 4
        ahead = tuple(np.add(self.place, self.WAYS[self.way]))
        if action == 6 and self.board[ahead] != 1:
            self.place = ahead
        has_arrived = bool(self.board[self.place] == 3)
        return self.show(), float(has_arrived), has_arrived, False, {}

    def show(self):
        board = self.board.copy()
        board[self.place] = 4 + self.way
        return board
