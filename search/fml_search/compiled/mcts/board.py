"""The sprite types in each cell, as bit masks, and walking distances between cells.

A cell is row * columns + column.
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.jit import i64, kernel

MAX_CELLS = 256 * 256
MAX_BITS = 62  # the first types that appear get one; later ones are not on the board
_UP, _LEFT, _DOWN, _RIGHT = 1, 2, 4, 8


class Board:
    columns: i64
    cells: i64  # 0 without a board, with too large a one, or with no avatar on it
    bit_count: i64
    bits: Annotated[list[int], "i8", MAX_TYPES]  # [type], its mask; 0 if it has none
    types: Annotated[list[int], "i4", MAX_BITS]  # [bit], its type
    scenery_key: i64  # of the scenery that `scenery` shows
    scenery_types: i64  # a mask
    present: i64  # a mask of the types on `grid`
    floods: i64  # so far; the stamp of the last
    distances: Annotated[list[int], "i4", MAX_BITS]  # [bit], steps to the nearest, by `flood`
    scenery: Annotated[list[int], "i8", MAX_CELLS]  # [cell], a mask of sprites that cannot move
    grid: Annotated[list[int], "i8", MAX_CELLS]  # [cell], the same plus the placed sprites
    ground: Annotated[list[int], "i8", MAX_CELLS]  # [cell], a mask of the root's standing types
    exits: Annotated[list[int], "u1", MAX_CELLS]  # [cell], a mask of sides with a neighbour
    flooded_by: Annotated[list[int], "i8", MAX_CELLS]  # [cell], the last flood to reach it
    queue: Annotated[list[int], "i4", MAX_CELLS]  # of cells


@kernel
def size_board(board: Board, facts: Facts, avatar_cell: int) -> None:
    """Fit the board to the root's level. Call it at the start of a move."""
    columns, cells = int(facts.columns), int(facts.columns) * int(facts.rows)
    board.scenery_key = 0
    if cells > MAX_CELLS or avatar_cell < 0:
        board.cells = 0
    elif columns != board.columns or cells != board.cells:
        board.columns, board.cells = columns, cells
        for cell in range(cells):
            exits = _UP * (cell >= columns) + _DOWN * (cell + columns < cells)
            exits += _LEFT * (cell % columns > 0) + _RIGHT * (cell % columns < columns - 1)
            board.exits[cell] = exits


@kernel
def _mask_for(board: Board, stype: int) -> int:
    if not board.bits[stype] and board.bit_count < MAX_BITS:
        board.bits[stype], board.types[board.bit_count] = 1 << board.bit_count, stype
        board.bit_count += 1
    return board.bits[stype]


@kernel
def place_sprites(board: Board, facts: Facts) -> None:
    """Put the sprites on the grid. Call `remove_sprites` before the facts change."""
    if board.scenery_key != facts.scenery_key:
        board.scenery_key, types = facts.scenery_key, 0
        for cell in range(board.cells):
            board.scenery[cell] = 0
        for i in range(facts.scenery_count):
            mask = _mask_for(board, facts.sprites[i].type)
            board.scenery[facts.sprites[i].cell] |= mask
            types |= mask
        for cell in range(board.cells):
            board.grid[cell] = board.scenery[cell]
        board.scenery_types = types
    present = board.scenery_types
    for i in range(facts.scenery_count, facts.sprite_count):
        mask = _mask_for(board, facts.sprites[i].type)
        board.grid[facts.sprites[i].cell] |= mask
        present |= mask
    board.present = present


@kernel
def remove_sprites(board: Board, facts: Facts) -> None:
    for i in range(facts.scenery_count, facts.sprite_count):
        board.grid[facts.sprites[i].cell] = board.scenery[facts.sprites[i].cell]


@kernel
def neighbour(board: Board, cell: int, side: int) -> int:
    """Return the cell on one of four sides, or -1 over the edge."""
    if not board.exits[cell] & (1 << side):
        return -1
    stride = 1 if side & 1 else board.columns
    return cell + stride if side & 2 else cell - stride


@kernel
def blocked_sides(board: Board, cell: int, blockers: int) -> int:
    count = 0
    for side in range(4):
        beside = neighbour(board, cell, side)
        count += beside >= 0 and board.grid[beside] & blockers != 0
    return count


@kernel
def flood(board: Board, start: int, wanted: int, blockers: int) -> None:
    """Fill `distances` for the `wanted` types by breadth-first search; `cells` if out of reach.

    A cell with one of the `blockers` can be reached but not crossed. Both are masks.
    """
    for bit in range(board.bit_count):
        board.distances[bit] = board.cells
    board.floods += 1
    stamp, wanted = board.floods, wanted & board.present
    board.flooded_by[start], board.queue[0] = stamp, start
    head, tail, distance = 0, 1, 0
    while head < tail and wanted:
        reached, end = 0, tail
        while head < end:
            cell = int(board.queue[head])
            head += 1
            reached |= board.grid[cell]
            if distance and board.grid[cell] & blockers:
                continue
            for side in range(4):
                beside = neighbour(board, cell, side)
                if beside >= 0 and board.flooded_by[beside] != stamp:
                    board.flooded_by[beside], board.queue[tail] = stamp, beside
                    tail += 1
        if reached & wanted:
            for bit in range(board.bit_count):
                if (reached & wanted) >> bit & 1:
                    board.distances[bit] = distance
            wanted &= ~reached
        distance += 1


@kernel
def cells_apart(board: Board, one: int, other: int) -> tuple[int, int]:
    """Return the columns and the rows between two cells."""
    columns = board.columns
    return abs(one % columns - other % columns), abs(one // columns - other // columns)
