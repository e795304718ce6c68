"""Path-finding: a table of first steps, made once for a level."""

from typing import Annotated

from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, i32, kernel
from fml_engine.vgdl.kernels.codes import DOWN, LEFT, NIL, RIGHT, UP
from fml_engine.vgdl.kernels.geometry import bounded, trunc, vector
from fml_engine.vgdl.kernels.level import LEVEL, Level
from fml_engine.vgdl.kernels.limits import MAX_ROUTE_CELLS, MAX_ROUTE_SIDE
from fml_engine.vgdl.kernels.sprite import Rect
from fml_engine.vgdl.kernels.world import record_at

_OFF_THE_MAP = -2
_NEIGHBOURS = (UP, DOWN, LEFT, RIGHT)


class Visit:
    cell: i32
    depth: i32


class Frontier:
    count: i32
    visits: Annotated[list[Visit], Visit, MAX_ROUTE_CELLS]  # [count]: a min-heap by depth


FRONTIER = dtype_of(Frontier)


@kernel
def route_key(level: Level, rect: Rect) -> int:
    """Return the number of the free cell that the reference would look up for a position.

    It keys its table by 100 * column + row, so a row far off the board lands in another column.
    """
    scale = 1.0 / level.block
    key = bounded(MAX_ROUTE_SIDE * trunc(rect.x * scale) + trunc(rect.y * scale))
    column, row = key // MAX_ROUTE_SIDE, key % MAX_ROUTE_SIDE
    if not (0 <= column < level.columns and row < level.rows):
        return _OFF_THE_MAP
    index = level.cells[row * level.columns + column].route_index
    return index if index >= 0 else _OFF_THE_MAP


@kernel
def route(level: Level, start: int, goal: int) -> int:
    """Return the first step between two route keys, or NIL."""
    if start < 0 or goal < 0:
        return NIL
    return level.routes[start * level.free_cell_count + goal]


@entry()
def fill_routes(context: Bytes, workspace: Bytes, sideways_only: bool) -> None:
    """Search breadth first from every free cell. The workspace holds a `Frontier`."""
    level: Level = record_at(context, 0, LEVEL)
    frontier: Frontier = record_at(workspace, 0, FRONTIER)
    for root in range(level.columns * level.rows):
        if level.cells[root].route_index < 0:
            continue
        table = level.cells[root].route_index * level.free_cell_count
        frontier.count, frontier.visits[0].cell, frontier.visits[0].depth = 1, root, 0
        while frontier.count:
            cell, depth = frontier.visits[0].cell, frontier.visits[0].depth
            _drop_first(frontier)
            first_step = level.routes[table + level.cells[cell].route_index]
            for i in range(2 if sideways_only else 0, 4):
                dx, dy = vector(_NEIGHBOURS[i])
                column, row = cell % level.columns + int(dx), cell // level.columns + int(dy)
                if not (0 <= column < level.columns and 0 <= row < level.rows):
                    continue
                neighbour = row * level.columns + column
                index = level.cells[neighbour].route_index
                if index >= 0 and neighbour != root and level.routes[table + index] == NIL:
                    level.routes[table + index] = _NEIGHBOURS[i] if cell == root else first_step
                    visit = frontier.visits[frontier.count]
                    visit.cell, visit.depth = neighbour, depth + 1
                    frontier.count += 1


@kernel
def _drop_first(frontier: Frontier) -> None:
    """Sift down as the reference's heap does, since that decides among equally short paths."""
    visits = frontier.visits
    frontier.count -= 1
    last, hole = frontier.count, 0
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        if child + 1 < last and visits[child + 1].depth < visits[child].depth:
            child += 1
        if visits[last].depth <= visits[child].depth:
            break
        visits[hole] = visits[child]
        hole = child
    visits[hole] = visits[last]
