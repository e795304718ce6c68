"""What the simulations have shown about each type of sprite: its worth, and whether it blocks."""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.header import LOSS, Header
from fml_engine.contract.compiled.jit import f64, flag, i64, kernel
from fml_search.compiled.mcts.board import Board, cells_apart
from fml_search.compiled.mcts.snapshot import Snapshot, has_gained, was_stopped
from fml_search.compiled.mcts.vocabulary import AVATAR, FROM_AVATAR, NPC, STATIC, is_standing

_FIRST_WEIGHTS = (0.0, 1.0, 1.0, 0.1, 0.1, 0.0, 0.25)  # by category


class Kind:
    category: i64
    weight: f64
    rate: f64
    observations: f64
    rewards: f64  # summed over the observations, as are the next four
    blocked: f64
    fatal: f64
    removing: f64
    collisions: f64
    reach: f64  # distance from the avatar, summed over the collisions
    blocker: flag


class Knowledge:
    scale: f64  # the largest reward so far, and at least 1
    type_count: i64
    kinds: Annotated[list[Kind], Kind, MAX_TYPES]
    root_counts: Annotated[list[int], "i4", MAX_TYPES]


@kernel
def is_own(kind: Kind) -> bool:
    return kind.category == AVATAR or kind.category == FROM_AVATAR


@kernel
def age_knowledge(knowledge: Knowledge, board: Board, facts: Facts) -> None:
    """Call at the start of a move, with the root laid out."""
    knowledge.scale, standing = max(knowledge.scale, 1.0), 0
    for stype in range(facts.type_count):
        kind = knowledge.kinds[stype]
        if stype >= knowledge.type_count:
            kind.category, kind.rate = facts.categories[stype], 0.8
            kind.weight = knowledge.scale * _FIRST_WEIGHTS[kind.category]
        kind.weight += 1e-4
        knowledge.root_counts[stype] = facts.counts[stype]
        standing |= board.bits[stype] * is_standing(kind.category)
    knowledge.type_count = max(knowledge.type_count, facts.type_count)
    for cell in range(board.cells):
        board.ground[cell] = board.grid[cell] & standing


@kernel
def learn_step(
    knowledge: Knowledge, board: Board, before: Snapshot, facts: Facts, header: Header
) -> None:
    met = 0
    if facts.contact_count and before.cell >= 0:
        reward, stopped = (
            _reward(knowledge, before, facts, header),
            was_stopped(before, facts, header),
        )
        for i in range(facts.contact_count):
            stype = facts.contacts[i].type
            kind = knowledge.kinds[stype]
            across, down = cells_apart(board, before.cell, facts.contacts[i].cell)
            blocked = stopped and across + down <= 1
            kind.collisions += 1
            kind.reach += across + down
            kind.blocked += blocked
            kind.fatal += header.outcome == LOSS
            kind.removing += not blocked and facts.counts[stype] < before.counts[stype]
            observe(kind, reward)
            met |= board.bits[stype]
    unmet = board.ground[header.avatar_cell] & ~met if header.avatar_cell >= 0 else 0
    place = 0
    while unmet >> place:
        stype = board.types[place]
        if unmet >> place & 1 and facts.counts[stype] == knowledge.root_counts[stype]:
            observe(knowledge.kinds[stype], 0.0)
        place += 1


@kernel
def _reward(knowledge: Knowledge, before: Snapshot, facts: Facts, header: Header) -> float:
    reward = header.score - before.score + header.outcome + 0.1 * has_gained(before, facts)
    if abs(reward) > knowledge.scale:
        knowledge.scale = abs(reward)
        for stype in range(knowledge.type_count):
            kind = knowledge.kinds[stype]
            if not kind.observations:
                kind.weight = knowledge.scale * _FIRST_WEIGHTS[kind.category]
    return reward


@kernel
def observe(kind: Kind, reward: float) -> None:
    kind.observations += 1
    kind.rewards += reward
    seen = kind.observations
    kind.weight += kind.rate * (kind.rewards / seen - kind.weight)
    kind.rate = max(0.1, 0.75 * kind.rate)
    deadly = kind.category == STATIC and kind.fatal > 0.95 * seen
    kind.blocker = seen >= 10 and kind.removing <= 0.1 * seen
    kind.blocker &= kind.blocked > 0.25 * seen or deadly


@kernel
def pull_of(kind: Kind) -> float:
    """The weight of the distance to a type: only an NPC is kept away from."""
    if is_own(kind) or abs(kind.weight) < 1e-4 or (kind.weight < 0 and kind.category != NPC):
        return 0.0
    return kind.weight


@kernel
def is_shot_at(kind: Kind) -> bool:
    return kind.reach >= 3 * (kind.collisions + 1)
