"""Comparing, copying and valuing plans."""

import math

from fml_engine.contract.compiled.header import LOSS, WIN, Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.rhea.layout import Plan
from fml_search.compiled.search import Search, base_value, normalise, widen

SCALED_WIN, SCALED_LOSS = 2.0, -1.0


@kernel
def beats(plan: Plan, other: Plan) -> bool:
    return plan.fitness > other.fitness or (
        plan.fitness == other.fitness and plan.luck > other.luck
    )


@kernel
def copy_plan(source: Plan, target: Plan, length: int) -> None:
    target.fitness, target.luck, target.played = source.fitness, source.luck, source.played
    target.undecided, target.score, target.decided = source.undecided, source.score, source.decided
    for position in range(length):
        target.genes[position] = source.genes[position]


@kernel
def add_ending(search: Search, plan: Plan, header: Header, share: float) -> None:
    """Count a state that the plan led to. The episode's bounds are those of the score alone."""
    widen(search, header.score)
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
    """The fitness for bandits and the tree: scores lie in [0, 1], by the bounds of the moment."""
    if plan.undecided == 0:
        return plan.decided
    return plan.decided + plan.undecided * normalise(search, plan.score / plan.undecided)


@kernel
def upper_bound(value: float, uses: float, all_uses: float) -> float:
    """UCB1. An unused option comes before any other."""
    if uses == 0:
        return math.inf
    return value + math.sqrt(2 * math.log(max(1.0, all_uses)) / uses)
