"""Draw tracked objects as a grid again."""

from collections.abc import Mapping
from functools import reduce
from operator import or_

import numpy as np

from fml.models.tracked.offsets import Offsets
from fml.models.tracked.schema import Direction, Layer
from fml.models.tracked.tracker import Tracker
from fml_engine.contract.board import Objects


def draw(
    tracker: Tracker, objects: Objects, names: tuple[str, ...], trails: Mapping[int, Direction]
) -> tuple[np.ndarray, Offsets]:
    """The objects' types are numbered as in `names`. What moves lies over what does not.

    A marker lies against its host's heading, or against the direction that `trails` has for it.
    """
    tracking, layers, offsets = tracker.tracking, tracker.layers, Offsets()
    kind = np.int32 if len(tracking.space.channels) < 32 else np.int64
    grid, numbers = (
        np.full(tracker.shape, tracking.background, kind),
        {it: at for at, it in enumerate(names)},
    )
    y, x = _cells(objects, tracking.block)
    objects = objects[(y >= 0) & (y < len(grid)) & (x >= 0) & (x < grid.shape[1])]
    depths = [(it.moves, it.category == "avatar") for it in tracker.types]
    shown_types = (at for at, it in enumerate(tracker.types) if not it.places)
    for number in sorted(shown_types, key=depths.__getitem__):
        info = tracker.types[number]
        left = objects[objects["type"] == numbers.get(info.name, -1)]
        host, marker = info.marked or (number, None)
        first, *others = (it for it in layers if it.type == host)
        for layer in (*others, first) if len(left) else ():  # the first has any other heading
            turn = np.hypot(left["ox"] - layer.heading[0], left["oy"] - layer.heading[1])
            fits = (turn < 0.5) | (layer is first)
            own, left = left[fits], left[~fits]
            y, x = _cells(own, tracking.block)
            covered = reduce(or_, (layers[it].mask for it in layer.hides), layer.mask)
            grid[y, x] = grid[y, x] & ~covered | layer.value
            offsets |= _offsets(own, layer, tracking.block, grid.shape[1])
            if marker is not None or len(layer.markers) == 1:
                behind = layers[layer.markers[0] if marker is None else marker]
                ways = [trails.get(it[0], it[1:]) for it in own[["id", "ox", "oy"]].tolist()]
                dx, dy = np.rint(ways).astype(int).reshape(-1, 2).T
                y, x = y - dy, x - dx
                cells = y % len(grid), x % grid.shape[1]
                shown = ((cells[0] == y) & (cells[1] == x)) | info.wraps
                grid[cells[0][shown], cells[1][shown]] |= behind.value
    return grid, offsets


def _cells(objects: Objects, block: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and the columns of their centres."""
    return (objects["y"] + block // 2) // block, (objects["x"] + block // 2) // block


def _offsets(objects: Objects, layer: Layer, block: int, columns: int) -> Offsets:
    y, x = _cells(objects, block)
    rows = np.column_stack([y * columns + x, objects["x"] - x * block, objects["y"] - y * block])
    bits = [1 << it for it in range(63) if layer.mask > 0 and layer.value >> it & 1]
    return {(cell, it): (dx, dy) for cell, dx, dy in rows.tolist() if dx or dy for it in bits}
