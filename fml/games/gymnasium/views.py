"""Observations as arrays of one shape, whatever the level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fml_engine.contract.board import categories_of, shape_of
from fml_engine.contract.observation import Observation, as_objects, space_of
from fml_engine.contract.rendering.looks import choose_looks
from fml_engine.contract.rendering.pictures import draw_picture
from fml_engine.contract.space import Sensor
from fml_engine.gym.boards import space_for

_CELL, _PICTURE_CELL, _LONGEST_SIDE = 8, 20, 1_200  # pixels


class View:
    """Turns observations into elements of `space`. Smaller boards are padded with zeros."""

    def __init__(
        self, firsts: Sequence[Observation], as_pixels: bool, known: dict[str, str]
    ) -> None:
        """`firsts` cover every size of board. `known` has the categories of further types."""
        drawn, self._as_pixels = list(map(as_objects, firsts)), as_pixels
        self._types, self._samples = known | categories_of(*drawn), drawn
        self._looks = choose_looks(drawn, self._types)
        self.channels = tuple(sorted(self._types))
        self._shape = tuple(np.max([shape_of(seen) for seen in drawn], axis=0).tolist())
        first, self._objects = firsts[0], bool(len(firsts[0].objects))
        self._layout = None if self._objects else space_of(first).layout
        if self._layout and (self._layout.tile or not as_pixels):
            self._as_pixels = False
            self._shape = tuple(np.max([_board(it).shape[:2] for it in firsts], axis=0).tolist())
            self.space = space_for(self._layout, self._shape)
        elif as_pixels:
            self.space = spaces.Box(0, 255, self.picture(first, _CELL).shape, np.uint8)
        elif self._objects:
            self.space = spaces.Box(0, 1, (*self._shape, len(self.channels)), np.uint8)
        elif first.grid is not None:
            space = space_of(first)
            ends = space.bounds or tuple(space.symbols) or (-(2**31), 2**31 - 1)
            self.space = spaces.Box(min(0, *ends), max(1, *ends), self._shape, np.int32)
        else:
            self.space = _space_of_values(first)

    def show(self, seen: Observation) -> Any:
        if self._as_pixels:
            return self.picture(seen, _CELL)
        if self._objects:
            return self._layers(seen)
        if self._layout:
            return self._layout.shown(self._padded(_board(seen), 1), seen.resources)
        if seen.grid is not None:
            return self._padded(np.asarray(seen.grid), 1).astype(self.space.dtype)
        numbers = np.ravel(np.asarray(seen.values))
        if isinstance(self.space, spaces.Discrete):
            return np.int64(numbers[0])
        return numbers.astype(self.space.dtype)

    def picture(self, seen: Observation, cell: int = _PICTURE_CELL) -> np.ndarray:
        if seen.screen is not None:
            return self._padded(seen.screen, 1)
        seen, cell = as_objects(seen), max(1, min(cell, _LONGEST_SIDE // max(self._shape)))
        looks = self._looks
        if not set(seen.type_names) <= looks.keys():
            looks = choose_looks(self._samples, self._types | categories_of(seen)) | looks
        return self._padded(np.asarray(draw_picture(seen, looks, cell)), cell)

    def _padded(self, array: np.ndarray, cell: int) -> np.ndarray:
        rows, columns = self._shape
        whole = np.zeros((rows * cell, columns * cell, *array.shape[2:]), array.dtype)
        whole[: len(array), : array.shape[1]] = array[: len(whole), : whole.shape[1]]
        return whole

    def _layers(self, seen: Observation) -> np.ndarray:
        """Return [rows, columns, types], with 1 where a cell holds the centre of such an object."""
        objects, layers = seen.objects, np.zeros(self.space.shape, np.uint8)
        numbers = [self.channels.index(it) if it in self._types else -1 for it in seen.type_names]
        channel, (rows, columns) = np.array(numbers, int)[objects["type"]], shape_of(seen)
        y, x = ((objects[at] + objects[size] // 2) // seen.block_size for at, size in ("yh", "xw"))
        shown = (channel >= 0) & (y >= 0) & (y < rows) & (x >= 0) & (x < columns)
        layers[y[shown], x[shown], channel[shown]] = 1
        return layers


def _board(seen: Observation) -> np.ndarray:
    return np.asarray(seen.grid if seen.screen is None else seen.screen)


def _bounds(sensor: Sensor) -> tuple[float, float]:
    if sensor.labels:
        return 0, len(sensor.labels) - 1
    low, high = sensor.low, sensor.high
    return -np.inf if low is None else low, np.inf if high is None else high


def _space_of_values(seen: Observation) -> Any:
    sensors = space_of(seen).sensors
    low, high = np.array(list(map(_bounds, sensors))).T
    if not (all(it.categorical for it in sensors) and np.isfinite(high - low).all()):
        return spaces.Box(low.astype(np.float32), high.astype(np.float32))
    sizes, starts = (high - low + 1).astype(int), low.astype(int)
    if len(sensors) == 1:
        return spaces.Discrete(sizes[0], start=starts[0])
    return spaces.MultiDiscrete(sizes, start=starts)
