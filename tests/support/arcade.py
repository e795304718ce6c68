"""Small arcade games that show channels, symbols or a screen."""

from typing import ClassVar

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


class Squash(gymnasium.Env):
    """A ball with a trail bounces off three walls and a paddle, which pays. A miss ends it."""

    action_space, observation_space = spaces.Discrete(3), spaces.MultiBinary((3, 8, 7))
    metadata: ClassVar = {"channels": ["trail", "paddle", "ball"]}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.paddle, self.ball = 3, np.array([2, self.np_random.integers(1, 6)])
        self.way = np.array([1, self.np_random.choice([-1, 1])])
        self.trail = self.ball - self.way
        return self.show(), {}

    def step(self, action):
        self.paddle = min(max(self.paddle + action - 1, 0), 6)
        row, column = self.ball + self.way
        is_hit = row == 7 and min(max(column, 0), 6) == self.paddle
        bounces = np.array([row < 0 or is_hit, not 0 <= column < 7])
        self.trail, self.ball = self.ball, self.ball + self.way * ~bounces
        self.way = np.where(bounces, -self.way, self.way)
        return self.show(), float(is_hit), bool(self.ball[0] == 7), False, {}

    def show(self):
        board = np.zeros((3, 8, 7), np.int8)
        board[0, *self.trail] = board[1, 7, self.paddle] = board[2, *self.ball] = 1
        return board


class Crossing(gymnasium.Env):
    """The top row pays, and that or a car sends the walker back. Walking uses up a real battery."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.Dict(
        board=spaces.Box(0, 2, (7, 5), np.int8),
        battery=spaces.Box(-100, 1, (1,), np.float32),
        laps=spaces.Discrete(99),
    )
    metadata: ClassVar = {"symbols": ["road", "car", "walker"], "actions": ["down", "wait", "up"]}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.row, self.battery, self.laps = 6, 1.0, 0
        self.cars = {row: self.np_random.integers(5) for row in (1, 3, 4)}
        return self.show(), {}

    def step(self, action):
        self.row, self.battery = min(self.row + 1 - action, 6), self.battery - 0.1 * (action == 2)
        self.cars = {row: (column + 1) % 5 for row, column in self.cars.items()}
        has_crossed = self.row == 0
        if has_crossed or self.cars.get(self.row) == 2:
            self.row, self.laps = 6, self.laps + has_crossed
        return self.show(), float(has_crossed), False, False, {}

    def show(self):
        board = np.zeros((7, 5), np.int8)
        board[list(self.cars), list(self.cars.values())], board[self.row, 2] = 1, 2
        return {"board": board, "battery": np.float32([self.battery]), "laps": int(self.laps)}


class Meadow(gymnasium.Env):
    """A screen of textured sprites on grass, in a frame. The hero eats a berry, and shuns a bee.

    The bee flies to and fro between the cells.
    """

    SIDE, FRAME = 10, 3
    action_space = spaces.Discrete(5)
    observation_space = spaces.Box(
        0, 255, (6 * SIDE + 2 * FRAME, 8 * SIDE + 2 * FRAME, 3), np.uint8
    )
    WAYS = (0, 1), (0, 0), (-1, 0), (1, 0), (0, -1)

    def __init__(self):
        rng = np.random.default_rng(0)
        tints = {"grass": (40, 150, 40), "rock": (110, 110, 110), "hero": (30, 60, 200)}
        tints |= {"berry": (200, 20, 20), "bee": (215, 200, 20)}
        self.art = {it: tint + rng.integers(40, size=(10, 10, 3)) for it, tint in tints.items()}
        self.distances = np.hypot(*(np.indices((10, 10)) - 4.5))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hero, self.bee, self.flight = (4, int(self.np_random.integers(1, 7))), 10, 2
        self.berry = 1, int(self.np_random.integers(1, 7))
        return self.show(), {}

    def step(self, action):
        row, column = np.add(self.hero, self.WAYS[action]).tolist()
        self.hero = (row, column) if 0 < row < 5 and 0 < column < 7 else self.hero
        if 10 <= self.bee + self.flight <= 60:
            self.bee += self.flight
        else:
            self.flight = -self.flight
        is_stung = self.hero[0] == 2 and abs(10 * self.hero[1] - self.bee) < 10
        has_eaten = self.hero == self.berry
        return self.show(), float(has_eaten) - is_stung, has_eaten or is_stung, False, {}

    def show(self):
        screen = np.tile(self.art["rock"], (6, 8, 1))
        screen[10:-10, 10:-10] = np.tile(self.art["grass"], (4, 6, 1))
        berry, hero = (10 * np.array(it) for it in (self.berry, self.hero))
        for name, (y, x), size in (
            ("berry", berry, 3),
            ("hero", hero, 5),
            ("bee", (20, self.bee), 4),
        ):
            mask = self.distances < size
            screen[y : y + 10, x : x + 10][mask] = self.art[name][mask]
        return np.pad(screen, [(self.FRAME,) * 2] * 2 + [(0, 0)]).astype(np.uint8)
