"""Boards that stand for a grid or for values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.board import OBJECT, Board
from fml_engine.contract.space import Sensor, Space

_BLOCK, _TRACK = 10, 20  # pixels a cell, and the cells along which a value's marker moves


def board_of_grid(grid: NDArray[Any], space: Space) -> Board:
    """Each cell is a sprite whose type is the cell's symbol."""
    numbers = sorted({*space.symbols, *np.unique(grid).tolist()})
    names, types = tuple(map(space.symbol, numbers)), np.searchsorted(numbers, np.ravel(grid))
    y, x = np.divmod(np.arange(len(types)), np.shape(grid)[1])
    return _board(names, "static", types, x, y, np.shape(grid))


def board_of_values(values: NDArray[Any], space: Space) -> Board:
    """Each value is a marker that moves along a row of its own."""
    names, rows = tuple(it.name for it in space.sensors), np.arange(len(space.sensors))
    x = _TRACK * np.array(list(map(_fraction, space.sensors, np.nan_to_num(values))))
    return _board(names, "resource", rows, x, rows, (len(names), _TRACK + 1))


def _board(
    names: tuple[str, ...], category: str, types: Any, x: Any, y: Any, shape: tuple[int, ...]
) -> Board:
    """`types`, `x` and `y` are [sprites], and `shape` is (rows, columns). Lengths are in cells."""
    objects = np.zeros(len(types), OBJECT)
    objects["id"], objects["type"] = np.arange(len(types)), types
    objects["x"], objects["y"], objects["w"], objects["h"] = x * _BLOCK, y * _BLOCK, _BLOCK, _BLOCK
    size = {"width": shape[1] * _BLOCK, "height": shape[0] * _BLOCK, "block_size": _BLOCK}
    return Board(objects=objects, type_names=names, categories=(category,) * len(names), **size)


def _fraction(sensor: Sensor, value: float) -> float:
    """Map a value to 0..1: linearly between the sensor's bounds, or else by a softsign."""
    if sensor.low is None or sensor.high is None or sensor.low >= sensor.high:
        return 0.5 + 0.5 * value / (1 + abs(value))
    return min(1.0, max(0.0, (value - sensor.low) / (sensor.high - sensor.low)))
