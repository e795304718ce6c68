"""Fit a model of objects to what is tracked in grids."""

from typing import TYPE_CHECKING

from fml.models.core.protocols import FitOptions, Learner, Progress, Repairer
from fml.models.objects import training as objects
from fml.models.objects.repair import ObjectRepairer
from fml.models.objects.state import ObjectDynamics
from fml.models.tracked.episodes import tracked
from fml.models.tracked.schema import Schema, Tracking
from fml.models.tracked.state import TrackedDynamics
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode

if TYPE_CHECKING:
    import pandas as pd


def fit(
    tracking: Tracking, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
) -> TrackedDynamics:
    seen = Dataset(tracked(tracking, it) for it in data.episodes)
    return _around(
        tracking, objects.fit(seen, learner, _options(tracking, options), progress), data
    )


def tables(tracking: Tracking, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
    seen = Dataset(tracked(tracking, it) for it in data.episodes)
    return objects.tables(seen, _options(tracking, options))


class TrackedRepairer(Repairer):
    """Keeps the tracking, and tracks only the episodes that are new or longer."""

    def __init__(self, tracking: Tracking, learner: Learner, options: FitOptions) -> None:
        self._tracking, self._objects = (
            tracking,
            ObjectRepairer(learner, _options(tracking, options)),
        )
        self._episodes: list[ObjectEpisode] = []

    def fit(self, data: Dataset) -> TrackedDynamics:
        self._episodes, self.outgrown = [], False
        return _around(self._tracking, self._objects.fit(self._tracked(data)), data)

    def repair(self, data: Dataset) -> TrackedDynamics | None:
        dynamics = self._objects.repair(self._tracked(data))
        self.outgrown = self._objects.outgrown
        return None if dynamics is None else _around(self._tracking, dynamics, data)

    def _tracked(self, data: Dataset) -> Dataset:
        kept = self._episodes[:-1]
        self._episodes = [
            *kept,
            *(tracked(self._tracking, it) for it in data.episodes[len(kept) :]),
        ]
        return Dataset(self._episodes)


def _options(tracking: Tracking, options: FitOptions) -> FitOptions:
    return options._replace(sensors="staged", revising=None, actions=tracking.labels)


def _around(tracking: Tracking, inner: ObjectDynamics, data: Dataset) -> TrackedDynamics:
    inner.schema.stickiness = tracking.stickiness
    inner.schema.first_action = next(at for at, it in enumerate(tracking.actions) if it)
    return TrackedDynamics(Schema(tracking, inner.schema), inner.trees, data, inner)
