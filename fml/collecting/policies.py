"""What a collection policy is, and the random one."""

import random
from typing import Protocol

from fml_engine.contract.observation import Observation

Memory = dict[str, list[int]]
"""All that a policy carries from one episode to the next. It is stored, for resuming."""

_REPEAT = 0.4


class Policy(Protocol):
    """Serves one episode, and sees only what a player sees."""

    def act(self) -> str: ...

    def see(self, after: Observation) -> None:
        """Take in what the last action led to."""


class RandomPolicy:
    """Repeats its last action 40% of the time, and else picks among the legal ones and NIL."""

    def __init__(self, chance: random.Random, memory: Memory, first: Observation) -> None:
        self._chance, self._seen = chance, first

    def act(self) -> str:
        if self._seen.tick and self._chance.random() < _REPEAT:
            return self._seen.last_action
        return self._chance.choice([*self._seen.actions, "NIL"])

    def see(self, after: Observation) -> None:
        self._seen = after
