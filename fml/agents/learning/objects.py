"""The strategies for a world of objects: to win its levels, and to collect data on it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fml.agents.learning.aims import Aim, AimingPolicy
from fml.agents.learning.coverage import CoveragePolicy
from fml.agents.learning.experience import Budget, Cost, Experience
from fml.agents.learning.strategy import Strategy
from fml.agents.policies import Policy, Start
from fml.models.core.state import untried_actions
from fml_datasets.episode import Episode
from fml_engine.contract.observation import ACTIONS, Observation
from fml_search.base import BaseSearcher, Planner

_FIT, _REPAIR = Cost(150, 0.125), Cost(30, 0.004)
_PLAYING, _COLLECTING = (
    Budget(Cost(5_000, 10), _FIT, _REPAIR),
    Budget(Cost(2_500, 0.15), _FIT, _REPAIR),
)
_PATIENCE = {Aim.WIN: 100, Aim.TRY: 50, Aim.RETRY: 30, Aim.DARE: 20, Aim.COVER: 20}  # ticks
_MOST_DOUBLINGS = 4

_COLLECTING_PATIENCE = (  # an episode takes one at random
    {Aim.TRY: 120, Aim.DARE: 30, Aim.COVER: 40},
    {Aim.DARE: 120, Aim.COVER: 40},
)
_PLAYING_OUT = {Aim.TRY: math.inf, Aim.COVER: math.inf}
_PLANNED = Cost(700, 0.2)  # the most steps, of all so far, after which an episode is planned
_PLAY_OUT_FROM = 4_000  # steps, after which episodes are played out to find a time limit
_PONDERING = Cost(400_000, 150)  # calls, by the steps so far
_PONDERING_CALLS = 25_000  # a move, while the planner waits and searches a puzzle that stands still
_MOST_PONDERING = 12  # such moves in a row
_OPENINGS = (0, 0, 0, 5, 20, 60)  # ticks of covering, so that episodes do not all begin alike
_LONGEST_BACKOFF = 16  # episodes of a level
_ROUND_TICKS = 50  # a time limit is taken to be a multiple of this
_MOST_DUPLICATES = 100  # objects that lie exactly on another of their type


class _OfObjects(Strategy):
    """`covering` gives the policy that explores without a model. Tracked objects have their own."""

    def __init__(
        self,
        experience: Experience,
        planner: Planner,
        covering: Callable[[Start], Policy] | None = None,
    ) -> None:
        super().__init__(experience, planner)
        self._covering = covering or (lambda start: CoveragePolicy(start, self._memory))


class WinningObjects(_OfObjects):
    """Plans every episode. Each time that it gives up a level in vain, it has twice the patience.

    Every other such time it dares first, before safer tries can spoil the board.
    """

    def begin(self, start: Start) -> Policy:
        self._experience.revise(_PLAYING)
        if "played" not in self._memory and start.first.kind == "objects":
            untried = untried_actions(self._experience.given)
            self._memory["played"] = [at for at, it in enumerate(ACTIONS) if it not in untried]
        self._given_up = self._memory.setdefault(f"given up {start.level}", [0])
        factor = 2 ** min(self._given_up[0], _MOST_DOUBLINGS)
        patience = {aim: factor * ticks for aim, ticks in _PATIENCE.items()}
        if self._given_up[0] % 2:
            patience = {Aim.WIN: patience[Aim.WIN], Aim.DARE: patience[Aim.DARE]} | patience
        self._policy = AimingPolicy(
            start, self._experience, self._planner, _PLAYING, patience, self._covering(start)
        )
        return self._policy

    def end(self, episode: Episode) -> None:
        self._policy.remember()
        self._given_up[0] += episode.truncated and not self._policy.discoveries


class CollectingObjects(_OfObjects):
    """Plans some episodes, and only covers the board in the others, which is far cheaper.

    It plans about a fifth of the steps at most, and backs off exponentially from a level where
    that discovers nothing, until the data has doubled. Its memory has:

    - "planned": the moves that were planned, and the calls for pondering
    - "rest LEVEL": the episodes still to skip there, that backoff's length, and the data's size
    """

    _policy: "_ThoroughPolicy | None" = None

    def begin(self, start: Start) -> Policy:
        experience, self._policy = self._experience, None
        planned, pondered = self._memory.setdefault("planned", [0, 0])
        steps, key = experience.steps, f"rest {start.level}"
        if self._memory.get(key, [0] * 3)[2] != steps.bit_length():
            self._memory[key] = [0, 0, steps.bit_length()]
        rest = self._rest = self._memory.setdefault(key, [0, 0, 0])
        if rest[0] or planned > _PLANNED.at(steps):
            rest[0] = max(0, rest[0] - 1)
            experience.note_surprise()  # no state follows it, so a repair has to look
            return _UntilPiledUp(self._covering(start), start.first, start.limit)
        experience.revise(_COLLECTING)
        plays_out = steps >= _PLAY_OUT_FROM and not _time_limit_seen(experience.episodes)
        patience = _PLAYING_OUT if plays_out else start.rng.choice(_COLLECTING_PATIENCE)
        self._policy = _ThoroughPolicy(
            start, experience, self._planner, _COLLECTING, patience, self._covering(start)
        )
        self._policy.spare_calls = self._spare_calls = _PONDERING.at(steps) - pondered
        return _UntilPiledUp(self._policy, start.first, max(start.limit, steps // 2))

    def end(self, episode: Episode) -> None:
        if policy := self._policy:
            policy.remember()
            self._memory["planned"][0] += policy.planned
            self._memory["planned"][1] += self._spare_calls - policy.spare_calls
            backoff = 0 if policy.discoveries else min(2 * self._rest[1] + 1, _LONGEST_BACKOFF)
            self._rest[:2] = backoff, backoff


class _ThoroughPolicy(AimingPolicy):
    """Takes any risk when it covers, since deaths are data too, and ponders to save ticks."""

    thorough = True
    spare_calls = 0  # for pondering
    planned = 0  # moves

    def __init__(self, start: Start, *arguments: Any) -> None:
        super().__init__(start, *arguments)
        self._opening = self._rng.choice(_OPENINGS) if self._experience.episodes else 0
        self._pondered = 0  # moves in a row

    def act(self) -> str:
        if self._seen.tick < self._opening:
            self._progress_at = self._seen.tick
            return self._coverage.act()
        action = super().act()
        self._has_run_out |= self._pondered > (_MOST_PONDERING if self.spare_calls > 0 else 1)
        self._pondered *= not self._has_run_out
        return action

    def _plan(self) -> str:
        planner = self._planner
        assert isinstance(planner, BaseSearcher)
        calls, ponders = planner.calls, planner.waiting
        planner.calls = _PONDERING_CALLS if ponders else calls
        action = super()._plan()
        planner.calls, self.planned = calls, self.planned + 1
        self.spare_calls -= planner.calls_used * ponders
        self._pondered = self._pondered + 1 if planner.waiting else 0
        return action

    def _safely(self, action: str) -> str:
        return action


class _UntilPiledUp(Policy):
    """Ends an episode in which objects pile up: they add no data, at a quadratic cost."""

    def __init__(self, policy: Policy, first: Observation, limit: int) -> None:
        self._policy, self.limit = policy, limit
        self._check_above = len(first.objects) + _MOST_DUPLICATES  # objects

    def act(self) -> str:
        return self._policy.act()

    def see(self, after: Observation) -> None:
        self._policy.see(after)
        self.gives_up = self._policy.gives_up
        if len(objects := after.objects) > self._check_above:
            spots = objects["type"].astype(np.int64) << 48 ^ objects["x"].astype(np.int64) << 24
            self.gives_up |= len(objects) - len(np.unique(spots ^ objects["y"])) > _MOST_DUPLICATES


def _time_limit_seen(episodes: Sequence[Any]) -> bool:
    """Tell whether the game itself ended the longest episode, at a round number of ticks."""
    longest = max(episodes, key=len)
    return longest.outcome is not None and len(longest) % _ROUND_TICKS <= 1
