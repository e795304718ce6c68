"""Comparing, copying and valuing plans."""

import math

from fml_engine.contract.compiled.header import LOSS, WIN, Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.rhea.layout import Plan
from fml_search.compiled.search import Search, base_value, normalise, update_bounds

SCALED_WIN, SCALED_LOSS = 2.0, -1.0


@kernel
def beats(plan: Plan, other: Plan) -> bool:
    is_tied = plan.fitness == other.fitness
    return plan.tie_break > other.tie_break if is_tied else plan.fitness > other.fitness


@kernel
def copy_plan(source: Plan, target: Plan, length: int) -> None:
    target.fitness, target.tie_break = source.fitness, source.tie_break
    target.played = source.played
    target.undecided, target.score, target.decided = source.undecided, source.score, source.decided
    for position in range(length):
        target.genes[position] = source.genes[position]


@kernel
def add_final_state(search: Search, plan: Plan, header: Header, share: float) -> None:
    """Add a state that the plan led to, with the weight `share`. Only scores widen the bounds."""
    update_bounds(search, header.score)
    plan.fitness += share * base_value(header)
    if header.outcome == WIN:
        plan.decided += share * SCALED_WIN
    elif header.outcome == LOSS:
        plan.decided += share * SCALED_LOSS
    else:
        plan.undecided += share
        plan.score += share * header.score


@kernel
def scaled(search: Search, plan: Plan) -> float:
    """Return the fitness for bandits and the tree: -1 lost, 2 won, and scores scaled to [0, 1]."""
    if plan.undecided == 0:
        return plan.decided
    return plan.decided + plan.undecided * normalise(search, plan.score / plan.undecided)


@kernel
def ucb1(value: float, uses: float, all_uses: float) -> float:
    """Return value + sqrt(2 * ln(all_uses) / uses), or infinity for an unused option."""
    if uses == 0:
        return math.inf
    return value + math.sqrt(2 * math.log(max(1.0, all_uses)) / uses)
