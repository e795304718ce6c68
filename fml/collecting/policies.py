"""What a collection policy is, and the random one."""

import random
from typing import Protocol

from fml_engine.contract.observation import Observation

Memory = dict[str, list[int]]
"""All that a policy carries from one episode to the next. It is stored, for resuming."""

_REPEAT = 0.4


class Policy(Protocol):
    """Serves one episode, and sees only what a player sees."""

    def act(self, seen: Observation) -> str: ...

    def learn(self, before: Observation, after: Observation) -> None: ...


class RandomPolicy:
    """Repeats its last action 40% of the time, and else picks among the legal ones and NIL."""

    def __init__(self, chance: random.Random, memory: Memory) -> None:
        self._chance = chance

    def act(self, seen: Observation) -> str:
        if seen.tick and self._chance.random() < _REPEAT:
            return seen.last_action
        return self._chance.choice([*seen.actions, "NIL"])

    def learn(self, before: Observation, after: Observation) -> None:
        pass
