"""Fit a model of grids to the sprites that are read in screens. Other arrays are passed on."""

from typing import TYPE_CHECKING

from fml.models.core.protocols import Dynamics, FitOptions, Learner, Progress, Repairer
from fml.models.screens.discovery import discover
from fml.models.screens.reading import Reader
from fml.models.screens.schema import Schema
from fml.models.screens.state import GridDynamics, ScreenDynamics
from fml.models.tracked import choice
from fml.models.tracked.offsets import OffsetEpisode
from fml.models.tracked.state import TrackedDynamics
from fml_datasets.arrays.episode import joint_space
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_MOST_CELL_SPRITES = 30  # a model of cells has symbols of 32 bits


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> Dynamics:
    if not (reader := _reader(data, options)):
        return choice.fit(data, learner, options, progress)
    grids = Dataset(map(reader.episode, data.episodes))
    return _around(reader, choice.fit(grids, learner, _options(reader, options), progress), data)


def tables(data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
    if not (reader := _reader(data, options)):
        return choice.tables(data, options)
    return choice.tables(Dataset(map(reader.episode, data.episodes)), _options(reader, options))


class ScreenRepairer(Repairer):
    """Keeps the sprites until the next fit, and is outgrown by a tile that they do not explain."""

    def __init__(self, learner: Learner, options: FitOptions) -> None:
        self._learner, self._options = learner, options

    def fit(self, data: Dataset) -> Dynamics:
        self._reader, self._episodes = _reader(data, self._options), list[OffsetEpisode]()
        options = _options(self._reader, self._options) if self._reader else self._options
        self._inner, self.outgrown = choice.ChoosingRepairer(self._learner, options), False
        dynamics = self._inner.fit(self._read(data))
        return _around(self._reader, dynamics, data) if self._reader else dynamics

    def repair(self, data: Dataset) -> Dynamics | None:
        dynamics = self._inner.repair(self._read(data))
        self.outgrown = self._inner.outgrown
        if not self._reader:
            return dynamics
        self.outgrown |= bool((self._episodes[-1].states >> len(self._reader.atlas.sprites)).any())
        return dynamics and _around(self._reader, dynamics, data)

    def _read(self, data: Dataset) -> Dataset:
        if not self._reader:
            return data
        kept = self._episodes[:-1]
        self._episodes = [*kept, *map(self._reader.episode, data.episodes[len(kept) :])]
        return Dataset(self._episodes)


def _reader(data: Dataset, options: FitOptions) -> Reader | None:
    if not joint_space(data.episodes).tile:
        return None
    if options.custom_sensors.names:
        raise InputError("sensors of your own cannot read screens; wrap the world to show a grid")
    return discover(data.episodes)


def _options(reader: Reader, options: FitOptions) -> FitOptions:
    """Many sprites take a model of objects."""
    sensors, count = options.sensors, len(reader.atlas.sprites)
    if count > _MOST_CELL_SPRITES and sensors in ("local", "history"):
        raise InputError(
            f"the screens have {count} sprites, and cells take {_MOST_CELL_SPRITES}; "
            f"leave out sensors={sensors}"
        )
    sensors = "objects" if count > _MOST_CELL_SPRITES else sensors
    return options._replace(sensors=sensors, revising=None, block=reader.atlas.side)


def _around(reader: Reader, dynamics: Dynamics, data: Dataset) -> ScreenDynamics:
    assert isinstance(dynamics, GridDynamics)
    if isinstance(dynamics, TrackedDynamics):
        schema = Schema(reader.atlas, of_tracks=dynamics.schema)
    else:
        schema = Schema(reader.atlas, of_cells=dynamics.schema)
    return ScreenDynamics(schema, dynamics.trees, data, (reader, dynamics))
