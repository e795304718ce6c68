"""Goal seeking: every step of a simulation earns a reward, part of it for nearing a goal."""

import math
from typing import Annotated

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import WIN, Header
from fml_engine.contract.compiled.jit import f64, i64, kernel
from fml_search.compiled.mcts.board import Board, neighbour
from fml_search.compiled.mcts.field import Field, survey
from fml_search.compiled.mcts.lore import Lore, learn_contacts, learn_harmless, re_equip
from fml_search.compiled.mcts.snapshot import Snapshot, has_gained, take_snapshot
from fml_search.compiled.mcts.vocabulary import USE, is_move, is_standing
from fml_search.compiled.search import NONE, WIN_VALUE, Search

# Rewards are in units of the smallest change of score.
_PROGRESS = 0.1  # for a step towards the goal
_HEALTH = 3.0  # for multiplying health by e
_FATIGUE = 0.5  # steps by which a goal recedes for each move that comes no nearer
_OBSTACLE_TOLL = 3


class Goals:
    unit: f64  # the smallest change of score seen
    root: Annotated[Snapshot, Snapshot]
    standing: i64  # bits of the types that stay where they are
    lore: Annotated[Lore, Lore]
    field: Annotated[Field, Field]


@kernel
def set_goals(goals: Goals, board: Board, facts: Facts, header: Header) -> None:
    """Call at the start of a move, with the root laid out."""
    lore, field, last = goals.lore, goals.field, goals.root
    if lore.move and last.cell < board.cells:
        _tire(goals, facts, header)
        if facts.avatar.type != last.avatar.type or has_gained(last, facts):
            re_equip(lore, facts.type_count)
    lore.move += 1
    lore.records[facts.avatar.type].was_avatar = True
    field.fatigue[header.avatar_cell] += 1
    take_snapshot(last, facts, header)
    goals.standing = 0
    for place in range(board.bit_count):
        stype = board.types[place]
        goals.standing |= int(is_standing(facts.categories[stype])) << place
        if board.grid[header.avatar_cell] >> place & 1:
            lore.records[stype].met_at = lore.move
    survey(field, lore, board, facts)
    for cell in range(board.cells):
        board.ground[cell] = board.grid[cell] & goals.standing


@kernel
def _tire(goals: Goals, facts: Facts, header: Header) -> None:
    """A goal that the last real move came no nearer to loses some of its pull."""
    was, now = goals.field.spots[goals.root.cell], goals.field.spots[header.avatar_cell]
    for stype in range(facts.type_count):
        goals.lore.records[stype].fatigue *= 0.995
    if header.score > goals.root.score or has_gained(goals.root, facts):
        if was.goal_type != NONE:
            goals.lore.records[was.goal_type].fatigue = 0.0
    elif now.distance >= was.distance:
        goals.field.fatigue[was.goal_cell] += _FATIGUE
        if was.goal_type != NONE:
            goals.lore.records[was.goal_type].fatigue += _FATIGUE


@kernel
def earn(goals: Goals, board: Board, before: Snapshot, facts: Facts, header: Header) -> float:
    """Learn from a step, and return its reward. A loss is charged elsewhere."""
    gain = header.score - before.score
    if gain:
        goals.unit = min(goals.unit, abs(gain)) if goals.unit else abs(gain)
        gain /= goals.unit
    if header.avatar_cell >= 0:
        gain += has_gained(before, facts)
        gain += (
            not goals.lore.records[facts.avatar.type].was_avatar
            and facts.avatar.type != before.avatar.type
        )
        if facts.health != before.health:
            gain += _HEALTH * math.log((1 + max(0, facts.health)) / (1 + max(0, before.health)))
    if board.cells and before.cell >= 0:
        if facts.contact_count:
            learn_contacts(goals.lore, board, before, facts, header, gain)
        if header.avatar_cell >= 0 and header.avatar_cell != before.cell:
            _tread(goals, board, facts, header.avatar_cell)
            gain += _progress(goals, header.avatar_cell) - _progress(goals, before.cell)
    return gain + WIN_VALUE * (header.outcome == WIN)


@kernel
def _tread(goals: Goals, board: Board, facts: Facts, cell: int) -> None:
    """Sharing a cell with a sprite, to no effect, also satisfies curiosity."""
    place = 0
    while board.ground[cell] >> place:
        stype = board.types[place]
        if board.ground[cell] >> place & 1 and facts.counts[stype] == goals.root.counts[stype]:
            met = False
            for i in range(facts.contact_count):
                met |= facts.contacts[i].type == stype
            if not met:
                learn_harmless(goals.lore, stype)
        place += 1


@kernel
def _progress(goals: Goals, cell: int) -> float:
    """Levels off, so that crossing a costly cell is no prize."""
    spots = goals.field.spots
    steps = spots[max(0, goals.root.cell)].distance - spots[cell].distance
    return _PROGRESS * steps / (1 + abs(steps) / 20)


@kernel
def downhill(search: Search, goals: Goals, board: Board, header: Header) -> int:
    """Return a legal move towards the goal, or `NONE`. An obstacle may get a USE instead."""
    cell, spots = header.avatar_cell, goals.field.spots
    if not board.cells or cell < 0:
        return NONE
    best, nearest, toll, armed = NONE, spots[cell].distance + 1.0, 0, False
    for index in range(header.action_count):
        action = int(header.actions[index])
        armed |= action == USE
        beside = neighbour(board, cell, action - 1) if is_move(action) else -1
        if beside >= 0 and spots[beside].onward <= spots[cell].distance:
            onward = spots[beside].onward + next_float(search.generator)
            if onward < nearest:
                best, nearest, toll = action, onward, spots[beside].toll
    if armed and toll >= _OBSTACLE_TOLL and next_float(search.generator) < 0.5:
        return USE
    return best
