"""Agents to compare against."""

import random
from typing import Any

from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State


class RandomAgent:
    """Picks uniformly among the legal actions, like the planners without NIL."""

    name = "random"
    calls_used = 0

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed
        self.reset()

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    def reset(self) -> None:
        self._random = random.Random(derive_seed(self.seed, "random agent"))

    def act(self, state: State) -> str:
        header = state.header
        legal = list(header.actions[: header.action_count]) or [0]
        return state.action_names[self._random.choice(legal)]
