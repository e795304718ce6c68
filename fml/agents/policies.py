"""The interfaces of collection policies, and the simple ones: random play and a user's agent."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from fml_datasets.episode import Recorder
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import StateLike
from fml_search.base import Planner

Memory = dict[str, list[int]]
"""All that an explorer carries from one episode to the next. It is stored, for resuming."""

REPEAT_PROBABILITY = 0.4


class Start(NamedTuple):
    """How an episode begins."""

    level: int
    rng: random.Random
    first: Observation
    limit: int  # the suggested `Policy.limit`
    recorder: Recorder  # is given each observation before the policy is


class Policy(ABC):
    """Plays one episode, and sees only what a player sees."""

    limit: float = math.inf  # the ticks after which the episode is cut
    gives_up = False  # it has no more use for the episode
    has_planned = False  # a planner chose its last action

    def __init__(self, start: Start) -> None:
        self._rng, self._seen = start.rng, start.first

    @abstractmethod
    def act(self) -> str:
        """Return the name of an action."""

    def see(self, after: Observation) -> None:
        """Receive the observation that the last action led to."""
        self._seen = after


class Explorer(ABC):
    """Chooses the policy of each episode of a collection. The episodes are all of its kind."""

    @abstractmethod
    def begin(self, start: Start, earlier: Sequence[Any]) -> Policy:
        """Return the policy for the next episode."""

    def end(self) -> None:  # noqa: B027
        """Learn from the episode that has just ended."""


class RandomPolicy(Policy):
    """Picks uniformly among the legal actions, and NIL if `with_nil`.

    With `sticky` actions it repeats its last one 40% of the time, unless that is masked now.
    """

    def __init__(self, start: Start, sticky: bool = True, with_nil: bool = True) -> None:
        super().__init__(start)
        self.limit, self._sticky, self._with_nil = start.limit, sticky, with_nil

    def act(self) -> str:
        seen = self._seen
        if seen.tick and self._sticky and self._rng.random() < REPEAT_PROBABILITY:
            is_masked = seen.space and seen.last_action not in seen.actions
            if not is_masked:
                return seen.last_action
        return self._rng.choice([*seen.actions, "NIL"] if self._with_nil else seen.actions)


class AgentPolicy(Policy):
    """A user's agent, which is given the true state, as in `play`."""

    def __init__(self, agent: Planner, state: StateLike) -> None:
        self._agent, self._state = agent, state
        agent.reset()

    def act(self) -> str:
        return self._agent.act(self._state)
