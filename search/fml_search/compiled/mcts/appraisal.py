"""Knowledge-based evaluation: a term below 1 in size that tells states of equal score apart."""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.jit import f64, flag, kernel
from fml_search.compiled.mcts.board import (
    MAX_BITS,
    Board,
    blocked_sides,
    cells_apart,
    flood,
)
from fml_search.compiled.mcts.knowledge import Knowledge, is_own, is_shot_at, pull_of
from fml_search.compiled.mcts.vocabulary import MOVABLE


class Range:
    lowest: f64
    highest: f64
    begun: flag


class Appraisal:
    approach: Annotated[Range, Range]
    threats: Annotated[Range, Range]
    blockers: Annotated[Range, Range]
    health: Annotated[Range, Range]
    most_held: Annotated[list[int], "i4", MAX_TYPES]
    most_present: Annotated[list[int], "i4", MAX_TYPES]
    root_held: Annotated[list[int], "i4", MAX_TYPES]
    root_distances: Annotated[list[int], "i4", MAX_BITS]


@kernel
def _share(span: Range, value: float) -> float:
    """Widen the range to hold the value, and return its place in it."""
    if not span.begun:
        span.lowest, span.highest, span.begun = value, value, True
    span.lowest, span.highest = min(span.lowest, value), max(span.highest, value)
    if span.lowest == span.highest:
        return 0.5
    return (value - span.lowest) / (span.highest - span.lowest)


@kernel
def _measure(knowledge: Knowledge, board: Board, facts: Facts, cell: int) -> int:
    """Fill in the board's distances, and return the bits of the blockers."""
    wanted = blockers = lined_up = 0
    for place in range(board.bit_count):
        kind = knowledge.kinds[board.types[place]]
        blockers |= int(kind.blocker) << place
        if is_shot_at(kind):
            lined_up |= 1 << place
        elif not is_own(kind):
            wanted |= 1 << place
    flood(board, cell, wanted, blockers)
    first = facts.scenery_count * (not lined_up & board.scenery_types)
    for place in range(board.bit_count):
        if (lined_up & board.present) >> place & 1:
            for i in range(first, facts.sprite_count):
                if facts.sprites[i].type == board.types[place]:
                    across, down = cells_apart(board, cell, facts.sprites[i].cell)
                    board.distances[place] = min(board.distances[place], across, down)
    return blockers


@kernel
def appraise_root(
    appraisal: Appraisal, knowledge: Knowledge, board: Board, facts: Facts, cell: int
) -> None:
    _share(appraisal.approach, -2.0)
    _share(appraisal.approach, 2.0)
    _measure(knowledge, board, facts, cell)
    for place in range(MAX_BITS):
        known = place < board.bit_count
        appraisal.root_distances[place] = board.distances[place] if known else board.cells
    for stype in range(facts.type_count):
        appraisal.root_held[stype] = facts.resources[stype]


@kernel
def appraise(
    appraisal: Appraisal, knowledge: Knowledge, board: Board, facts: Facts, cell: int
) -> float:
    """Of the state that is laid out, with the avatar in `cell`."""
    blockers = _measure(knowledge, board, facts, cell)
    approach = 0.0
    for place in range(board.bit_count):
        pull = pull_of(knowledge.kinds[board.types[place]])
        approach += pull * (appraisal.root_distances[place] - board.distances[place])
    threats_gone, blockers_left, opened = 0.0, 0.0, False
    for stype in range(facts.type_count):
        kind, count = knowledge.kinds[stype], facts.counts[stype]
        most = appraisal.most_present[stype] = max(appraisal.most_present[stype], count)
        if not is_own(kind):
            threats_gone -= min(0.0, kind.weight) * (most - count)
        if kind.blocker and most:
            blockers_left += count / most - 1
            opened |= count < knowledge.root_counts[stype]
    value = 0.5 * _share(appraisal.approach, approach)
    value += 0.25 * _wealth(appraisal, facts, opened)
    value += 0.05 * _share(appraisal.threats, threats_gone)
    value -= 0.05 * _share(appraisal.blockers, blockers_left)
    return value - _confinement(knowledge, board, facts, cell, blockers)


@kernel
def _wealth(appraisal: Appraisal, facts: Facts, opened: bool) -> float:
    total, parts = _share(appraisal.health, float(facts.health)), 1
    if appraisal.health.lowest == appraisal.health.highest:
        total, parts = 0.0, 0
    for stype in range(facts.type_count):
        held = facts.resources[stype]
        held += opened and held == appraisal.root_held[stype] - 1  # a key was used
        most = appraisal.most_held[stype] = max(appraisal.most_held[stype], held)
        if most:
            total, parts = total + held / most, parts + 1
    return total / max(1, parts)


@kernel
def _confinement(
    knowledge: Knowledge, board: Board, facts: Facts, cell: int, blockers: int
) -> float:
    """The cost of movables beside blockers, and of the avatar and its goals being walled in."""
    prized_scenery = False
    for place in range(board.bit_count):
        prized = knowledge.kinds[board.types[place]].weight > 0.5
        prized_scenery |= prized and board.scenery_types >> place & 1 != 0
    movables, wedged, goals, walled_in = 0, 0, 1, int(blocked_sides(board, cell, blockers) == 4)
    for i in range(0 if prized_scenery else facts.scenery_count, facts.sprite_count):
        kind = knowledge.kinds[facts.sprites[i].type]
        movable, prized = kind.category == MOVABLE, kind.weight > 0.5 and not is_own(kind)
        if movable or prized:
            sides = blocked_sides(board, facts.sprites[i].cell, blockers)
            movables, wedged = movables + movable, wedged + movable * sides
            goals, walled_in = goals + prized, walled_in + (prized and sides == 4)
    return float(0.1 * wedged / max(1, movables) + 0.4 * (walled_in / goals) ** 0.25)
