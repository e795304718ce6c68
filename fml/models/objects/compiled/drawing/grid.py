"""Draw each object in the cell of its centre, in the order of the looks.

The legend is a `Legend`, then its `Look`s, then the scenery. The canvas has a number for each cell,
then the first stroke of each look, then the `Stroke`s. The memory holds `Trail`s.
"""

import math
from typing import Annotated, Any

import numpy as np

from fml.models.objects.compiled.codes import TYPE_SLOTS
from fml.models.objects.compiled.layout import WORLD, World
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, flag, i32, i64, kernel


class Legend:
    rows: i64
    columns: i64
    block: i64
    background: i64
    look_count: i64
    first_looks: Annotated[list[int], "i4", TYPE_SLOTS]  # by type; -1 if it is not drawn


class Look:
    """How a type is drawn at some heading. A cell's number becomes `number & ~covered | value`."""

    covered: i64
    value: i64
    marker: i64  # the bits that are set in the cell behind it
    ox: f64
    oy: f64
    is_last: flag  # of its type, so it stands for any other heading too
    wraps: flag  # its marker may lie across the edge


class Pose:
    """An object of the scenery."""

    id: i32
    type: i32
    x: i32
    y: i32
    ox: f64
    oy: f64


class Trail:
    """The direction from its marker to an object, which is that of its last step."""

    id: i32
    tick: i32  # at which it was at `x` and `y`
    x: i32
    y: i32
    dx: i32
    dy: i32


class Stroke:
    look: i32  # -1 ends the strokes
    next: i32  # of the same look, or -1
    cell: i32
    behind: i32  # the cell of its marker, or -1
    dx: i32  # from its cell, in pixels
    dy: i32


LEGEND, LOOK, POSE, TRAIL, STROKE = map(dtype_of, (Legend, Look, Pose, Trail, Stroke))
_LEGEND_BYTES, _LOOK_BYTES = LEGEND.itemsize, LOOK.itemsize


@kernel
def _cell_behind(legend: Legend, look: Look, trails: Any, thing: Any, cell: int, tick: int) -> int:
    """Return the cell against the thing's trail, or else against its heading; -1 off the board."""
    dx, dy = round(float(thing.ox)), round(float(thing.oy))
    for index in range(len(trails)):
        trail = trails[index]
        if trail.id == thing.id:
            if trail.tick != tick:
                trail.dx, trail.dy = np.sign(thing.x - trail.x), np.sign(thing.y - trail.y)
                trail.tick, trail.x, trail.y = tick, thing.x, thing.y
            dx, dy = int(trail.dx), int(trail.dy)
    row, column = cell // legend.columns - dy, cell % legend.columns - dx
    if 0 <= row < legend.rows and 0 <= column < legend.columns:
        return row * legend.columns + column
    return row % legend.rows * legend.columns + column % legend.columns if look.wraps else -1


@kernel
def _add_strokes(
    legend: Legend, looks: Any, trails: Any, things: Any, tick: int, strokes: Any, count: int
) -> int:
    """Add a stroke for each thing that shows, and return the new count."""
    block, per_block = legend.block, 1 / legend.block
    for index in range(len(things)):
        thing = things[index]
        number = -1 if thing.type < 0 else int(legend.first_looks[thing.type])
        if number < 0:
            continue
        row = math.floor((thing.y + block // 2 + 0.5) * per_block)
        column = math.floor((thing.x + block // 2 + 0.5) * per_block)
        if not (0 <= row < legend.rows and 0 <= column < legend.columns):
            continue
        while not looks[number].is_last:
            if (thing.ox - looks[number].ox) ** 2 + (thing.oy - looks[number].oy) ** 2 < 0.25:
                break
            number += 1
        stroke, cell, count = strokes[count], row * legend.columns + column, count + 1
        stroke.look, stroke.cell, stroke.behind = number, cell, -1
        stroke.dx, stroke.dy = thing.x - column * block, thing.y - row * block
        if looks[number].marker:
            stroke.behind = _cell_behind(legend, looks[number], trails, thing, cell, tick)
    return count


@entry()
def draw(legend_bytes: Bytes, state: Bytes, memory: Bytes, canvas: Bytes) -> None:
    legend: Legend = legend_bytes[:_LEGEND_BYTES].view(LEGEND)[0]
    world: World = state.view(WORLD)[0]
    scenery_at, size = _LEGEND_BYTES + legend.look_count * _LOOK_BYTES, legend.rows * legend.columns
    looks, trails = legend_bytes[_LEGEND_BYTES:scenery_at].view(LOOK), memory.view(TRAIL)
    strokes_at, tick = 8 * (size + legend.look_count), int(world.header.tick)
    cells, firsts = canvas[: 8 * size].view(np.int64), canvas[8 * size : strokes_at].view(np.int64)
    strokes = canvas[strokes_at:].view(STROKE)
    scenery = legend_bytes[scenery_at:].view(POSE)
    sprites = world.board.sprites[: world.board.slot_count]
    count = _add_strokes(legend, looks, trails, scenery, tick, strokes, np.int64(0))  # type: ignore[arg-type]
    count = _add_strokes(legend, looks, trails, sprites, tick, strokes, count)
    strokes[count].look = -1

    background = legend.background
    for cell in range(len(cells)):
        cells[cell] = background
    for number in range(len(firsts)):
        firsts[number] = -1
    for index in range(count):
        strokes[index].next, firsts[strokes[index].look] = firsts[strokes[index].look], index
    for number in range(len(firsts)):
        look, index = looks[number], firsts[number]
        while index >= 0:
            cell, index = strokes[index].cell, strokes[index].next
            cells[cell] = cells[cell] & ~look.covered | look.value
        index = firsts[number] if look.marker else -1
        while index >= 0:
            cell, index = strokes[index].behind, strokes[index].next
            if cell >= 0:
                cells[cell] |= look.marker
