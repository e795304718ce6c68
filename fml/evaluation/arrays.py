"""Score predictions of values or of a grid.

- exact: the share of transitions whose next state, resources, reward and ending are right. Exact
  at 10 is the share of spans of 10 ticks after which the state is. Real sensors have neither.
- cell accuracy, and a discrete sensor's exact: the share of single values that are right.
- error of a real sensor, and of the reward: `mean |predicted - real|`.

The baseline predicts the same state again, no reward and no ending.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.evaluation import metrics
from fml.evaluation.metrics import HORIZON
from fml.evaluation.tally import HeldOut, Tally, TransitionKeys, count_endings, detection, metric_of
from fml.models.custom import AnyModel
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, differing_resources
from fml_engine.contract.space import Space

_MOST_CLUSTERS = 10_000  # of episodes, whose sums are kept apart for the intervals
_MANTISSA_BITS = 12  # of a transition's key, so that a copy may be saved with fewer digits


class _Errors(NamedTuple):
    """The absolute errors of one episode. The axis of 2 is the model, then "nothing changes"."""

    near: np.ndarray  # [ticks whose next state is known, 2, sensors or cells]
    far: np.ndarray  # [spans of `HORIZON` ticks, 2, sensors or cells]
    rewards: np.ndarray  # [ticks, 2]
    endings: np.ndarray  # [ticks, predicted or real], of flags
    held: np.ndarray  # [ticks, 2]: whether the values beside a grid are right


def score_arrays(
    model: AnyModel, test: HeldOut, turns: Callable[[int, int], np.ndarray] | None = None
) -> metrics.ArrayEvaluation:
    """Score a model on values or grids.

    A grid that stands for objects has no headings, so it is not exact where one of them turns.
    `turns(episode's number, ticks)` marks those among the episode's spans of so many ticks.
    """
    space, tally = joint_space(test.data.episodes), Tally()
    real = np.zeros(len(space.sensors), bool)  # whether a sensor has fractions
    clusters: dict[object, int] = {}  # by origin, since gaps cut a log's episode into pieces
    for number, episode in test.episodes():
        cluster = clusters.setdefault(episode.origin, len(clusters) % _MOST_CLUSTERS)
        errors = _predict(model, episode, space)
        if space.sensors:
            states = np.nan_to_num(space.converted(episode.states, episode.space))
            real |= (states != np.rint(states)).any(axis=0)
        turned = partial(turns, number) if turns else None
        for name, sums in _sums(errors, bool(space.sensors), turned).items():
            tally.add(name, cluster, sums)
    stacked = {name: tally.sums(name) for name in tally}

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
        endings=metrics.AnyEndings(detection(stacked["endings"])),
    )


def _sums(
    errors: _Errors, by_sensor: bool, turns: Callable[[int], np.ndarray] | None
) -> dict[str, np.ndarray]:
    """Return `[3, columns]` by name: the model's sum, that of "nothing changes", and the cases."""

    def summed(cases: np.ndarray) -> np.ndarray:
        return np.vstack([cases.sum(axis=0), np.full(cases.shape[2], len(cases))])

    def states_right(cases: np.ndarray, ticks: int) -> np.ndarray:
        right: np.ndarray = (cases == 0).all(axis=2)
        return right & ~turns(ticks)[:, None] if turns else right

    predicted, real = errors.endings.T
    exact = (errors.rewards < 1e-6) & np.column_stack([predicted == real, ~real]) & errors.held
    exact[: len(errors.near)] &= states_right(errors.near, 1)  # a log may lack its last state
    sums = {
        "exact": summed(exact[..., None]),
        "far exact": summed(states_right(errors.far, HORIZON)[..., None]),
        "reward": summed(errors.rewards[..., None]),
        "endings": np.array(count_endings(predicted, real)),
    }
    if not by_sensor:
        return sums | {"cells": summed(errors.near == 0).sum(axis=1, keepdims=True)}
    return sums | {
        "right": summed(errors.near == 0),
        "error": summed(errors.near),
        "far error": summed(errors.far),
    }


def _predict(model: AnyModel, episode: ArrayEpisode, space: Space) -> _Errors:
    """Follow an episode. Predict one step from every tick, and `HORIZON` from every tenth."""
    states = space.converted(episode.states, episode.space).reshape(len(episode) + 1, -1)
    states = states.astype(float)
    known = len(episode) - bool(np.isnan(states[-1]).any())  # ticks whose next state is known
    actions = [episode.space.actions[it] for it in episode.actions]
    near, far, rewards, endings, held, state = [], [], [], [], [], None
    for tick, seen in zip(range(len(episode)), episode.observations(), strict=False):
        if state is None:
            state = model.start(seen)
        else:
            state.follow(seen.last_action, seen)
        near.append(predicted := state.predict(actions[tick]))
        rewards.append(predicted.score - seen.score)
        later = replace(seen, resources=episode.resources_at(tick + 1))
        held.append([not differing_resources(it, later) for it in (predicted, seen)])
        endings.append(predicted.done and not predicted.truncated)
        if tick % HORIZON == 0 and tick + HORIZON <= known:
            far.append(state.predict(*actions[tick : tick + HORIZON]))

    def errors(predictions: list[Observation], stride: int) -> np.ndarray:
        old, new = (states[it::stride][: len(predictions)] for it in (0, stride))
        ours = _as_array(predictions, episode.space, space, states.shape[1])
        return np.stack([abs(ours - new), abs(old - new)], axis=1)

    ended = (np.arange(len(episode)) == len(episode) - 1) & episode.terminated
    return _Errors(
        errors(near[:known], 1),
        errors(far, HORIZON),
        abs(np.column_stack([rewards - episode.rewards, episode.rewards])),
        np.column_stack([np.array(endings, bool), ended]),
        np.array(held, bool).reshape(-1, 2) | (not episode.resources),
    )


def _as_array(predictions: list[Observation], given: Space, space: Space, width: int) -> np.ndarray:
    """Return `[predictions, width]` in the order of `space`.

    A user's model that names no sensors keeps the order in which it was `given` them.
    """
    if not predictions:
        return np.zeros((0, width))
    rows = [np.ravel(it.grid if it.values is None else it.values) for it in predictions]  # type: ignore[arg-type]
    named = predictions[0].space
    known = {it.name for it in named.sensors} if named else set()
    extra = [it.name for it in given.sensors if it.name not in known]
    if known and extra and len(known) < width:
        way_out = "map or ignore its column with --column, as for the fit"
        raise InputError(f"the model has no sensor {extra[0]!r}; {way_out}")
    if any(len(row) != width or row.dtype == object for row in rows):
        raise InputError(
            f"the model does not predict the {width:,} values or cells that the episodes show; "
            "test it on data like that which it was made for"
        )
    return space.converted(np.array(rows, float), named or given)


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
