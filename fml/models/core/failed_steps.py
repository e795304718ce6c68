"""Find the steps that a model keeps getting wrong, so that planners are no longer offered them.

A *streak* is a run of tries of one action from one observation, which all had the same result, with
no gain in score from one to the next. So the agent stayed where it was, or went in a circle. The
action is withheld there once its streak is long enough, if no sample of the model has that result.
Observations with a value that is not a whole number are left out, since no prediction meets those.
"""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import StateLike

_TRIES = 3
_TRIES_IF_NOISY = 12  # once any step has had two results, three alike may be chance
_SAMPLES = 100
_MOST_STREAKS = 1_024  # the latest are kept

Step = tuple[int, str]  # a hash of the observation, and the action
_Result = tuple[int, bool, bool]  # the next observation's digest; the score rose; it is over


class _Streak(NamedTuple):
    result: _Result
    score: float  # after the last try
    length: int
    is_mispredicted: bool


@dataclass(frozen=True)
class FailedSteps:
    """The record of one episode. It never changes, so the copies of a state can share it."""

    withheld: tuple[Step, ...] = ()  # the oldest first
    _streaks: dict[Step, _Streak] = field(default_factory=dict)
    _is_noisy: bool = False

    def after(self, step: Step, state: StateLike, seen: Observation) -> "FailedSteps":
        """Return the record with one more real step, which led from `state` to `seen`."""
        before = state.observe()
        if seen.done or step[1] not in before.actions or not all(map(_is_exact, (before, seen))):
            return self
        streaks, result = dict(self._streaks), _result(before, seen)
        last = streaks.pop(step, None)
        is_noisy = self._is_noisy or (last is not None and last.result != result)
        streak = _Streak(result, seen.score, 1, False)
        if last and last.result == result and seen.score <= last.score:
            streak = last._replace(score=seen.score, length=last.length + 1)
        if streak.length == _TRIES:
            streak = streak._replace(is_mispredicted=not _is_possible(state, step[1], result))
        streaks[step] = streak
        if len(streaks) > _MOST_STREAKS:
            del streaks[next(iter(streaks))]
        withheld = self.withheld if is_noisy == self._is_noisy else ()
        if not streak.is_mispredicted or streak.length < (_TRIES_IF_NOISY if is_noisy else _TRIES):
            withheld = tuple(it for it in withheld if it != step)
        elif step not in withheld:
            withheld += (step,)
        return FailedSteps(withheld, streaks, is_noisy)


def digest_of(seen: Observation) -> int:
    """Hash the rounded values, the grid or else the objects, and what the avatar holds."""
    numbers = seen.grid if seen.values is None else seen.values
    if numbers is None:
        objects = seen.objects[["type", "x", "y", "ox", "oy"]].tolist()
        places = sorted((seen.type_names[it[0]], *(n + 0.0 for n in it[1:])) for it in objects)
        content = repr((places, seen.health, sorted(seen.resources.items()))).encode()
    else:
        content = (np.rint(np.asarray(numbers, float)) + 0.0).tobytes()  # never -0.0
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())


def _is_exact(seen: Observation) -> bool:
    """Tell whether it shows a grid, objects, or values that are all whole."""
    if seen.values is None:
        return seen.grid is not None or len(seen.objects) > 0
    return bool(np.all(np.rint(seen.values) == seen.values))


def _result(before: Observation, after: Observation) -> _Result:
    return digest_of(after), after.score > before.score, after.done


def _is_possible(state: StateLike, action: str, result: _Result) -> bool:
    """Tell whether some sample of a step has this result."""
    before = state.observe()
    for number in range(_SAMPLES):
        twin = state.copy(seed=derive_seed(number, "failed step"))
        twin.step(action)
        if _result(before, twin.observe()) == result:
            return True
    return False
