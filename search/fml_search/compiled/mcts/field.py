"""The way to the most attractive goal from every cell, worked out once a move."""

from typing import Annotated

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.jit import i64, kernel
from fml_search.compiled.mcts.board import MAX_BITS, MAX_CELLS, Board, neighbour
from fml_search.compiled.mcts.lore import NEVER, Lore, handicap_of, toll_of
from fml_search.compiled.search import NONE

_UNVISITED = 130  # the handicap of a cell as a goal in itself


class Spot:
    distance: i64  # to the goal, with tolls and its handicap
    onward: i64  # the same, for an avatar that is about to enter
    toll: i64
    goal_cell: i64
    goal_type: i64  # `NONE` if the cell itself is the goal
    queued: i64


class Field:
    tolls: Annotated[list[int], "i8", MAX_BITS]
    handicaps: Annotated[list[int], "i8", MAX_BITS]
    fatigue: Annotated[list[float], "f4", MAX_CELLS]  # from being there, or going for it in vain
    spots: Annotated[list[Spot], Spot, MAX_CELLS]


@kernel
def survey(field: Field, lore: Lore, board: Board, facts: Facts) -> None:
    """Call with the root laid out."""
    for place in range(board.bit_count):
        stype = board.types[place]
        field.tolls[place] = toll_of(lore.records[stype], facts.categories[stype])
        field.handicaps[place] = handicap_of(lore, stype, facts.categories[stype])
    types, toll, handicap, goal_type = 0, 1, NEVER, NONE
    for cell in range(board.cells):
        if board.grid[cell] != types:
            types, toll, handicap, goal_type = board.grid[cell], 1, NEVER, NONE
            for place in range(board.bit_count):
                if types >> place & 1:
                    toll += field.tolls[place]
                    if field.handicaps[place] < handicap:
                        handicap, goal_type = field.handicaps[place], board.types[place]
        spot = field.spots[cell]
        spot.distance, spot.goal_type = handicap, goal_type
        if toll <= 5 and handicap > _UNVISITED:
            spot.distance, spot.goal_type = _UNVISITED, NONE
        spot.distance += int(field.fatigue[cell] * (1 if spot.goal_type != NONE else 20))
        spot.onward, spot.toll, spot.goal_cell = spot.distance + 1, toll, cell
        field.fatigue[cell] *= 0.998
    _spread(field, board)


@kernel
def _spread(field: Field, board: Board) -> None:
    """Relax from the goals outwards until nothing improves."""
    head = waiting = 0
    for cell in range(board.cells):
        field.spots[cell].queued = field.spots[cell].distance < NEVER
        if field.spots[cell].queued:
            board.queue[waiting] = cell
            waiting += 1
    while waiting:
        cell = int(board.queue[head])
        spot, head, waiting = field.spots[cell], (head + 1) % MAX_CELLS, waiting - 1
        spot.queued = 0
        for side in range(4):
            beside = neighbour(board, cell, side)
            if beside >= 0 and spot.onward < field.spots[beside].distance:
                other = field.spots[beside]
                other.distance = spot.onward
                other.goal_cell, other.goal_type = spot.goal_cell, spot.goal_type
                if spot.onward + other.toll < other.onward:
                    other.onward = spot.onward + other.toll
                    if not other.queued:
                        other.queued, board.queue[(head + waiting) % MAX_CELLS] = 1, beside
                        waiting += 1
