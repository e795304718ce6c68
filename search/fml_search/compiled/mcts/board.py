"""The types in each cell, as bits, and walking distances between cells."""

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
    bits: Annotated[list[int], "i8", MAX_TYPES]
    types: Annotated[list[int], "i4", MAX_BITS]  # by the place of the bit
    scenery_key: i64
    scenery_types: i64
    present: i64
    floods: i64
    distances: Annotated[list[int], "i4", MAX_BITS]  # to the nearest of each type, by the flood
    scenery: Annotated[list[int], "i8", MAX_CELLS]
    grid: Annotated[list[int], "i8", MAX_CELLS]  # the scenery, and the sprites while laid out
    ground: Annotated[list[int], "i8", MAX_CELLS]  # at the root, the types that stay in place
    exits: Annotated[list[int], "u1", MAX_CELLS]  # sides that have a neighbour
    flooded_by: Annotated[list[int], "i8", MAX_CELLS]
    queue: Annotated[list[int], "i4", MAX_CELLS]


@kernel
def size_board(board: Board, facts: Facts, avatar_cell: int) -> None:
    """Call at the start of a move."""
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
def _bit_for(board: Board, kind: int) -> int:
    if not board.bits[kind] and board.bit_count < MAX_BITS:
        board.bits[kind], board.types[board.bit_count] = 1 << board.bit_count, kind
        board.bit_count += 1
    return board.bits[kind]


@kernel
def lay_out(board: Board, facts: Facts) -> None:
    """Put the listed sprites on the grid. Follow it with `clear`, before the facts change."""
    if board.scenery_key != facts.scenery_key:
        board.scenery_key, types = facts.scenery_key, 0
        for cell in range(board.cells):
            board.scenery[cell] = 0
        for i in range(facts.scenery_count):
            bit = _bit_for(board, facts.sprites[i].type)
            board.scenery[facts.sprites[i].cell] |= bit
            types |= bit
        for cell in range(board.cells):
            board.grid[cell] = board.scenery[cell]
        board.scenery_types = types
    present = board.scenery_types
    for i in range(facts.scenery_count, facts.sprite_count):
        bit = _bit_for(board, facts.sprites[i].type)
        board.grid[facts.sprites[i].cell] |= bit
        present |= bit
    board.present = present


@kernel
def clear(board: Board, facts: Facts) -> None:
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
    """Find the distance to each wanted type; `cells` if there is no way. A blocker ends a path."""
    for place in range(board.bit_count):
        board.distances[place] = board.cells
    board.floods += 1
    stamp, wanted = board.floods, wanted & board.present
    board.flooded_by[start], board.queue[0] = stamp, start
    head, tail, distance = 0, 1, 0
    while head < tail and wanted:
        found, end = 0, tail
        while head < end:
            cell = int(board.queue[head])
            head += 1
            found |= board.grid[cell]
            if distance and board.grid[cell] & blockers:
                continue
            for side in range(4):
                beside = neighbour(board, cell, side)
                if beside >= 0 and board.flooded_by[beside] != stamp:
                    board.flooded_by[beside], board.queue[tail] = stamp, beside
                    tail += 1
        if found & wanted:
            for place in range(board.bit_count):
                if (found & wanted) >> place & 1:
                    board.distances[place] = distance
            wanted &= ~found
        distance += 1


@kernel
def cells_apart(board: Board, one: int, other: int) -> tuple[int, int]:
    """Return the columns and the rows between two cells."""
    columns = board.columns
    return abs(one % columns - other % columns), abs(one // columns - other // columns)
