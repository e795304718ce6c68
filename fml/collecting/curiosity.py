"""Curiosity-driven exploration: MCTS in the model so far, where anything untried is a win."""

from fml.collecting.policies import Policy, Start
from fml.models.objects.curiosity import CuriousState
from fml_engine.contract.observation import Observation
from fml_search.mcts.planner import MCTS

_CALLS = 120  # a move
_PONDERING_CALLS = 25_000  # a move, while the planner waits and searches a puzzle that stands still
_MOST_PONDERING = 12  # such moves in a row
_OPENINGS = (0, 0, 0, 5, 20, 60)  # ticks of the fallback, so that episodes do not all begin alike
_PATIENCE = 200  # ticks without a discovery or a gain
_CLOSING = 40  # ticks of the fallback before the episode is ended


class CuriosityPolicy(Policy):
    """Plans until it discovers nothing more, and then lets `fallback` play a little from there.

    With `play_out` it goes on to the game's own end. `budget` is the calls left for pondering.
    """

    def __init__(
        self, start: Start, curious: CuriousState, fallback: Policy, budget: int, play_out: bool
    ) -> None:
        super().__init__(start)
        self.curious, self.budget, self.discoveries = curious, budget, 0
        self._fallback, self._play_out = fallback, play_out
        self._planner = MCTS(calls=_CALLS, seed=self._rng.getrandbits(32))
        self._opening = self._progress_at = self._rng.choice(_OPENINGS)
        self._tick = self._pondered = 0
        self._score = 0.0
        self._stop_at: int | None = None

    def act(self) -> str | None:
        if self._stop_at is None and self._is_stuck():
            self._stop_at = self._tick + _CLOSING
        if self._tick == self._stop_at and not self._play_out:
            return None
        if self._tick < self._opening or self._stop_at is not None:
            return self._fallback.act()
        planner = self._planner
        planner.calls = _PONDERING_CALLS if planner.waiting else _CALLS
        action = planner.act(self.curious.state)
        if planner.calls == _PONDERING_CALLS:
            self.budget -= planner.calls_used
        self._pondered = self._pondered + 1 if planner.waiting else 0
        return action

    def see(self, after: Observation) -> None:
        self._fallback.see(after)
        discovered = self._stop_at is None and self.curious.follow(after)
        self.discoveries += discovered
        if discovered or after.score > self._score:
            self._progress_at = max(self._progress_at, after.tick)
        self._tick, self._score = after.tick, after.score

    def _is_stuck(self) -> bool:
        if self._pondered > (_MOST_PONDERING if self.budget > 0 else 0):
            return True
        return self._tick > self._progress_at + _PATIENCE and not self._play_out
