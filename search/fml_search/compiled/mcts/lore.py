"""What recent contacts with each type have done, and so how much the avatar wants the next one."""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.header import LOSS, WIN, Header
from fml_engine.contract.compiled.jit import f64, flag, i64, kernel
from fml_search.compiled.mcts.board import Board, cells_apart
from fml_search.compiled.mcts.snapshot import Snapshot, was_stopped
from fml_search.compiled.mcts.vocabulary import (
    AVATAR,
    FROM_AVATAR,
    PORTAL,
    RESOURCE,
    is_move,
    is_standing,
)

NEVER = 10**6


class Recent:
    """A mean that forgets."""

    value: f64
    weight: f64


class Record:
    gain: Annotated[Recent, Recent]  # by the contacts that the avatar survived
    won: Annotated[Recent, Recent]
    fatal: Annotated[Recent, Recent]
    blocked: Annotated[Recent, Recent]
    removable: flag
    met_at: i64  # the move; 0 for never
    fatigue: f64  # from going for it in vain
    was_avatar: flag


class Lore:
    move: i64
    equipped_at: i64  # the move in which the real avatar last changed type or gained something
    records: Annotated[list[Record], Record, MAX_TYPES]


@kernel
def _add(recent: Recent, value: float) -> None:
    recent.weight = min(recent.weight + 1, 30.0)
    recent.value += (value - recent.value) / recent.weight


@kernel
def re_equip(lore: Lore, type_count: int) -> None:
    """With a key or a new shape, old lessons may no longer hold, so they give way sooner."""
    lore.equipped_at = lore.move
    for stype in range(type_count):
        record = lore.records[stype]
        for recent in (record.gain, record.won, record.fatal, record.blocked):
            recent.weight = min(recent.weight, 2.0)


@kernel
def learn_contacts(
    lore: Lore, board: Board, before: Snapshot, facts: Facts, header: Header, gain: float
) -> None:
    """The step's gain goes to the types that it removed, or to all if it removed none."""
    removed_any, stopped = False, was_stopped(before, facts, header)
    for i in range(facts.contact_count):
        removed_any |= facts.counts[facts.contacts[i].type] < before.counts[facts.contacts[i].type]
    for i in range(facts.contact_count):
        stype = facts.contacts[i].type
        record, removed = lore.records[stype], facts.counts[stype] < before.counts[stype]
        record.met_at = lore.move
        record.removable |= removed and not header.done
        across, down = cells_apart(board, before.cell, facts.contacts[i].cell)
        if across + down <= 1 and (
            header.outcome == LOSS or not removed or is_move(header.last_action)
        ):
            _add(record.fatal, 1.0 * (header.outcome == LOSS))
            if is_move(header.last_action) and not header.done:
                _add(record.blocked, 1.0 * (stopped and not removed))
        if header.outcome != LOSS:
            credited = removed or not removed_any
            _add(record.gain, gain * credited)
            _add(record.won, 1.0 * (credited and header.outcome == WIN))


@kernel
def learn_harmless(lore: Lore, stype: int) -> None:
    """The avatar has shared a cell with the type, to no effect."""
    record = lore.records[stype]
    record.met_at = lore.move
    _add(record.fatal, 0.0)
    _add(record.blocked, 0.0)


@kernel
def toll_of(record: Record, category: int) -> int:
    """What crossing a cell with this type costs, in steps, beyond the step itself."""
    hindrance = max(record.blocked.value, record.fatal.value * is_standing(category))
    toll = 4 * max(record.blocked.value, record.fatal.value, min(1.0, -record.gain.value))
    return int(toll + (0 if record.removable else 200 * hindrance**16))


@kernel
def handicap_of(lore: Lore, stype: int, category: int) -> int:
    """How many steps nearer than the best kind of goal a sprite must be, to be gone for first."""
    record = lore.records[stype]
    if category == AVATAR or category == FROM_AVATAR:  # noqa: SIM109
        return NEVER
    if record.won.value > 0.1:
        handicap = 0.0
    elif record.gain.value > 0.1:
        handicap = 50 + 10 / (1 + record.gain.value)
    elif not record.met_at:
        handicap = 50 if category == PORTAL or category == RESOURCE else 60  # noqa: SIM109
    elif record.met_at < lore.equipped_at:
        handicap = 80
    elif lore.move - record.met_at > 100 and record.fatal.value < 0.5:
        handicap = 110
    else:
        return NEVER
    return int(handicap + record.fatigue)
