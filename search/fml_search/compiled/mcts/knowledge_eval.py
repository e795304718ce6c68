"""Knowledge-based evaluation (Soemers et al., 2016): a small term that breaks ties in the score.

    approach = sum over types of attraction * (distance at the root - distance now)
    value = 0.5 * approach + 0.25 * resources + 0.05 * threats removed - 0.05 * blockers left
            - blocking penalty

Each of the first four terms is scaled to [0, 1] by the values seen in the episode. The paper has
only the first; the others are those of the MaastCTS2 agent.
"""

from typing import Annotated

from fml_engine.contract.compiled.facts import MAX_TYPES, Facts
from fml_engine.contract.compiled.jit import f64, flag, kernel
from fml_search.compiled.mcts.board import MAX_BITS, Board, blocked_sides, cells_apart, flood
from fml_search.compiled.mcts.constants import MOVABLE
from fml_search.compiled.mcts.knowledge_base import Knowledge, attraction, is_friendly, is_shot_at
from fml_search.compiled.search import scale


class Bounds:
    lowest: f64
    highest: f64
    begun: flag


class EvalStats:
    """The scales of the terms, and the root that states are compared with."""

    approach: Annotated[Bounds, Bounds]
    threats: Annotated[Bounds, Bounds]
    blockers: Annotated[Bounds, Bounds]
    health: Annotated[Bounds, Bounds]
    max_held: Annotated[list[int], "i4", MAX_TYPES]  # [type], resources in any state so far
    max_present: Annotated[list[int], "i4", MAX_TYPES]  # [type], sprites in any state so far
    root_held: Annotated[list[int], "i4", MAX_TYPES]  # [type], resources
    root_distances: Annotated[list[int], "i4", MAX_BITS]  # [bit], steps to the nearest


@kernel
def _normalise_in(bounds: Bounds, value: float) -> float:
    """Widen the bounds to hold the value, and return its place in them, from 0 to 1."""
    if not bounds.begun:
        bounds.lowest, bounds.highest, bounds.begun = value, value, True
    bounds.lowest, bounds.highest = min(bounds.lowest, value), max(bounds.highest, value)
    return scale(value, bounds.lowest, bounds.highest)


@kernel
def _measure_distances(knowledge: Knowledge, board: Board, facts: Facts, cell: int) -> int:
    """Fill the board's distances, and return the mask of the blockers.

    The distance to a type that is shot at is that to its row or column.
    """
    wanted = blockers = lined_up = 0
    for bit in range(board.bit_count):
        stats = knowledge.by_type[board.types[bit]]
        blockers |= int(stats.blocker) << bit
        if is_shot_at(stats):
            lined_up |= 1 << bit
        elif not is_friendly(stats):
            wanted |= 1 << bit
    flood(board, cell, wanted, blockers)
    first = facts.scenery_count * (not lined_up & board.scenery_types)
    for bit in range(board.bit_count):
        if (lined_up & board.present) >> bit & 1:
            for i in range(first, facts.sprite_count):
                if facts.sprites[i].type == board.types[bit]:
                    across, down = cells_apart(board, cell, facts.sprites[i].cell)
                    board.distances[bit] = min(board.distances[bit], across, down)
    return blockers


@kernel
def measure_root(
    seen: EvalStats, knowledge: Knowledge, board: Board, facts: Facts, cell: int
) -> None:
    """Record the root's distances and resources. Its sprites must be placed."""
    _normalise_in(seen.approach, -2.0)
    _normalise_in(seen.approach, 2.0)
    _measure_distances(knowledge, board, facts, cell)
    for bit in range(MAX_BITS):
        known = bit < board.bit_count
        seen.root_distances[bit] = board.distances[bit] if known else board.cells
    for stype in range(facts.type_count):
        seen.root_held[stype] = facts.resources[stype]


@kernel
def evaluate_state(
    seen: EvalStats, knowledge: Knowledge, board: Board, facts: Facts, cell: int
) -> float:
    """Return the value of the state whose sprites are placed, with the avatar in `cell`."""
    blockers = _measure_distances(knowledge, board, facts, cell)
    approach = 0.0
    for bit in range(board.bit_count):
        weight = attraction(knowledge.by_type[board.types[bit]])
        approach += weight * (seen.root_distances[bit] - board.distances[bit])
    threats_gone, blockers_left, opened = 0.0, 0.0, False
    for stype in range(facts.type_count):
        stats, count = knowledge.by_type[stype], facts.counts[stype]
        peak = seen.max_present[stype] = max(seen.max_present[stype], count)
        if not is_friendly(stats):
            threats_gone -= min(0.0, stats.weight) * (peak - count)
        if stats.blocker and peak:
            blockers_left += count / peak - 1
            opened |= count < knowledge.root_counts[stype]
    value = 0.5 * _normalise_in(seen.approach, approach)
    value += 0.25 * _resource_term(seen, facts, opened)
    value += 0.05 * _normalise_in(seen.threats, threats_gone)
    value -= 0.05 * _normalise_in(seen.blockers, blockers_left)
    return value - _blocking_penalty(knowledge, board, facts, cell, blockers)


@kernel
def _resource_term(seen: EvalStats, facts: Facts, opened: bool) -> float:
    """Return the mean of health and each resource, as shares of the most seen."""
    total, parts = _normalise_in(seen.health, float(facts.health)), 1
    if seen.health.lowest == seen.health.highest:
        total, parts = 0.0, 0
    for stype in range(facts.type_count):
        held = facts.resources[stype]
        held += opened and held == seen.root_held[stype] - 1  # a key was used
        peak = seen.max_held[stype] = max(seen.max_held[stype], held)
        if peak:
            total, parts = total + held / peak, parts + 1
    return total / max(1, parts)


@kernel
def _blocking_penalty(
    knowledge: Knowledge, board: Board, facts: Facts, cell: int, blockers: int
) -> float:
    """Penalise movables beside blockers, and an avatar or valued sprites that are walled in."""
    valued_scenery = False
    for bit in range(board.bit_count):
        valued = knowledge.by_type[board.types[bit]].weight > 0.5
        valued_scenery |= valued and board.scenery_types >> bit & 1 != 0
    movables, blocked, goals, walled_in = 0, 0, 1, int(blocked_sides(board, cell, blockers) == 4)
    for i in range(0 if valued_scenery else facts.scenery_count, facts.sprite_count):
        stats = knowledge.by_type[facts.sprites[i].type]
        movable = stats.category == MOVABLE
        valued = stats.weight > 0.5 and not is_friendly(stats)
        if movable or valued:
            sides = blocked_sides(board, facts.sprites[i].cell, blockers)
            movables, blocked = movables + movable, blocked + movable * sides
            goals, walled_in = goals + valued, walled_in + (valued and sides == 4)
    return float(0.1 * blocked / max(1, movables) + 0.4 * (walled_in / goals) ** 0.25)
