"""Fit a model of values or of a grid."""

from collections.abc import Iterator, Sequence
from itertools import chain

import pandas as pd

from fml.models.arrays.explain import ArrayWords
from fml.models.arrays.history import choose_history
from fml.models.arrays.legality import legality_targets
from fml.models.arrays.local import grid_targets
from fml.models.arrays.state import ArrayDynamics
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.values import value_targets
from fml.models.core.protocols import FitOptions, Learner, Progress, Repairer, no_progress
from fml.models.core.table import Tree
from fml.models.factored.schema import Target
from fml.models.factored.target_data import TargetData
from fml.models.factored.training import fit_targets, frame_of
from fml_datasets.dataset import Dataset


def fit(
    data: Dataset,
    learner: Learner,
    options: FitOptions,
    progress: Progress,
    earlier: Sequence[tuple[Target, Tree]] = (),
) -> ArrayDynamics:
    """Of the `earlier` targets, those whose trees are still certain and right keep them."""
    transitions = _transitions(data, options)
    schema, targets = transitions.schema, _targets(transitions)
    # Far from the data a trend promises any reward, and a planner would go just there.
    schema.rewards = float(transitions.rewards.min()), float(transitions.rewards.max())
    most = schema.width + 2 + (len(schema.space.actions) if transitions.has_mask.any() else 0)
    fitted = fit_targets(schema, targets, most, learner, progress, options.estimator, earlier)
    return ArrayDynamics(schema, fitted[0], data, fitted[1])


class ArrayRepairer(Repairer):
    """Makes the tables again, which takes no replay, and keeps the trees that are still right."""

    outgrown = False

    def __init__(self, learner: Learner, options: FitOptions) -> None:
        self._learner, self._options = learner, options
        self._earlier: list[tuple[Target, Tree]] = []

    def fit(self, data: Dataset) -> ArrayDynamics:
        self._earlier = []
        return self.repair(data)

    def repair(self, data: Dataset) -> ArrayDynamics:
        dynamics = fit(data, self._learner, self._options, no_progress, self._earlier)
        self._earlier = list(zip(dynamics.schema.targets, dynamics.trees, strict=True))
        return dynamics


def tables(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    transitions, frames = _transitions(data, options), {}
    for it in _targets(transitions):
        words = ArrayWords(transitions.schema, it.target)
        frame = pd.DataFrame(it.values, columns=list(map(words.feature, it.target.features)))
        frames[words.subject] = frame_of(it, words, frame.loc[:, frame.nunique().to_numpy() > 1])
    return frames


def _transitions(data: Dataset, options: FitOptions) -> Transitions:
    transitions = Transitions(data, options.custom_sensors, options.guide is not None)
    if options.sensors == "history":
        transitions.remember(choose_history(transitions, _targets))
    return transitions


def _targets(data: Transitions) -> Iterator[TargetData]:
    of_the_step = value_targets if data.schema.space.sensors else grid_targets
    return chain(of_the_step(data), legality_targets(data))
