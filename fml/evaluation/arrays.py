"""Score predictions of values or of a grid.

- exact: the share of transitions whose next state, resources, reward and ending are right. Exact
  at 10 is the share of spans of 10 ticks after which the state is. Real sensors have neither.
- cell accuracy, and a discrete sensor's exact: the share of single values that are right.
- error of a real sensor, and of the reward: `mean |predicted - real|`.

The baseline predicts the same state again, no reward and no ending.
"""

from collections.abc import Callable, Hashable, Iterator

import numpy as np
from numpy.typing import NDArray

from fml.evaluation import metrics
from fml.evaluation.array_predictions import Batch, predict
from fml.evaluation.metrics import HORIZON
from fml.evaluation.tally import HeldOut, TransitionKeys, detection, metric_of
from fml.models.custom import AnyModel
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset

_NUMBERS_AT_ONCE, _TICKS_AT_ONCE = 2**20, 2**12
_MOST_CLUSTERS = 10_000  # of episodes, whose sums are kept apart for the intervals
_MANTISSA_BITS = 12  # of a transition's key, so that a copy may be saved with fewer digits


Turns = Callable[[int, int], np.ndarray]


def score_arrays(
    model: AnyModel, test: HeldOut, turns: Turns | None = None
) -> metrics.ArrayEvaluation:
    """Score a model on values or grids.

    A grid that stands for objects has no headings, so it is not exact where one of them turns.
    `turns(episode's number, ticks)` marks those among the episode's spans of so many ticks.
    """
    space, stacked = joint_space(test.data.episodes), dict[str, np.ndarray]()
    real = np.zeros(len(space.sensors), bool)  # whether a sensor has fractions
    origins = dict.fromkeys(it.origin for it in test.data.episodes)  # gaps cut an episode in pieces
    clusters = {origin: number % _MOST_CLUSTERS for number, origin in enumerate(origins)}
    for numbers in _batches(test):
        batch = Batch([test.data.episodes[it] for it in numbers], space)
        if space.sensors:
            real |= (np.nan_to_num(batch.states) % 1 != 0).any(axis=0)
        owners = np.array([clusters[it.origin] for it in batch.episodes])[batch.episode_of]
        for name, (ticks, rows) in _cases(model, batch, numbers, turns).items():
            shape = min(len(clusters), _MOST_CLUSTERS), *rows.shape[1:]
            np.add.at(stacked.setdefault(name, np.zeros(shape)), owners[ticks], rows)

    def share(name: str, column: int = 0) -> metrics.Metric:
        return metric_of(stacked[name][..., column])

    def mean(name: str, column: int = 0) -> metrics.MeanAbsoluteError | None:
        ours, unchanged, cases = stacked[name][..., column].sum(axis=0).tolist()
        return metrics.MeanAbsoluteError(ours / cases, unchanged / cases) if cases else None

    return metrics.ArrayEvaluation(
        levels=list(test.data.levels),
        episodes=len(test.data.episodes),
        transitions=len(test.data),
        exact=None if real.any() else share("exact"),
        exact_at_10=None if real.any() else share("far exact"),
        cell_accuracy=None if space.sensors else share("cells"),
        sensors=[
            metrics.SensorMetrics(sensor.name, None, mean("error", at), mean("far error", at))
            if real[at]
            else metrics.SensorMetrics(sensor.name, share("right", at), None, None)
            for at, sensor in enumerate(space.sensors)
        ],
        reward=mean("reward"),
        endings=metrics.AnyEndings(detection(stacked["endings"].astype(int))),
    )


