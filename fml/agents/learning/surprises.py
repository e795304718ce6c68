"""Tell whether a model held a real step impossible (Dockhorn, 2020).

A model of objects knows that itself, of any object. Of another, a transition is a *surprise* if
neither its likeliest prediction nor any of 200 samples matches. In a world of values or a grid, so
is a streak of n equal results of one action in one state, if the model gives that result a
probability p with `p**n < 0.05`, or `p < 1` and `n >= 16`.
"""

import numpy as np

from fml.models.core.state import AnyModelState
from fml.models.following import ending, samples
from fml.models.screens.state import ScreenState
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed

_SAMPLES = 200
_UNLIKELY = 0.05  # the probability under which a streak is a surprise
_LONG_STREAK = 16  # from this length on, a streak is a surprise unless the model is sure of it


class Surprises:
    """Watches one episode."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._streaks: dict[tuple[bytes, str], tuple[object, int]] = {}  # result and length

    def follow(self, state: AnyModelState, before: Observation, seen: Observation) -> bool:
        """Let a state follow a real step, and tell whether that was a surprise."""
        if isinstance(state, ScreenState):  # its grid must be right, and not the light on it
            grids = map(state.reader.observation, (before, seen))
            surprised = self.follow(state.inner, *grids)
            state.last_seen = seen
            return surprised
        is_sampled = getattr(state, "surprised", None) is None
        surprised = is_sampled and (
            self._is_unlikely_streak(state, before, seen) or self._is_never_drawn(state, seen)
        )
        state.follow(seen.last_action, seen)
        return surprised or bool(getattr(state, "surprised", None))

    def _is_never_drawn(self, state: AnyModelState, seen: Observation) -> bool:
        action, real = seen.last_action, _view(seen, not seen.done)
        if _view(state.predict(action), not seen.done) == real:
            return False
        sampled = samples(state, action, _SAMPLES, derive_seed(self._seed, "surprise", seen.tick))
        return all(_view(it, not seen.done) != real for it in sampled)

    def _is_unlikely_streak(
        self, state: AnyModelState, before: Observation, seen: Observation
    ) -> bool:
        """Add a transition to the streaks, and tell whether its streak is unlikely in the model.

        Without this test, a planner would repeat for ever an action that its model says may pay,
        since no single failure is a surprise.
        """
        if (numbers := _array_of(before)) is None or seen.done:
            return False
        key, real = (np.asarray(numbers).tobytes(), seen.last_action), _view(seen, True)
        last, count = self._streaks.get(key, (real, 0))
        self._streaks[key] = real, (count := count + 1 if last == real else 1)
        if count < 2 or count & (count - 1):  # test only at lengths 2, 4, 8, ...
            return False
        seed = derive_seed(self._seed, "run", seen.tick)
        sampled = samples(state, seen.last_action, _SAMPLES, seed)
        probability = sum(_view(it, True) == real for it in sampled) / _SAMPLES
        return probability**count < _UNLIKELY or (probability < 1 and count >= _LONG_STREAK)


def _view(seen: Observation, with_actions: bool) -> object:
    """Return the part of an observation that a prediction must match.

    Of values only whole numbers count, since a real one is never met exactly. Objects that are
    modelled as cells count by their cells.
    """
    if not len(seen.objects) and (numbers := _array_of(seen)) is not None:
        whole = numbers[numbers == numbers.round()]
        legal = set(seen.actions) if with_actions else None
        return whole.tolist(), legal, seen.done and not seen.truncated, ending(seen)
    size, objects = seen.block_size, seen.objects[["type", "x", "y"]].tolist()
    cells = {(seen.type_names[number], x // size, y // size) for number, x, y in objects}
    return cells, round(seen.score, 6), ending(seen)


def _array_of(seen: Observation) -> np.ndarray | None:
    return seen.grid if seen.values is None else seen.values
