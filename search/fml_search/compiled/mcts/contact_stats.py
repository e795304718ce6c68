"""What recent simulated contacts with each type did, and the costs that goal seeking derives.

Costs are in steps. A type's cell cost is for crossing it, and its goal cost ranks it as a goal.
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.header import LOSS, WIN, Header
from fml_engine.contract.compiled.jit import f64, flag, i64, kernel
from fml_search.compiled.mcts import constants
from fml_search.compiled.mcts.board import Board, cells_apart
from fml_search.compiled.mcts.constants import is_move, is_standing
from fml_search.compiled.mcts.snapshot import Snapshot, was_stopped

NO_GOAL = 10**6  # as a goal cost


class MovingMean:
    """The mean of the first 30 values, and an exponential average after that."""

    value: f64
    weight: f64


class TypeStats:
    gain: Annotated[MovingMean, MovingMean]  # reward of contacts that the avatar survived
    won: Annotated[MovingMean, MovingMean]  # shares of contacts, as are the next two
    fatal: Annotated[MovingMean, MovingMean]
    blocked: Annotated[MovingMean, MovingMean]
    removable: flag  # a contact has removed one
    met_at: i64  # the move of the last contact; 0 for never
    penalty: f64  # steps added to the goal cost, for pursuing it in vain
    was_avatar: flag


class ContactStats:
    move: i64
    equipped_at: i64  # the move in which the real avatar last changed type or gained something
    by_type: Annotated[list[TypeStats], TypeStats, MAX_TYPES]  # [type]


@kernel
def _add(moving: MovingMean, value: float) -> None:
    moving.weight = min(moving.weight + 1, 30.0)
    moving.value += (value - moving.value) / moving.weight


@kernel
def discount_stats(stats: ContactStats, type_count: int) -> None:
    """Let new contacts outweigh the old: with a key or a new shape, effects may differ."""
    stats.equipped_at = stats.move
    for stype in range(type_count):
        record = stats.by_type[stype]
        for moving in (record.gain, record.won, record.fatal, record.blocked):
            moving.weight = min(moving.weight, 2.0)


@kernel
def learn_contacts(
    stats: ContactStats, board: Board, before: Snapshot, facts: Facts, header: Header, gain: float
) -> None:
    """Record a step's contacts. Its gain goes to the types removed, or to all if none was."""
    removed_any, stopped = False, was_stopped(before, facts, header)
    for i in range(facts.contact_count):
        removed_any |= facts.counts[facts.contacts[i].type] < before.counts[facts.contacts[i].type]
    for i in range(facts.contact_count):
        stype = facts.contacts[i].type
        record, removed = stats.by_type[stype], facts.counts[stype] < before.counts[stype]
        record.met_at = stats.move
        record.removable |= removed and not header.done
        across, down = cells_apart(board, before.cell, facts.contacts[i].cell)
        by_avatar = header.outcome == LOSS or not removed or is_move(header.last_action)
        if across + down <= 1 and by_avatar:
            _add(record.fatal, 1.0 * (header.outcome == LOSS))
            if is_move(header.last_action) and not header.done:
                _add(record.blocked, 1.0 * (stopped and not removed))
        if header.outcome != LOSS:
            credited = removed or not removed_any
            _add(record.gain, gain * credited)
            _add(record.won, 1.0 * (credited and header.outcome == WIN))


@kernel
def learn_harmless(stats: ContactStats, stype: int) -> None:
    """Record that the avatar has shared a cell with the type, to no effect."""
    record = stats.by_type[stype]
    record.met_at = stats.move
    _add(record.fatal, 0.0)
    _add(record.blocked, 0.0)


@kernel
def cell_cost_of(record: TypeStats, category: int) -> int:
    """Return the extra cost of crossing the type: up to 4, and 200 more for a lasting wall."""
    impassable = max(record.blocked.value, record.fatal.value * is_standing(category))
    cell_cost = 4 * max(record.blocked.value, record.fatal.value, min(1.0, -record.gain.value))
    return int(cell_cost + (0 if record.removable else 200 * impassable**16))


@kernel
def goal_cost_of(stats: ContactStats, stype: int, category: int) -> int:
    """Return the steps that are added to the distance of a goal of this type.

    Winning types come first, then scoring ones, untouched ones, those not touched since the avatar
    changed, and those not touched for long.
    """
    record = stats.by_type[stype]
    if category == constants.AVATAR or category == constants.FROM_AVATAR:
        return NO_GOAL
    if record.won.value > 0.1:
        goal_cost = 0.0
    elif record.gain.value > 0.1:
        goal_cost = 50 + 10 / (1 + record.gain.value)
    elif not record.met_at:
        goal_cost = 50 if category == constants.PORTAL or category == constants.RESOURCE else 60
    elif record.met_at < stats.equipped_at:
        goal_cost = 80
    elif stats.move - record.met_at > 100 and record.fatal.value < 0.5:
        goal_cost = 110
    else:
        return NO_GOAL
    return int(goal_cost + record.penalty)
