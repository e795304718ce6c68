"""Rollouts: value a plan by random play beyond its end."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.rhea.layout import Evolution, Plan
from fml_search.compiled.rhea.plans import add_final_state
from fml_search.compiled.search import Model, advance, fork, may_iterate, random_action


@kernel
def rollout_length(length: int) -> int:
    return max(1, length // 2)


@kernel
def roll_out(model: Model, evolution: Evolution, plan: Plan, end: Bytes) -> bool:
    """Add the mean of the rollouts from `end` to the plan. False if the budget cut them short."""
    header, complete = header_of(evolution.spare), True
    for index in range(evolution.rollouts):
        fork(model, end, evolution.spare)
        steps = rollout_length(evolution.length)
        while steps and not header.done and complete:
            complete = may_iterate(model.search)
            if complete:
                advance(model, evolution.spare, random_action(model.search, header))
                steps -= 1
        shares = 1 if complete else evolution.rollouts - index  # the last stands for those left out
        add_final_state(model.search, plan, header, shares / evolution.rollouts)
        if not complete:
            break
    return complete
