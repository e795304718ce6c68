"""A learned model's errors, randomness, rewards and wins, measured on its training episodes.

These features are the same on every level. They are computed once for a model, and like its
fitting they are not charged to a move.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import median
from typing import Any, TypedDict, cast
from weakref import WeakKeyDictionary

import numpy as np

from fml.agents.hyper.probe import contents
from fml.models.core.protocols import Dynamics
from fml.models.core.state import AnyModelState, observe_after
from fml_engine.contract.observation import Observation

_EPISODES, _TICKS = 8, 60  # that are read of the training data
_DEPTH = 10  # steps
_MOST_ERROR = 10.0
_NO_WIN_TICKS = 10_000


class ModelFeatures(TypedDict):
    modelError: float  # after one step, over that of "nothing changes"
    modelErrorAt10: float
    modelRandomness: float  # the share of steps of which two samples differ
    modelRewardRate: float  # the share of steps whose reward is not the commonest one
    modelEndRate: float  # episodes that ended without a win, per step
    modelWinShare: float  # of the episodes
    modelTicksToWin: float  # the median length of those that were won


_known: WeakKeyDictionary[Dynamics, ModelFeatures] = WeakKeyDictionary()


def model_features(state: object) -> dict[str, float]:
    """Return the features of a state's model, or none unless that is a model of fml's."""
    dynamics: Dynamics | None = getattr(state, "dynamics", None)
    if dynamics is None:
        return {}
    if dynamics not in _known:
        _known[dynamics] = _measure(dynamics)
    return cast(dict[str, float], _known[dynamics])


def _measure(dynamics: Dynamics) -> ModelFeatures:
    episodes = dynamics.data.episodes
    spread = episodes[:: max(1, len(episodes) // _EPISODES)][:_EPISODES]
    samples = [list(islice(it.observations(), _TICKS + 1)) for it in spread]
    rewards = Counter(round(b.score - a.score, 6) for it in samples for a, b in pairwise(it))
    errors: dict[int, list[tuple[Any, Any]]] = {1: [], _DEPTH: []}
    differing: list[bool] = []
    for state, (seen, *later) in (it for sample in samples for it in _starts(dynamics, sample)):
        actions = [it.last_action for it in later]
        for depth, found in errors.items():
            real, predicted = later[:depth][-1], state.predict(*actions[:depth])
            found.append((_distance(predicted, real), _distance(seen, real)))
        seeds = 2 * len(differing), 2 * len(differing) + 1
        first, second = (observe_after(state.copy(seed), actions[0]) for seed in seeds)
        differing.append(contents(first) != contents(second))
    won = [len(it) for it in episodes if it.outcome == "win"]
    ended = sum(it.terminated and it.outcome != "win" for it in episodes)
    return ModelFeatures(
        modelError=_relative_error(errors[1]),
        modelErrorAt10=_relative_error(errors[_DEPTH]),
        modelRandomness=sum(differing) / max(1, len(differing)),
        modelRewardRate=1 - max(rewards.values(), default=1) / max(1, rewards.total()),
        modelEndRate=ended / len(dynamics.data),
        modelWinShare=len(won) / len(episodes),
        modelTicksToWin=median(won) if won else _NO_WIN_TICKS,
    )


def _starts(
    dynamics: Dynamics, seen: Sequence[Observation]
) -> Iterator[tuple[AnyModelState, Sequence[Observation]]]:
    """Follow an episode. Every `_DEPTH` ticks, yield the state, what it shows and what comes."""
    state = dynamics.start(seen[0], 0, True)
    for tick, after in enumerate(seen[1:]):
        if tick % _DEPTH == 0:
            yield state, seen[tick : tick + _DEPTH + 1]
        state.follow(after.last_action, after)


def _distance(first: Observation, second: Observation) -> Any:
    """Return each sensor's absolute difference, or the number of objects or cells that differ."""
    if first.values is not None and second.values is not None:
        return np.abs(first.values - second.values)
    return [len(contents(first) ^ contents(second))]


def _relative_error(pairs: list[tuple[Any, Any]]) -> float:
    """Divide the model's summed errors by those of "nothing changes", and average over sensors."""
    if not pairs:
        return 0.0
    errors, changes = np.sum(pairs, axis=0)
    return float(np.minimum(errors / np.maximum(changes, 1e-9), _MOST_ERROR).mean())