def _batches(test: HeldOut) -> Iterator[list[int]]:
    """Yield the numbers of consecutive episodes that are alike, and not too many for memory."""
    numbers, ticks, kind = list[int](), 0, None
    for number, episode in test.episodes():
        is_full = ticks >= min(_TICKS_AT_ONCE, _NUMBERS_AT_ONCE // episode.states[0].size)
        if numbers and (is_full or kind != (episode.space, episode.states.shape[1:])):
            yield numbers
            numbers, ticks = [], 0
        numbers += [number] if len(episode) else []
        ticks, kind = ticks + len(episode), (episode.space, episode.states.shape[1:])
    if numbers:
        yield numbers


def _cases(
    model: AnyModel, batch: Batch, numbers: list[int], turns: Turns | None
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return by name the ticks that count, and what each adds: `[ticks, 3, columns]`.

    The three are the model's value, that of "nothing changes", and the number of cases.
    """
    predicted, near, far, every = (
        predict(model, batch),
        batch.is_near,
        batch.is_far,
        batch.ticks >= 0,
    )

    def errors(ours: np.ndarray, ticks: np.ndarray, steps: int) -> np.ndarray:
        old, new = (batch.states[batch.starts[ticks] + it] for it in (0, steps))
        return np.stack([abs(ours - new), abs(old - new)], axis=1)

    def states_right(errors: np.ndarray, steps: int) -> np.ndarray:
        right: np.ndarray = (errors == 0).all(axis=2)
        return (
            right & ~np.concatenate([turns(it, steps) for it in numbers])[:, None]
            if turns
            else right
        )

    def counted(values: np.ndarray, cases: int = 1) -> np.ndarray:
        values = values if values.ndim == 3 else values[..., None]
        return np.concatenate([values, np.full_like(values[:, :1], cases, float)], axis=1)

    close, distant = errors(predicted.near[near], near, 1), errors(predicted.far, far, HORIZON)
    rewards = abs(np.column_stack([predicted.rewards - batch.rewards, batch.rewards]))
    ends = predicted.ends, batch.ends
    exact = (rewards < 1e-6) & np.column_stack([ends[0] == ends[1], ~ends[1]]) & predicted.held
    exact[near] &= states_right(close, 1)  # a log may lack its last state
    cases = {
        "exact": (every, counted(exact)),
        "far exact": (far, counted(states_right(distant, HORIZON))),
        "reward": (every, counted(rewards)),
        "endings": (every, np.column_stack([ends[0] & ends[1], *ends, every]).astype(float)),
    }
    if not batch.space.sensors:
        return cases | {"cells": (near, counted((close == 0).sum(axis=2), close.shape[2]))}
    return cases | {
        "right": (near, counted(close == 0)),
        "error": (near, counted(close)),
        "far error": (far, counted(distant)),
    }


def array_keys(train: Dataset, test: Dataset) -> TransitionKeys:
    """A transition is known by its state, action and reward, whatever the order of the sensors."""
    ours, theirs = ({it.name for it in data.episodes[0].space.sensors} for data in (train, test))
    shared = sorted(ours & theirs)

    def keys(episode: ArrayEpisode) -> Iterator[Hashable]:
        actions = (episode.space.actions[it] for it in episode.actions)
        return zip(_state_keys(episode, shared), actions, _rounded(episode.rewards), strict=False)

    return keys


def _state_keys(episode: ArrayEpisode, shared: list[str]) -> Iterator[Hashable]:
    """Yield a key for each state but the last, from the `shared` sensors or else from all."""
    sensors, states = episode.space.sensors, episode.states[:-1]
    if not sensors:
        return (grid.astype(np.int32).tobytes() for grid in states)
    columns = {
        sensor.name: map(sensor.word, values.tolist()) if sensor.labels else _rounded(values)
        for sensor, values in zip(sensors, states.T, strict=True)
    }
    names = [it for it in shared if it in columns] or columns
    return zip(*(columns[it] for it in names), strict=True)


def _rounded(values: NDArray[np.float64]) -> list[float]:
    """Round to `_MANTISSA_BITS`, but leave whole numbers as they are."""
    mantissas, exponents = np.frexp(values)
    coarse = np.ldexp(np.rint(np.ldexp(mantissas, _MANTISSA_BITS)), exponents - _MANTISSA_BITS)
    rounded: list[float] = np.where(values == np.rint(values), values, coarse).tolist()
    return rounded
