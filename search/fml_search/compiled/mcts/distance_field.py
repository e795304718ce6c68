"""The cost from every cell to its best goal, computed once a move by multi-source shortest paths.

    distance(cell) = min over goals of (goal cost + penalties + cost of the path there)

A step costs 1 plus the cell costs of the types that it crosses. A cheap cell is also a goal in
itself, with a penalty that grows as it is visited, so the avatar explores if nothing is better.
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.jit import i64, kernel
from fml_search.compiled.mcts.board import MAX_BITS, MAX_CELLS, Board, neighbour
from fml_search.compiled.mcts.contact_stats import NO_GOAL, ContactStats, cell_cost_of, goal_cost_of
from fml_search.compiled.search import NONE

_EMPTY_CELL_COST = 130  # the goal cost of a cell as a goal in itself


class FieldCell:
    distance: i64  # in steps, by the formula above
    on_entry: i64  # the same for a neighbour that steps into this cell
    cell_cost: i64  # of crossing it
    goal_cell: i64
    goal_type: i64  # `NONE` if the cell itself is the goal
    queued: i64


class DistanceField:
    cell_costs: Annotated[list[int], "i8", MAX_BITS]  # [bit], steps
    goal_costs: Annotated[list[int], "i8", MAX_BITS]  # [bit], steps
    penalty: Annotated[list[float], "f4", MAX_CELLS]  # [cell], for visits and vain pursuit
    cells: Annotated[list[FieldCell], FieldCell, MAX_CELLS]  # [cell]


@kernel
def compute_field(field: DistanceField, stats: ContactStats, board: Board, facts: Facts) -> None:
    """Fill the field. The root's sprites must be placed."""
    for bit in range(board.bit_count):
        stype = board.types[bit]
        field.cell_costs[bit] = cell_cost_of(stats.by_type[stype], facts.categories[stype])
        field.goal_costs[bit] = goal_cost_of(stats, stype, facts.categories[stype])
    types, cell_cost, goal_cost, goal_type = 0, 1, NO_GOAL, NONE
    for cell in range(board.cells):
        if board.grid[cell] != types:
            types, cell_cost, goal_cost, goal_type = board.grid[cell], 1, NO_GOAL, NONE
            for bit in range(board.bit_count):
                if types >> bit & 1:
                    cell_cost += field.cell_costs[bit]
                    if field.goal_costs[bit] < goal_cost:
                        goal_cost, goal_type = field.goal_costs[bit], board.types[bit]
        here = field.cells[cell]
        here.distance, here.goal_type = goal_cost, goal_type
        if cell_cost <= 5 and goal_cost > _EMPTY_CELL_COST:
            here.distance, here.goal_type = _EMPTY_CELL_COST, NONE
        here.distance += int(field.penalty[cell] * (1 if here.goal_type != NONE else 20))
        here.on_entry, here.cell_cost, here.goal_cell = here.distance + 1, cell_cost, cell
        field.penalty[cell] *= 0.998
    _relax(field, board)


@kernel
def _relax(field: DistanceField, board: Board) -> None:
    """Relax distances from the goals outwards until none improves (Bellman-Ford with a queue)."""
    head = pending = 0
    for cell in range(board.cells):
        field.cells[cell].queued = field.cells[cell].distance < NO_GOAL
        if field.cells[cell].queued:
            board.queue[pending] = cell
            pending += 1
    while pending:
        cell = int(board.queue[head])
        here, head, pending = field.cells[cell], (head + 1) % MAX_CELLS, pending - 1
        here.queued = 0
        for side in range(4):
            beside = neighbour(board, cell, side)
            if beside >= 0 and here.on_entry < field.cells[beside].distance:
                other = field.cells[beside]
                other.distance = here.on_entry
                other.goal_cell, other.goal_type = here.goal_cell, here.goal_type
                if here.on_entry + other.cell_cost < other.on_entry:
                    other.on_entry = here.on_entry + other.cell_cost
                    if not other.queued:
                        other.queued, board.queue[(head + pending) % MAX_CELLS] = 1, beside
                        pending += 1
