"""A policy that plans, in the model so far, towards what has not been tried."""

import random

from fml.collecting.policies import Policy
from fml.models.objects.curious import CuriousState
from fml_engine.contract.observation import Observation
from fml_search.mcts.planner import MCTS

_CALLS = 120
_PONDERING_CALLS = 25_000  # a move, while a puzzle stands still
_MOST_PONDERING = 12  # such moves in a row
_OPENINGS = (0, 0, 0, 5, 20, 60)  # ticks of roaming, so that episodes do not all begin alike
_PATIENCE = 200  # ticks without a discovery or a gain
_LAST_ROAM = 40  # ticks


class Seeker:
    """Plans until it finds nothing more, and then roams a little, from wherever that has led.

    With `outlast` it plays on to the game's own end. `allowance` is the calls left for pondering.
    """

    def __init__(
        self,
        chance: random.Random,
        guess: CuriousState,
        roamer: Policy,
        allowance: int,
        outlast: bool,
    ) -> None:
        self.guess, self.allowance, self.discoveries = guess, allowance, 0
        self._roamer, self._outlast = roamer, outlast
        self._planner = MCTS(calls=_CALLS, seed=chance.getrandbits(32))
        self._opening = self._progress_at = chance.choice(_OPENINGS)
        self._tick = self._pondered = 0
        self._score = 0.0
        self._stop_at: int | None = None

    def act(self) -> str | None:
        if self._stop_at is None and self._is_stuck():
            self._stop_at = self._tick + _LAST_ROAM
        if self._tick == self._stop_at and not self._outlast:
            return None
        if self._tick < self._opening or self._stop_at is not None:
            return self._roamer.act()
        planner = self._planner
        planner.calls = _PONDERING_CALLS if planner.waiting else _CALLS
        action = planner.act(self.guess.state)
        if planner.calls == _PONDERING_CALLS:
            self.allowance -= planner.calls_used
        self._pondered = self._pondered + 1 if planner.waiting else 0
        return action

    def see(self, after: Observation) -> None:
        self._roamer.see(after)
        found = self._stop_at is None and self.guess.follow(after)
        self.discoveries += found
        if found or after.score > self._score:
            self._progress_at = max(self._progress_at, after.tick)
        self._tick, self._score = after.tick, after.score

    def _is_stuck(self) -> bool:
        if self._pondered > (_MOST_PONDERING if self.allowance > 0 else 0):
            return True
        return self._tick > self._progress_at + _PATIENCE and not self._outlast
