"""Agents, models and functions such as a user writes."""

import copy
from textwrap import dedent
from types import SimpleNamespace

AGENT = "class Agent:\n    def act(self, state):\n        "


class Holder:
    def __init__(self, value):
        self.value = value

    def act(self, state):
        return self.value[0]


def closure(value):
    return lambda seen: value


def script(text, name="f"):
    """As in a notebook, where no source can be found."""
    namespace = {"__name__": "__main__"}
    exec(dedent(text), namespace)
    return namespace[name]


class Belief:
    def __init__(self, seen):
        self.cell, self.score = seen.values[0], seen.score

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action == "2" else -1))
        self.score += 10 if self.cell == 7 else -1

    def copy(self):
        return copy.copy(self)

    def observe(self):
        facts = {"actions": ("1", "2"), "score": self.score, "done": self.cell == 7}
        return SimpleNamespace(values=[self.cell], **facts)


class Broken(Belief):
    def step(self, action):
        raise LookupError("mine")
