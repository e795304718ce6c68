"""A world of named places joined by actions, in which a choice has lasting consequences."""

from typing import NamedTuple

import numpy as np

from fml_engine.contract.compiled.generator import next_int, reseed
from fml_engine.contract.compiled.header import HEADER, LOSS, WIN, copy_used, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import entry
from fml_engine.contract.observation import ACTIONS
from fml_engine.contract.state import State
from support.table_world import MOVES, describe

PLACES, WAYS = 256, 10
_AT = HEADER.itemsize  # the byte that holds the place
PLACE = np.dtype(
    [
        ("cell", "i8"),
        ("outcome", "i8"),
        ("action_count", "i8"),
        ("ways", "i8", len(ACTIONS)),
        ("to", "i8", (len(ACTIONS), WAYS)),
        ("reward", "f8", (len(ACTIONS), WAYS)),
    ]
)


class Way(NamedTuple):
    to: object = "rest"
    reward: float = 0


@entry()
def step(context, state, action):
    places, header = context.view(PLACE), header_of(state)
    if not header.done:
        here = places[state[_AT]]
        way = next_int(header.generator, max(1, here["ways"][action]))
        state[_AT] = here["to"][action, way]
        there = places[state[_AT]]
        header.score += here["reward"][action, way]
        header.tick += 1
        header.last_action, header.avatar_cell = action, there["cell"]
        header.action_count = there["action_count"]
        header.outcome, header.done = there["outcome"], there["outcome"] != 0


@entry()
def position_hash(context, state):
    return np.int64(state[_AT])


class PlaceWorld(State):
    """`ways` maps a place and an action to a `Way`, or to a list of equally likely ones.

    Play begins at "start", and ends at "win" or "loss". An action without a way leads to "rest",
    where nothing more happens. Each place has a cell of its own, unless `one_cell`. The legal
    actions are `moves`, or as many of the first ones as `widths` gives for the place.
    """

    interface = Interface(step, copy_used, position_hash, describe)

    def __init__(self, ways, moves=MOVES, widths=(), one_cell=False):
        self.context = np.zeros(PLACES * PLACE.itemsize, np.uint8)
        places = self.context.view(PLACE)
        self._numbers = numbers = {"rest": 0, "win": 1, "loss": 2, "start": 3}
        places["outcome"][1:3] = WIN, LOSS
        places["cell"] = 0 if one_cell else range(PLACES)
        places["action_count"] = len(moves)
        for (name, action), given in ways.items():
            place, column = places[numbers.setdefault(name, len(numbers))], ACTIONS.index(action)
            for row, way in enumerate(given if isinstance(given, list) else [given]):
                place["ways"][column] += 1
                place["to"][column, row] = numbers.setdefault(way.to, len(numbers))
                place["reward"][column, row] = way.reward
        for name, width in dict(widths).items():
            places["action_count"][numbers[name]] = width
        self.buffer = np.zeros(_AT + 8, np.uint8)
        header, start = self.header, places[numbers["start"]]
        self.buffer[_AT] = numbers["start"]
        header.used, header.avatar_cell = len(self.buffer), start["cell"]
        header.action_count = start["action_count"]
        header.actions[: len(moves)] = [ACTIONS.index(move) for move in moves]
        reseed(header.generator, 0)
        header.evidence = np.inf

    def observe(self, hidden=False):
        raise NotImplementedError

    def after(self, action, place):
        """Return a copy in which the action has happened to lead to the place."""
        for seed in range(1000):
            twin = self.copy(seed=seed)
            twin.step(action)
            if twin.buffer[_AT] == self._numbers[place]:
                return twin
        raise AssertionError(f"{action} does not lead to {place}")
