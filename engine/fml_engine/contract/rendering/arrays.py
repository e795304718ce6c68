"""Grids and values as objects, so that one renderer draws every kind of world."""

from dataclasses import replace

import numpy as np

from fml_engine.contract.observation import OBJECT, Observation, space_of
from fml_engine.contract.space import Sensor

_BLOCK, _TRACK = 10, 20  # pixels a cell, and the cells along which a value's marker moves


def as_objects(seen: Observation) -> Observation:
    """Each value is a marker on a track of its own."""
    if len(seen.objects) or (seen.grid is None and seen.values is None):
        return seen
    space = space_of(seen)
    if seen.grid is not None:
        numbers = sorted({*space.symbols, *np.unique(seen.grid).tolist()})
        names, kinds = (
            tuple(map(space.symbol, numbers)),
            np.searchsorted(numbers, np.ravel(seen.grid)),
        )
        rows, columns = np.shape(seen.grid)
        y, x = np.divmod(np.arange(rows * columns), columns)
        categories = ("static",) * len(names)
    else:
        assert seen.values is not None
        names, kinds = tuple(it.name for it in space.sensors), np.arange(len(space.sensors))
        rows, columns, y = len(names), _TRACK + 1, kinds
        x = _TRACK * np.array(list(map(_share, space.sensors, np.nan_to_num(seen.values))))
        categories = ("resource",) * len(names)
    objects = np.zeros(len(kinds), OBJECT)
    objects["id"], objects["type"] = np.arange(len(kinds)), kinds
    objects["x"], objects["y"], objects["w"], objects["h"] = x * _BLOCK, y * _BLOCK, _BLOCK, _BLOCK
    board = {"width": columns * _BLOCK, "height": rows * _BLOCK, "block_size": _BLOCK}
    return replace(seen, objects=objects, type_names=names, categories=categories, **board)


def _share(gauge: Sensor, value: float) -> float:
    if gauge.low is None or gauge.high is None or gauge.low >= gauge.high:
        return 0.5 + 0.5 * value / (1 + abs(value))
    return min(1.0, max(0.0, (value - gauge.low) / (gauge.high - gauge.low)))
