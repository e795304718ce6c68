"""Bandit mutation: one bandit picks the gene, and that gene's bandit picks its new action.

Both use UCB1. A position's value is the largest gain in scaled fitness that mutating it has
brought, and an action's is the mean gain.
"""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header, header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.rhea.evaluation import evaluate
from fml_search.compiled.rhea.layout import Arm, Evolution, Plan
from fml_search.compiled.rhea.plans import copy_plan, scaled, ucb1
from fml_search.compiled.search import Model, Search, action_count, legal_action


@kernel
def clear_bandits(evolution: Evolution, start: int) -> None:
    """Blank the arms of the positions from `start` on."""
    for position in range(start, evolution.length):
        arm: Arm = evolution.position_arms[position]
        arm.pulls = arm.gain = 0.0
        for action in range(len(evolution.first_actions)):
            arm = evolution.action_arms[position, action]
            arm.pulls = arm.gain = 0.0


@kernel
def pick_position(search: Search, evolution: Evolution) -> int:
    pulls = 0.0
    for position in range(evolution.length):
        pulls += evolution.position_arms[position].pulls
    best, best_rank = 0, (-math.inf, 0.0)
    for position in range(evolution.length):
        arm: Arm = evolution.position_arms[position]
        rank = ucb1(arm.gain, arm.pulls, pulls), next_float(search.generator)
        if rank > best_rank:
            best, best_rank = position, rank
    return best


@kernel
def pick_action(
    search: Search, evolution: Evolution, root: Header, position: int, current: int
) -> int:
    """Return another action than the present one, if there is another."""
    pulls = evolution.position_arms[position].pulls
    best, best_rank = current, (-math.inf, 0.0)
    for index in range(action_count(root)):
        action = legal_action(root, index)
        arm: Arm = evolution.action_arms[position, action]
        rank = ucb1(arm.gain, arm.pulls, pulls), next_float(search.generator)
        if action != current and rank > best_rank:
            best, best_rank = action, rank
    return best


@kernel
def mutate_by_bandits(
    model: Model, evolution: Evolution, root: Bytes, work: Bytes, plan: Plan
) -> bool:
    """Try a mutation of an evaluated plan, and keep it unless it is worse. False out of budget."""
    search = model.search
    trial: Plan = evolution.plans[2 * evolution.population]
    copy_plan(plan, trial, evolution.length)
    position = pick_position(search, evolution)
    action = pick_action(search, evolution, header_of(root), position, int(plan.genes[position]))
    trial.genes[position] = action
    if not evaluate(model, evolution, root, work, trial):
        return False
    gain = scaled(search, trial) - scaled(search, plan)
    arm: Arm = evolution.position_arms[position]
    arm.gain = max(arm.gain, gain) if arm.pulls else gain
    arm.pulls += 1
    arm = evolution.action_arms[position, action]
    arm.pulls += 1
    arm.gain += (gain - arm.gain) / arm.pulls
    if trial.fitness >= plan.fitness:
        copy_plan(trial, plan, evolution.length)
    return True
