"""Tile coding: whole numbers must be equal to share a tile, and real ones near."""

import math
from typing import Any

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import TILINGS, Memory, Mind, Place

_CUTS = (2, 3, 4, 6, 8, 11, 16, 24)  # of an axis's span, in each tiling
_JOINT_AXES = 6  # with more real values, a tiling takes about so many of them
_GROWTH = 2.0  # of a span, before the tiles are cut anew
_LARGEST = 1e15


@kernel
def take_in(mind: Mind, values: Any, readings: Any) -> None:
    """Copy a position's values, and widen the axes."""
    for index in range(mind.width):
        axis, value = mind.axes[index], values[index]
        readings[index] = value = min(max(value, -_LARGEST), _LARGEST) if value == value else 0.0
        axis.low, axis.high = min(axis.low, value), max(axis.high, value)
        if not axis.continuous and value != math.floor(value):
            axis.continuous = mind.outgrown = True
        mind.outgrown |= axis.continuous and axis.high - axis.low > _GROWTH * axis.span


@kernel
def cut_anew(memory: Memory) -> None:
    """Empty the table, and fit the tiles to the axes."""
    mind = memory.mind
    mind.tilings, mind.tiles_used, mind.outgrown = 1, 0, False
    for index in range(mind.width):
        axis = mind.axes[index]
        axis.origin, axis.span = axis.low, max(axis.high - axis.low, 1e-9)
        mind.tilings = TILINGS if axis.continuous else mind.tilings
    for row in range(len(memory.keys)):
        memory.keys[row] = 0


@kernel
def locate(memory: Memory, readings: Any, place: Place) -> None:
    mind, whole, reals = memory.mind, 1, 0
    if mind.tilings == 1:
        place.tiles[0] = _row_of(memory, int(place.digest))
        return
    for index in range(mind.width):
        if mind.axes[index].continuous:
            reals += 1
        else:
            whole = mix(whole, int(readings[index]))
    for tiling in range(TILINGS):
        key = mix(whole, tiling)
        for index in range(mind.width):
            axis, lot = mind.axes[index], mix(mix(1, tiling), index) >> 8
            if axis.continuous and lot % reals < _JOINT_AXES:
                share = min(max((readings[index] - axis.origin) / axis.span, -1e6), 1e6)
                key = mix(key, math.floor(share * _CUTS[tiling] + (lot >> 16 & 255) / 256))
        place.tiles[tiling] = _row_of(memory, key)


@kernel
def _row_of(memory: Memory, key: int) -> int:
    key, mask = mix(1, key) | 1 << 62, len(memory.keys) - 1
    row = key & mask
    while memory.keys[row] and memory.keys[row] != key:
        row = (row + 1) & mask
    if not memory.keys[row]:
        memory.keys[row] = key
        memory.mind.tiles_used += 1
        memory.mind.outgrown |= 4 * memory.mind.tiles_used > 3 * len(memory.keys)
        for action in range(memory.entries.shape[1]):
            entry = memory.entries[row, action]
            entry.worth, entry.staleness, entry.tries = 0.0, 0.0, 0
    return row
