"""The knowledge base of knowledge-based evaluation: each type's weight, and whether it blocks.

A weight starts at a prior for the type's category. Each simulated contact moves it towards the mean
reward of the type's contacts (Soemers et al., 2016):

    weight += learning_rate * (mean reward - weight)
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.header import LOSS, Header
from fml_engine.contract.compiled.jit import f64, flag, i64, kernel
from fml_search.compiled.mcts.board import Board, cells_apart
from fml_search.compiled.mcts.constants import AVATAR, FROM_AVATAR, NPC, STATIC, is_standing
from fml_search.compiled.mcts.snapshot import Snapshot, has_gained, was_stopped

_INITIAL_WEIGHTS = (0.0, 1.0, 1.0, 0.1, 0.1, 0.0, 0.25)  # by category


class TypeKnowledge:
    category: i64
    weight: f64
    learning_rate: f64  # falls from 0.8 to 0.1
    observations: f64  # contacts, and shared cells without effect
    rewards: f64  # summed over the observations
    blocked: f64  # contacts that stopped the avatar
    fatal: f64  # contacts that lost the game
    removing: f64  # contacts that removed a sprite of the type
    collisions: f64  # all contacts
    total_distance: f64  # cells from the avatar, summed over the contacts
    blocker: flag  # paths do not cross it


class Knowledge:
    scale: f64  # the largest reward so far, and at least 1
    type_count: i64
    by_type: Annotated[list[TypeKnowledge], TypeKnowledge, MAX_TYPES]  # [type]
    root_counts: Annotated[list[int], "i4", MAX_TYPES]  # [type], sprites at the root


@kernel
def is_friendly(stats: TypeKnowledge) -> bool:
    """Is it the avatar, or something that the avatar makes?"""
    return stats.category == AVATAR or stats.category == FROM_AVATAR


@kernel
def refresh_knowledge(knowledge: Knowledge, board: Board, facts: Facts) -> None:
    """Add new types and raise each weight a little. The root's sprites must be placed."""
    knowledge.scale, standing = max(knowledge.scale, 1.0), 0
    for stype in range(facts.type_count):
        stats = knowledge.by_type[stype]
        if stype >= knowledge.type_count:
            stats.category, stats.learning_rate = facts.categories[stype], 0.8
            stats.weight = knowledge.scale * _INITIAL_WEIGHTS[stats.category]
        stats.weight += 1e-4
        knowledge.root_counts[stype] = facts.counts[stype]
        standing |= board.bits[stype] * is_standing(stats.category)
    knowledge.type_count = max(knowledge.type_count, facts.type_count)
    for cell in range(board.cells):
        board.ground[cell] = board.grid[cell] & standing


@kernel
def learn_step(
    knowledge: Knowledge, board: Board, before: Snapshot, facts: Facts, header: Header
) -> None:
    """Update the types that a step touched, and those whose cell it shared to no effect."""
    met = 0
    if facts.contact_count and before.cell >= 0:
        reward = _reward(knowledge, before, facts, header)
        stopped = was_stopped(before, facts, header)
        for i in range(facts.contact_count):
            stype = facts.contacts[i].type
            stats = knowledge.by_type[stype]
            across, down = cells_apart(board, before.cell, facts.contacts[i].cell)
            blocked = stopped and across + down <= 1
            stats.collisions += 1
            stats.total_distance += across + down
            stats.blocked += blocked
            stats.fatal += header.outcome == LOSS
            stats.removing += not blocked and facts.counts[stype] < before.counts[stype]
            _update_weight(stats, reward)
            met |= board.bits[stype]
    unmet = board.ground[header.avatar_cell] & ~met if header.avatar_cell >= 0 else 0
    bit = 0
    while unmet >> bit:
        stype = board.types[bit]
        if unmet >> bit & 1 and facts.counts[stype] == knowledge.root_counts[stype]:
            _update_weight(knowledge.by_type[stype], 0.0)
        bit += 1


@kernel
def _reward(knowledge: Knowledge, before: Snapshot, facts: Facts, header: Header) -> float:
    """Return the step's reward. A new largest one rescales the priors of untouched types."""
    reward = header.score - before.score + header.outcome + 0.1 * has_gained(before, facts)
    if abs(reward) > knowledge.scale:
        knowledge.scale = abs(reward)
        for stype in range(knowledge.type_count):
            stats = knowledge.by_type[stype]
            if not stats.observations:
                stats.weight = knowledge.scale * _INITIAL_WEIGHTS[stats.category]
    return reward


@kernel
def _update_weight(stats: TypeKnowledge, reward: float) -> None:
    stats.observations += 1
    stats.rewards += reward
    seen = stats.observations
    stats.weight += stats.learning_rate * (stats.rewards / seen - stats.weight)
    stats.learning_rate = max(0.1, 0.75 * stats.learning_rate)
    deadly = stats.category == STATIC and stats.fatal > 0.95 * seen
    stats.blocker = seen >= 10 and stats.removing <= 0.1 * seen
    stats.blocker &= stats.blocked > 0.25 * seen or deadly


@kernel
def attraction(stats: TypeKnowledge) -> float:
    """Return the weight of nearing a type. Of the bad types, only NPCs repel."""
    is_bad_but_no_npc = stats.weight < 0 and stats.category != NPC
    if is_friendly(stats) or abs(stats.weight) < 1e-4 or is_bad_but_no_npc:
        return 0.0
    return stats.weight


@kernel
def is_shot_at(stats: TypeKnowledge) -> bool:
    """Do contacts with it happen far from the avatar, and so through shots?"""
    return stats.total_distance >= 3 * (stats.collisions + 1)
