"""Observations as arrays of one shape, whatever the level."""

from collections.abc import Mapping, Sequence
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
        drawn, self.as_pixels = list(map(as_objects, firsts)), as_pixels
        self._types, self._samples = known | categories_of(*drawn), drawn
        self._looks = choose_looks(drawn, self._types)
        self.channels = tuple(sorted(self._types))
        self.shape = tuple(np.max([shape_of(seen) for seen in drawn], axis=0).tolist())
        first, self.has_objects = firsts[0], bool(len(firsts[0].objects))
        self.layout = None if self.has_objects else space_of(first).layout
        if self.layout and (self.layout.tile or not as_pixels):
            self.as_pixels = False
            self.shape = tuple(np.max([_board(it).shape[:2] for it in firsts], axis=0).tolist())
            self.space = space_for(self.layout, self.shape)
        elif as_pixels:
            self.space = spaces.Box(0, 255, self.picture(first, _CELL).shape, np.uint8)
        elif self.has_objects:
            self.space = spaces.Box(0, 1, (*self.shape, len(self.channels)), np.uint8)
        elif first.grid is not None:
            space = space_of(first)
            ends = space.bounds or tuple(space.symbols) or (-(2**31), 2**31 - 1)
            self.space = spaces.Box(min(0, *ends), max(1, *ends), self.shape, np.int32)
        else:
            self.space = _space_of_values(first)

    def show(self, seen: Observation) -> Any:
        if self.as_pixels:
            return self.picture(seen, _CELL)
        if self.has_objects:
            return self._layers(seen)
        if self.layout:
            return self.layout.shown(self._padded(_board(seen), 1), seen.resources)
        if seen.grid is not None:
            return self._padded(np.asarray(seen.grid), 1).astype(self.space.dtype)
        numbers = np.ravel(np.asarray(seen.values))
        if isinstance(self.space, spaces.Discrete):
            return np.int64(numbers[0])
        return numbers.astype(self.space.dtype)

    def show_batch(self, boards: np.ndarray, resources: Mapping[str, np.ndarray]) -> Any:
        """Return a batch of observations, given the board or the values of each."""
        if self.layout is None:
            return boards.astype(self.space.dtype, copy=False).reshape(-1, *self.space.shape)
        if self.layout.board.key is None:
            return boards
        shown, zeros = {self.layout.board.key: boards}, np.zeros(len(boards))
        for part in self.layout.beside:
            values = np.column_stack([resources.get(it, zeros) for it in part.names])
            shown[str(part.key)] = part.shown(values)
        return {key: shown[key] for key in self.space}

    def channels_of(self, seen: Observation) -> list[int]:
        """Return the channel of each of an observation's types, or -1."""
        return [self.channels.index(it) if it in self._types else -1 for it in seen.type_names]

    def render(self, seen: Observation, mode: str | None) -> np.ndarray | str | None:
        if mode == "ansi":
            return seen.to_text()
        return self.picture(seen) if mode else None

    def picture(self, seen: Observation, cell: int = _PICTURE_CELL) -> np.ndarray:
        if seen.screen is not None:
            return self._padded(seen.screen, 1)
        seen, cell = as_objects(seen), max(1, min(cell, _LONGEST_SIDE // max(self.shape)))
        looks = self._looks
        if not set(seen.type_names) <= looks.keys():
            looks = choose_looks(self._samples, self._types | categories_of(seen)) | looks
        return self._padded(np.asarray(draw_picture(seen, looks, cell)), cell)

    def _padded(self, array: np.ndarray, cell: int) -> np.ndarray:
        rows, columns = self.shape
        whole = np.zeros((rows * cell, columns * cell, *array.shape[2:]), array.dtype)
        whole[: len(array), : array.shape[1]] = array[: len(whole), : whole.shape[1]]
        return whole

    def _layers(self, seen: Observation) -> np.ndarray:
        """Return [rows, columns, types], with 1 where a cell holds the centre of such an object."""
        objects, layers = seen.objects, np.zeros(self.space.shape, np.uint8)
        channel = np.array(self.channels_of(seen), int)[objects["type"]]
        rows, columns = shape_of(seen)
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
