"""Score a model's probabilities, by drawing its step many times from some test transitions.

The changes that are scored depend on what the world shows:

- objects: an object's move to a place, its removal, or a birth at a place.
- cells, and sensors of whole numbers: one of them takes a certain new value.
- real sensors: one of them rises, or falls, by more than a threshold. The thresholds are 0 and the
  quintiles of the size of its real changes, which makes the Brier score a ranked probability score.
"""

from collections.abc import Iterator

import numpy as np

from fml.evaluation.array_predictions import Batch, as_array
from fml.evaluation.calibration import DRAWS, CalibrationTally, Changes
from fml.evaluation.hashes import hashed
from fml.evaluation.metrics import ProbabilityScores
from fml.evaluation.objects.deltas import Integers, events
from fml.evaluation.objects.spans import spans_of
from fml.evaluation.objects.truth import Truth
from fml.evaluation.tally import HeldOut
from fml.models.arrays.cells import as_grids
from fml.models.custom import AnyModel, CustomModel
from fml.models.following import samples
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed

_TRANSITIONS = 250  # on average, since each takes many draws
_QUANTILES = 0.2, 0.4, 0.6, 0.8
_ROUNDING = 1e-4  # of a sensor's largest change, so that no step of a fixed size is on a threshold
_Thresholds = dict[int, np.ndarray]
"""By the column of a real sensor."""


def object_probabilities(model: AnyModel, test: HeldOut) -> ProbabilityScores | None:
    """A model that has only local sensors is scored on the objects' grid."""
    if not isinstance(model, CustomModel) and model.settings["sensors"] == "local":
        return array_probabilities(model, test._replace(data=as_grids(test.data)))
    tally = CalibrationTally()
    for number, episode in test.episodes():
        truth, rng = Truth(episode), np.random.default_rng(derive_seed(test.seed, "draws", number))
        ticks = _chosen_ticks(test, number)
        for span in spans_of(model, episode):
            if len(own := ticks[np.isin(ticks, span.ticks)]):
                drawn = span.sample(own.repeat(DRAWS), rng.integers(2**48, size=len(own) * DRAWS))
                real = events(truth.deltas(span.ticks))
                tally.add(number, real, own - span.ticks.start, events(truth.renumbered(drawn)))
    return tally.scores()


def array_probabilities(model: AnyModel, test: HeldOut) -> ProbabilityScores | None:
    space, tally = joint_space(test.data.episodes), CalibrationTally()
    batches = [Batch([episode], space) for episode in test.data.episodes]
    thresholds = _thresholds([it.states for it in batches]) if space.sensors else {}
    for number, episode in test.episodes():
        batch, ticks = batches[number], _chosen_ticks(test, number)
        seed = derive_seed(test.seed, "draws", number)
        for tick, drawn in _draws(model, episode, ticks[batch.is_near[ticks]], seed):
            before, after = batch.states[tick], batch.states[tick + 1 : tick + 2]
            real, ours = (
                _changes(before, it, thresholds) for it in (after, as_array(drawn, batch))
            )
            tally.add(number, real, np.zeros(1, np.int64), ours)
    return tally.scores()


def _chosen_ticks(test: HeldOut, number: int) -> Integers:
    """Choose at random among an episode's ticks. All models get the same."""
    rng = np.random.default_rng(derive_seed(test.seed, "chosen ticks", number))
    share = _TRANSITIONS / len(test.data)
    return np.flatnonzero(rng.random(len(test.data.episodes[number])) < share)


def _draws(
    model: AnyModel, episode: ArrayEpisode, ticks: Integers, seed: int
) -> Iterator[tuple[int, list[Observation]]]:
    """Follow the episode, and yield each of the ticks with the model's draws of its result."""
    state = None
    for tick, seen in zip(range(ticks.max(initial=-1) + 1), episode.observations(), strict=False):
        if state is None:
            state = model.start(seen)
        else:
            state.follow(seen.last_action, seen)
        if tick in ticks:
            action = episode.space.actions[episode.actions[tick]]
            yield tick, list(samples(state, action, DRAWS, derive_seed(seed, tick)))


def _thresholds(episodes: list[np.ndarray]) -> _Thresholds:
    """Each episode is `[frames, sensors]`. A sensor is real if it ever shows a fraction."""
    is_real = (np.nan_to_num(np.concatenate(episodes)) % 1 != 0).any(axis=0)
    sizes = abs(np.concatenate([np.diff(it, axis=0) for it in episodes]))
    thresholds = {}
    for column in np.flatnonzero(is_real).tolist():
        moved = sizes[sizes[:, column] > 0, column]
        quantiles = np.quantile(moved, _QUANTILES) if len(moved) else moved
        thresholds[column] = np.append(0, quantiles) + _ROUNDING * moved.max(initial=0)
    return thresholds


def _changes(before: np.ndarray, after: np.ndarray, thresholds: _Thresholds) -> Changes:
    """Return the changes from one state to each row of `after`, which are the steps."""
    differs = after != before
    differs[:, list(thresholds)] = False
    steps, columns = np.nonzero(differs)
    values = after[differs] + 0.0  # turns -0.0 into 0.0, whose bits differ
    parts = [(steps, hashed(columns, values.view(np.int64)))]
    for column, sizes in thresholds.items():
        change = after[:, column] - before[column]
        steps, passed = np.nonzero(abs(change)[:, None] > sizes)
        parts.append((steps, hashed(column, passed, change[steps] > 0)))
    return np.concatenate([it[0] for it in parts]), np.concatenate([it[1] for it in parts])
