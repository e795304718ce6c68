"""What a collection policy is, and the random one."""

import random
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from fml_datasets.dataset import AnyEpisode
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import StateLike
from fml_search.planner import Planner

Memory = dict[str, list[int]]
"""All that a policy carries from one episode to the next. It is stored, for resuming."""

_REPEAT = 0.4


class Policy(Protocol):
    """Serves one episode, and sees only what a player sees."""

    def act(self) -> str | None:
        """Return None to end the episode, but not before its first step."""

    def see(self, after: Observation) -> None:
        """Take in what the last action led to."""


class Start(NamedTuple):
    """Of an episode."""

    level: int
    chance: random.Random
    first: Observation
    limit: int  # the usual ticks for it


class Strategy(Protocol):
    """Serves a whole collection."""

    def begin(self, start: Start, earlier: Sequence[AnyEpisode]) -> Policy: ...

    def end(self, episodes: Sequence[AnyEpisode]) -> None:
        """Take in the episode that has just joined the others."""


class Limited:
    """Ends another policy's episode after some ticks."""

    def __init__(self, policy: Policy, ticks: int) -> None:
        self._policy, self._left = policy, ticks

    def act(self) -> str | None:
        return self._policy.act() if self._left else None

    def see(self, after: Observation) -> None:
        self._left -= 1
        self._policy.see(after)


class RandomPlay:
    def __init__(self, memory: Memory) -> None:
        pass

    def begin(self, start: Start, earlier: Sequence[AnyEpisode]) -> Policy:
        return Limited(RandomPolicy(start.chance, start.first), start.limit)

    def end(self, episodes: Sequence[AnyEpisode]) -> None:
        pass


class RandomPolicy:
    """Picks among the legal actions and NIL. Outside GDL, it repeats its last 40% of the time."""

    def __init__(self, chance: random.Random, first: Observation) -> None:
        self._chance, self._seen = chance, first

    def act(self) -> str:
        if self._seen.tick and not self._seen.turn and self._chance.random() < _REPEAT:
            is_masked = self._seen.space and self._seen.last_action not in self._seen.actions
            if not is_masked:
                return self._seen.last_action
        can_wait = self._seen.values is None and self._seen.grid is None
        return self._chance.choice([*self._seen.actions, *["NIL"] * can_wait])

    def see(self, after: Observation) -> None:
        self._seen = after


class AgentPolicy:
    """A user's agent, which is given the true state, as in `play`."""

    def __init__(self, agent: Planner, state: StateLike) -> None:
        self._agent, self._state = agent, state
        agent.reset()

    def act(self) -> str:
        return self._agent.act(self._state)

    def see(self, after: Observation) -> None:
        pass
