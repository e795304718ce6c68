"""Goal seeking, fml's reward shaping: each simulated step earns a reward, in part for progress.

    reward = change of score / unit + 1 for a resource + 1 for a new avatar type
             + _HEALTH * change of ln(1 + health) + change of potential + WIN_VALUE for a win
             - pessimism / sqrt(1 + evidence)

The unit is the smallest change of score seen. The potential is goal_weight * d / (1 + |d| / 20),
for a cell that is d steps nearer to a goal than the root, by the `distance_field`. The evidence is
the number of training cases behind a learned model's step, and infinite in a true game.
"""

import math
from typing import Annotated

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import WIN, Header
from fml_engine.contract.compiled.jit import f64, i64, kernel
from fml_search.compiled.mcts import contact_stats
from fml_search.compiled.mcts.board import Board, neighbour
from fml_search.compiled.mcts.constants import USE, is_move, is_standing
from fml_search.compiled.mcts.contact_stats import ContactStats
from fml_search.compiled.mcts.distance_field import DistanceField, compute_field
from fml_search.compiled.mcts.settings import Settings
from fml_search.compiled.mcts.snapshot import Snapshot, has_gained, take_snapshot
from fml_search.compiled.search import NONE, WIN_VALUE, Search

_HEALTH = 3.0  # for multiplying health by e
_STALL_PENALTY = 0.5  # steps by which a goal recedes for each move that comes no nearer
_OBSTACLE_COST = 3


class Goals:
    unit: f64  # the smallest change of score seen
    root: Annotated[Snapshot, Snapshot]  # of the last real state
    standing: i64  # a mask of the types that stay where they are
    stats: Annotated[ContactStats, ContactStats]
    field: Annotated[DistanceField, DistanceField]


@kernel
def set_goals(goals: Goals, board: Board, facts: Facts, header: Header) -> None:
    """Learn from the last real move and compute the field. The root's sprites must be placed."""
    stats, field, last = goals.stats, goals.field, goals.root
    if stats.move and last.cell < board.cells:
        _penalise_stalling(goals, facts, header)
        if facts.avatar.type != last.avatar.type or has_gained(last, facts):
            contact_stats.discount_stats(stats, facts.type_count)
    stats.move += 1
    stats.by_type[facts.avatar.type].was_avatar = True
    field.penalty[header.avatar_cell] += 1
    take_snapshot(last, facts, header)
    goals.standing = 0
    for bit in range(board.bit_count):
        stype = board.types[bit]
        goals.standing |= int(is_standing(facts.categories[stype])) << bit
        if board.grid[header.avatar_cell] >> bit & 1:
            stats.by_type[stype].met_at = stats.move
    compute_field(field, stats, board, facts)
    for cell in range(board.cells):
        board.ground[cell] = board.grid[cell] & goals.standing


@kernel
def _penalise_stalling(goals: Goals, facts: Facts, header: Header) -> None:
    """Make a goal costlier if the last real move came no nearer to it and gained nothing."""
    was, now = goals.field.cells[goals.root.cell], goals.field.cells[header.avatar_cell]
    for stype in range(facts.type_count):
        goals.stats.by_type[stype].penalty *= 0.995
    if header.score > goals.root.score or has_gained(goals.root, facts):
        if was.goal_type != NONE:
            goals.stats.by_type[was.goal_type].penalty = 0.0
    elif now.distance >= was.distance:
        goals.field.penalty[was.goal_cell] += _STALL_PENALTY
        if was.goal_type != NONE:
            goals.stats.by_type[was.goal_type].penalty += _STALL_PENALTY


@kernel
def step_reward(
    settings: Settings, goals: Goals, board: Board, before: Snapshot, facts: Facts, header: Header
) -> float:
    """Learn from a step, and return its reward. A loss is charged elsewhere."""
    gain = header.score - before.score
    if gain:
        goals.unit = min(goals.unit, abs(gain)) if goals.unit else abs(gain)
        gain /= goals.unit
    if header.avatar_cell >= 0:
        gain += has_gained(before, facts)
        changed_type = facts.avatar.type != before.avatar.type
        gain += changed_type and not goals.stats.by_type[facts.avatar.type].was_avatar
        if facts.health != before.health:
            gain += _HEALTH * math.log((1 + max(0, facts.health)) / (1 + max(0, before.health)))
    if board.cells and before.cell >= 0:
        if facts.contact_count:
            contact_stats.learn_contacts(goals.stats, board, before, facts, header, gain)
        if header.avatar_cell >= 0 and header.avatar_cell != before.cell:
            _learn_from_overlap(goals, board, facts, header.avatar_cell)
            weight, cell = settings.goal_weight, header.avatar_cell
            gain += _potential(goals, weight, cell) - _potential(goals, weight, before.cell)
    if settings.pessimism:
        gain -= settings.pessimism / math.sqrt(1 + header.evidence)
    return gain + WIN_VALUE * (header.outcome == WIN)


@kernel
def _learn_from_overlap(goals: Goals, board: Board, facts: Facts, cell: int) -> None:
    """Record as harmless the standing types in the avatar's cell that made no contact."""
    bit = 0
    while board.ground[cell] >> bit:
        stype = board.types[bit]
        if board.ground[cell] >> bit & 1 and facts.counts[stype] == goals.root.counts[stype]:
            met = False
            for i in range(facts.contact_count):
                met |= facts.contacts[i].type == stype
            if not met:
                contact_stats.learn_harmless(goals.stats, stype)
        bit += 1


@kernel
def _potential(goals: Goals, weight: float, cell: int) -> float:
    """Return the cell's potential. It levels off, so that crossing a costly cell is no prize."""
    cells = goals.field.cells
    steps = cells[max(0, goals.root.cell)].distance - cells[cell].distance
    return weight * steps / (1 + abs(steps) / 20)


@kernel
def step_towards_goal(search: Search, goals: Goals, board: Board, header: Header) -> int:
    """Return a legal move towards the goal, or `NONE`. An obstacle may get a USE instead."""
    cell, cells = header.avatar_cell, goals.field.cells
    if not board.cells or cell < 0:
        return NONE
    best, nearest, cell_cost, can_use = NONE, cells[cell].distance + 1.0, 0, False
    for index in range(header.action_count):
        action = int(header.actions[index])
        can_use |= action == USE
        beside = neighbour(board, cell, action - 1) if is_move(action) else -1
        if beside >= 0 and cells[beside].on_entry <= cells[cell].distance:
            on_entry = cells[beside].on_entry + next_float(search.generator)
            if on_entry < nearest:
                best, nearest, cell_cost = action, on_entry, cells[beside].cell_cost
    if can_use and cell_cost >= _OBSTACLE_COST and next_float(search.generator) < 0.5:
        return USE
    return best
