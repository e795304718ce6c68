"""Let the data choose between tracked objects and cells as the model of a grid.

Both are fitted on a sample, and draw the steps of other episodes. Each wrong cell, resource, reward
and ending is an exception that the description of those steps would have to list. So is each symbol
too many, which shows a model that loses or doubles things. One model is better if it needs clearly
fewer in all or of the last kind, and no more in all. If neither is, objects are chosen where the
actions steer an avatar, since exploring and planning make use of that. So Life and the like keep
their cells. What stands between cells takes objects.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from fml.models.arrays import training as cells
from fml.models.core.protocols import Dynamics, FitOptions, Learner, Progress, Repairer, no_progress
from fml.models.induction.decision_tree import grow
from fml.models.tracked.discovery import discover
from fml.models.tracked.offsets import offsets_in
from fml.models.tracked.schema import DIRECTIONS, Tracking
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, differing_resources

if TYPE_CHECKING:
    import pandas as pd

_FITTED, _TESTED = 3_000, 400  # steps
_MOST_CHANGES = 40_000  # of the cells in the fitted steps
_SELDOM = 0.05
_CLEARLY, _LEAST_SAVED = 0.8, 8  # of the cells' exceptions, and in number


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> Dynamics:
    if tracking := choose(data, options):
        from fml.models.tracked import training  # compiles

        return training.fit(tracking, data, learner, options, progress)
    return cells.fit(data, learner, options, progress)


def tables(data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
    if tracking := choose(data, options):
        from fml.models.tracked import training  # compiles

        return training.tables(tracking, data, options)
    return cells.tables(data, options)


class ChoosingRepairer(Repairer):
    """Chooses anew at each fit."""

    def __init__(self, learner: Learner, options: FitOptions) -> None:
        self._learner, self._options = learner, options

    def fit(self, data: Dataset) -> Dynamics:
        self._chosen: Repairer = cells.ArrayRepairer(self._learner, self._options)
        if tracking := choose(data, self._options):
            from fml.models.tracked.training import TrackedRepairer  # compiles

            self._chosen = TrackedRepairer(tracking, self._learner, self._options)
        self.outgrown = False
        return self._chosen.fit(data)

    def repair(self, data: Dataset) -> Dynamics | None:
        dynamics = self._chosen.repair(data)
        self.outgrown = self._chosen.outgrown
        return dynamics


def choose(data: Dataset, options: FitOptions) -> Tracking | None:
    """Return the tracking if the model is to be of objects. `sensors="objects"` forces that."""
    episodes: list[ArrayEpisode] = [it for it in data.episodes if len(it)]
    tracking: Tracking | str
    if options.sensors in ("local", "history"):
        return None
    if episodes[0].space.sensors:
        tracking = "it shows values, and no grid"
    elif options.custom_sensors.names:
        tracking = "sensors of your own are for cells"
    elif options.sensors == "objects" or _stand_between_cells(episodes):
        tracking = discover(episodes, options.block)
    elif options.estimator is None and all(it.legal is None for it in episodes):
        return _if_better(episodes, options)
    else:
        return None
    if isinstance(tracking, str) and options.sensors == "objects":
        raise InputError(f"no objects can be tracked, as {tracking}; leave out sensors=objects")
    return None if isinstance(tracking, str) else tracking


def _stand_between_cells(episodes: list[ArrayEpisode]) -> bool:
    """Tell whether things do so in more frames than misreadings would explain."""
    return bool(np.mean([bool(it) for own in episodes for it in offsets_in(own)]) > _SELDOM)


def _if_better(episodes: list[ArrayEpisode], options: FitOptions) -> Tracking | None:
    fitted, tested = _split(episodes)
    if not fitted or not tested:
        return None
    tracking = discover(episodes, options.block)
    has_resources = any(it.resources for it in episodes)
    if isinstance(tracking, str) or not (has_resources or any(it.moves for it in tracking.types)):
        return None
    is_steered = any(tracking.actions[1 : 1 + len(DIRECTIONS)])
    learner = options.guide or grow
    of_cells = _exceptions(cells.fit(fitted, learner, options, no_progress), tested)
    if of_cells.sum() < _LEAST_SAVED and not is_steered:
        return None
    from fml.models.tracked import training  # compiles

    of_objects = _exceptions(training.fit(tracking, fitted, learner, options, no_progress), tested)
    if is_steered:
        return None if _is_better(of_cells, of_objects) else tracking
    return tracking if _is_better(of_objects, of_cells) else None


def _is_better(first: np.ndarray, second: np.ndarray) -> bool:
    ours, theirs = (np.array([it.sum(), it[1]]) for it in (first, second))
    is_clear = ours <= np.minimum(_CLEARLY * theirs, theirs - _LEAST_SAVED)
    return bool(is_clear.any() and ours[0] <= theirs[0])


def _split(episodes: Sequence[ArrayEpisode]) -> tuple[Dataset, Dataset]:
    """Return the starts of episodes to fit on, and to test on. A single episode is cut in two."""
    order = np.random.default_rng(0).permutation(len(episodes)).tolist()
    shuffled, total = [episodes[it] for it in order], sum(map(len, episodes))
    first, tested = shuffled[0], min(_TESTED, total // 5)
    if len(episodes) == 1:
        return _starts([first.part(0, total - tested)], _FITTED), _starts(
            [first.part(total - tested, total)], tested
        )
    changes = np.mean([(it.states[1:] != it.states[:-1]).sum() / len(it) for it in shuffled[:20]])
    test = _starts(shuffled[: max(1, len(episodes) // 4)], tested)
    return _starts(
        shuffled[len(test.episodes) :], int(min(_FITTED, _MOST_CHANGES / (changes + 1)))
    ), test


def _starts(episodes: Sequence[ArrayEpisode], steps: int) -> Dataset:
    """Return up to so many steps, from the starts of at least four episodes if there are."""
    longest, taken = -(-steps // min(len(episodes), 4)), []
    for episode in episodes:
        if ticks := min(len(episode), longest, steps):
            taken.append(episode.part(0, ticks))
            steps -= ticks
    return Dataset(taken)


def _exceptions(dynamics: Dynamics, tested: Dataset) -> np.ndarray:
    """Count those of sampled steps, and apart from them the symbols too many."""
    count = surplus = 0
    with warnings.catch_warnings(action="ignore"):  # of what only the tested steps show
        for episode in tested.episodes:
            state = dynamics.start(next(episode.observations()), 0, True)
            for _, after in pairwise(episode.observations()):
                drawn = state.copy(seed=after.tick)
                drawn.step(after.last_action)
                guess = drawn.observe()
                count += int(np.count_nonzero(guess.grid != after.grid))
                count += abs(guess.score - after.score) > 1e-6
                count += len(differing_resources(guess, after))
                count += guess.done != (after.done and not after.truncated)
                surplus += _surplus(guess, after)
                state.follow(after.last_action, after)
    return np.array([count, surplus])


def _surplus(drawn: Observation, real: Observation) -> int:
    ours, theirs = (Counter(np.asarray(it.grid).ravel().tolist()) for it in (drawn, real))
    return (ours - theirs).total()
