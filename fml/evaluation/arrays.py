"""Score predictions of values or of a grid."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from fml.common.intervals import pooled_share
from fml.evaluation.changes import facings
from fml.evaluation.endings import count_calls, detection
from fml.evaluation.metrics import (
    HORIZON,
    AnyEndings,
    ArrayEvaluation,
    MeanAbsoluteError,
    Metric,
    SensorFigures,
)
from fml.models.custom import AnyModel
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.space import Space

_MOST_GROUPS = 10_000  # of episodes, whose sums are kept apart for the intervals


class _Predicted(NamedTuple):
    """For one episode. Errors are [cases, model or "nothing changes", sensors or cells]."""

    near: np.ndarray
    far: np.ndarray  # after `HORIZON` steps, from every such tick
    rewards: np.ndarray  # [ticks, model or no reward]
    endings: np.ndarray  # [ticks, predicted or real]
    # Where an object turned, [cases, 1]. A grid has no headings, so it is not exact there.
    turned: np.ndarray = np.zeros((1, 1), bool)
    far_turned: np.ndarray = np.zeros((1, 1), bool)


def score_readings(
    model: AnyModel, data: Dataset, source: Dataset, progress: Callable[[int, int], None]
) -> ArrayEvaluation:
    """`source` is `data`, or the episodes of objects that it shows as grids."""
    space, done, total = joint_space(data.episodes), 0, len(data)
    real = np.zeros(len(space.sensors), bool)
    sums: dict[str, Any] = defaultdict(lambda: defaultdict(int))  # by figure and group
    groups: dict[object, int] = {}  # by origin, since gaps cut a log's episode into pieces
    for episode, original in zip(data.episodes, source.episodes, strict=True):
        group = groups.setdefault(episode.origin, len(groups) % _MOST_GROUPS)
        predicted = _predict(model, episode, space)
        if isinstance(original, ObjectEpisode):
            predicted = predicted._replace(
                turned=_turned(original, 1), far_turned=_turned(original, HORIZON)
            )
        if space.sensors:
            states = np.nan_to_num(space.converted(episode.states, episode.space))
            real |= (states != np.rint(states)).any(axis=0)
        for name, part in _sums(predicted, bool(space.sensors)).items():
            sums[name][group] += part
        done += len(episode)
        progress(done, total)
    stacked = {name: np.array(list(own.values())) for name, own in sums.items()}

    def figure(name: str, column: int = 0) -> Metric:
        hits, unchanged, cases = stacked[name][..., column].T.astype(int).tolist()
        return Metric(pooled_share(hits, cases), pooled_share(unchanged, cases))

    def size(name: str, column: int = 0) -> MeanAbsoluteError | None:
        ours, unchanged, cases = stacked[name][..., column].sum(axis=0).tolist()
        return MeanAbsoluteError(ours / cases, unchanged / cases) if cases else None

    return ArrayEvaluation(
        levels=list(data.levels),
        episodes=len(data.episodes),
        transitions=total,
        exact=None if real.any() else figure("exact"),
        exact_at_10=None if real.any() else figure("far exact"),
        cell_accuracy=None if space.sensors else figure("cells"),
        sensors=[
            SensorFigures(gauge.name, None, size("error", at), size("far error", at))
            if real[at]
            else SensorFigures(gauge.name, figure("right", at), None, None)
            for at, gauge in enumerate(space.sensors)
        ],
        reward=size("reward"),
        endings=AnyEndings(detection(stacked["endings"])),
    )


def _turned(episode: ObjectEpisode, stride: int) -> np.ndarray:
    pairs = pairwise(islice(episode.observations(), 0, None, stride))
    marks = [any(it.id is not None for it in facings(*pair)) for pair in pairs]
    return np.array(marks, bool)[:, None]


def _sums(it: _Predicted, by_sensor: bool) -> dict[str, np.ndarray]:
    """Each is [the model's sum, that of "nothing changes", the cases] by column."""

    def summed(cases: np.ndarray) -> np.ndarray:
        return np.vstack([cases.sum(axis=0), np.full(cases.shape[2], len(cases))])

    predicted, real = it.endings.T
    sound = (it.rewards < 1e-6) & np.column_stack([predicted == real, ~real])
    exact = sound.copy()  # a log's last row has only its reward and its ending to be right about
    exact[: len(it.near)] &= (it.near == 0).all(axis=2) & ~it.turned
    sums = {
        "exact": summed(exact[..., None]),
        "far exact": summed(((it.far == 0).all(axis=2) & ~it.far_turned)[..., None]),
        "reward": summed(it.rewards[..., None]),
        "endings": np.array(count_calls(predicted, real)),
    }
    if not by_sensor:
        return sums | {"cells": summed(it.near == 0).sum(axis=1, keepdims=True)}
    return sums | {
        "right": summed(it.near == 0),
        "error": summed(it.near),
        "far error": summed(it.far),
    }


def _predict(model: AnyModel, episode: ArrayEpisode, space: Space) -> _Predicted:
    states = space.converted(episode.states, episode.space).reshape(len(episode) + 1, -1)
    states = states.astype(float)
    known = len(episode) - bool(np.isnan(states[-1]).any())  # transitions whose result is
    actions = [episode.space.actions[it] for it in episode.actions]
    near, far, rewards, endings, guess = [], [], [], [], None
    for tick, seen in zip(range(len(episode)), episode.observations(), strict=False):
        if guess is None:
            guess = model.start(seen)
        else:
            guess.follow(seen.last_action, seen)
        near.append(predicted := guess.predict(actions[tick]))
        rewards.append(predicted.score - seen.score)
        endings.append(predicted.done and not predicted.truncated)
        if tick % HORIZON == 0 and tick + HORIZON <= known:
            far.append(guess.predict(*actions[tick : tick + HORIZON]))

    def errors(guessed: list[Observation], stride: int) -> np.ndarray:
        old, new = (states[it::stride][: len(guessed)] for it in (0, stride))
        ours = _numbers(guessed, episode.space, space, states.shape[1])
        return np.stack([abs(ours - new), abs(old - new)], axis=1)

    ended = (np.arange(len(episode)) == len(episode) - 1) & episode.terminated
    return _Predicted(
        errors(near[:known], 1),
        errors(far, HORIZON),
        abs(np.column_stack([rewards - episode.rewards, episode.rewards])),
        np.column_stack([np.array(endings, bool), ended]),
    )


def _numbers(guessed: list[Observation], given: Space, space: Space, width: int) -> np.ndarray:
    """A user's model that names no sensors keeps the order in which it was given them."""
    rows = [np.ravel(it.grid if it.values is None else it.values) for it in guessed]  # type: ignore[arg-type]
    known = {it.name for it in guessed[0].space.sensors} if guessed and guessed[0].space else set()
    extra = [it.name for it in given.sensors if it.name not in known]
    if known and extra and len(known) < width:
        way_out = "map or ignore its column with --column, as for the fit"
        raise InputError(f"the model has no sensor {extra[0]!r}; {way_out}")
    if any(len(row) != width or row.dtype == object for row in rows):
        raise InputError(
            f"the model does not predict the {width:,} values or cells that the episodes show; "
            "test it on data like that which it was made for"
        )
    numbers = np.array(rows, float).reshape(len(rows), width)
    return space.converted(numbers, guessed[0].space or given) if guessed else numbers
