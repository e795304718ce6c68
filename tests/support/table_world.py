"""A world given by tables of tick and action, which logs every step that a planner takes in it."""

import numpy as np

from fml_engine.contract.compiled.header import HEADER, copy_used, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import entry
from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.state import State

TICKS, LOGGED = 128, 50_000
MOVES = ("UP", "LEFT", "DOWN", "RIGHT")
RULES = np.dtype(
    [
        ("reward", "f8", (TICKS, len(ACTIONS))),
        ("outcome", "i8", (TICKS, len(ACTIONS))),
        ("legal", "i8", (TICKS, len(ACTIONS))),
        ("steps", "i8"),
        ("log", "i8", (LOGGED, 2)),
    ]
)


@entry()
def step(context, state, action):
    rules, header = context.view(RULES)[0], header_of(state)
    if rules["steps"] < LOGGED:
        rules["log"][rules["steps"], 0] = header.tick
        rules["log"][rules["steps"], 1] = action
    rules["steps"] += 1
    if not header.done:
        header.score += rules["reward"][header.tick % TICKS, action]
        header.outcome = rules["outcome"][header.tick % TICKS, action]
        header.done = header.outcome != 0
        header.tick += 1
        header.last_action = header.avatar_cell = action
        header.action_count = 0
        for other in range(len(ACTIONS)):
            if rules["legal"][header.tick % TICKS, other]:
                header.actions[header.action_count] = other
                header.action_count += 1


@entry()
def position_hash(context, state):
    return int(header_of(state).score)


@entry()
def describe(context, state, facts):
    pass


class TableWorld(State):
    """Tables map `(tick, action)` to a reward or an outcome, and a tick to its legal actions.

    The avatar's cell is the number of the last action.
    """

    interface = Interface(step, copy_used, position_hash, describe)

    def __init__(self, rewards=(), outcomes=(), legal=(), moves=MOVES):
        self.context = np.zeros(RULES.itemsize, np.uint8)
        self.rules = self.context.view(RULES)[0]
        for field, table in ("reward", rewards), ("outcome", outcomes):
            for (tick, action), value in dict(table).items():
                self.rules[field][tick, ACTIONS.index(action)] = value
        for tick in range(TICKS):
            self.rules["legal"][tick] = [it in dict(legal).get(tick, moves) for it in ACTIONS]
        self.buffer = np.zeros(HEADER.itemsize, np.uint8)
        header, first = self.header, np.flatnonzero(self.rules["legal"][0])
        header.used, header.avatar_cell, header.action_count = HEADER.itemsize, -1, len(first)
        header.actions[: len(first)] = first
        header.evidence = np.inf

    def observe(self, hidden=False):
        header = self.header
        legal = tuple(ACTIONS[it] for it in header.actions[: header.action_count])
        return Observation(tick=int(header.tick), actions=legal, done=bool(header.done))

    def watch(self, planner):
        """Return the planner's action, and the sequences of actions that it tried."""
        self.rules["steps"] = 0
        action, tried = planner.act(self), []
        for tick, played in self.rules["log"][: self.rules["steps"]].tolist():
            if tick == self.header.tick:
                tried.append([])
            tried[-1].append(ACTIONS[played])
        return action, [tuple(sequence) for sequence in tried]
