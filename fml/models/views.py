"""See through a model of a grid or a screen to the grids and the objects that it works with."""

import copy
from typing import Any, NamedTuple

from fml.models.core.state import AnyModelState
from fml.models.model import Model
from fml.models.screens.reading import Reader
from fml.models.screens.state import ScreenDynamics, ScreenState
from fml.models.tracked.episodes import tracked
from fml.models.tracked.schema import Tracking
from fml.models.tracked.state import TrackedDynamics
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.objects.episode import ObjectEpisode


class ObjectView(NamedTuple):
    model: Model  # of the objects
    tracking: Tracking
    reader: Reader | None

    def episode(self, episode: ArrayEpisode) -> ObjectEpisode:
        return tracked(self.tracking, self.reader.episode(episode) if self.reader else episode)


def reader_of(model: Any) -> Reader | None:
    """Return what reads a model's screens as grids, if it is of screens."""
    dynamics = model.dynamics_ if isinstance(model, Model) else None
    return dynamics.reader if isinstance(dynamics, ScreenDynamics) else None


def grid_state(state: AnyModelState) -> AnyModelState:
    """Return the state that predicts the grids behind a screen, or any other state as it is."""
    return state.inner if isinstance(state, ScreenState) else state


def object_view(model: Any) -> ObjectView | None:
    """Return None unless the model tracks objects."""
    dynamics = model.dynamics_ if isinstance(model, Model) else None
    dynamics = dynamics.of_grids if isinstance(dynamics, ScreenDynamics) else dynamics
    if not isinstance(dynamics, TrackedDynamics):
        return None
    twin = copy.copy(model)
    twin.dynamics_ = dynamics.objects
    return ObjectView(twin, dynamics.schema.tracking, reader_of(model))
