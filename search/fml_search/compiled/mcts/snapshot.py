"""The facts of the state before a step, to tell what the step did."""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Avatar, Facts
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import f64, i64, kernel
from fml_search.compiled.mcts.constants import is_move


class Snapshot:
    score: f64
    health: i64
    cell: i64  # of the avatar
    avatar: Annotated[Avatar, Avatar]
    counts: Annotated[list[int], "i4", MAX_TYPES]  # [type], sprites
    held: Annotated[list[int], "i4", MAX_TYPES]  # [type], the avatar's resources


@kernel
def take_snapshot(before: Snapshot, facts: Facts, header: Header) -> None:
    before.score, before.health, before.cell = header.score, facts.health, header.avatar_cell
    was, avatar = before.avatar, facts.avatar
    was.type, was.x, was.y, was.heading = avatar.type, avatar.x, avatar.y, avatar.heading
    for stype in range(facts.type_count):
        before.counts[stype], before.held[stype] = facts.counts[stype], facts.resources[stype]


@kernel
def was_stopped(before: Snapshot, facts: Facts, header: Header) -> bool:
    """Was the last action a move that changed neither the avatar's position nor heading?"""
    was, avatar = before.avatar, facts.avatar
    still = was.x == avatar.x and was.y == avatar.y and was.heading == avatar.heading
    return still and is_move(header.last_action) and not header.done


@kernel
def has_gained(before: Snapshot, facts: Facts) -> bool:
    """Does the avatar hold more of some resource than before?"""
    gained = False
    for stype in range(facts.type_count):
        gained |= facts.resources[stype] > before.held[stype]
    return gained
