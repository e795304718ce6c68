"""One move of RHEA: evolve plans of fixed length, and play the first action of the best.

A plan's fitness is the `base_value` of the state that it reaches. Each generation keeps the best
plan, and breeds the others by tournaments, uniform crossover and the mutation of one gene.
"""

from numba import types

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.rhea.bandit_mutation import clear_bandits, mutate_by_bandits
from fml_search.compiled.rhea.breeding import crossover, promote_best, replace_worst
from fml_search.compiled.rhea.evaluation import evaluate
from fml_search.compiled.rhea.layout import EVOLUTION, Evolution, Plan
from fml_search.compiled.rhea.plans import copy_plan
from fml_search.compiled.rhea.shift_buffer import shift
from fml_search.compiled.rhea.statistical_tree import choose_from_tree
from fml_search.compiled.search import SEARCH, Model, Search, random_action, signature


@kernel
def _mutate(model: Model, evolution: Evolution, root: Bytes, work: Bytes, plan: Plan) -> bool:
    """Give a random gene a random action, and evaluate. False out of budget."""
    position = next_int(model.search.generator, evolution.length)
    plan.genes[position] = random_action(model.search, header_of(root))
    return evaluate(model, evolution, root, work, plan)


@kernel
def _climb(model: Model, evolution: Evolution, root: Bytes, work: Bytes) -> bool:
    """Run a generation of a population of one: hill climbing. False out of budget."""
    plan, child = evolution.plans[0], evolution.plans[1]
    if evolution.bandit_mutation:
        return mutate_by_bandits(model, evolution, root, work, plan)
    copy_plan(plan, child, evolution.length)
    in_budget = _mutate(model, evolution, root, work, child)
    if child.fitness > plan.fitness:
        copy_plan(child, plan, evolution.length)
    return in_budget


@kernel
def _breed(model: Model, evolution: Evolution, root: Bytes, work: Bytes) -> bool:
    """Replace all but the best plan by children. False out of budget."""
    size, plans = evolution.population, evolution.plans
    for index in range(1, size):
        child: Plan = plans[size + index]
        crossover(model.search, evolution, child)
        if evolution.bandit_mutation:
            in_budget = evaluate(model, evolution, root, work, child)
            in_budget = in_budget and mutate_by_bandits(model, evolution, root, work, child)
        else:
            in_budget = _mutate(model, evolution, root, work, child)
        if not in_budget:
            for born in range(1, index + 1):
                replace_worst(evolution, plans[size + born])
            return False
    for index in range(1, size):
        copy_plan(plans[size + index], plans[index], evolution.length)
    return True


@entry(signature(BYTES, EVOLUTION, types.boolean))
def evolve(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    work: Bytes,
    evolution: Evolution,
    shifting: bool,
) -> int:
    """Return the action to play, and leave the best plan first in the population."""
    search: Search = search_bytes.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, search_bytes, search)
    header, plans = header_of(root), evolution.plans
    for action in range(len(evolution.first_actions)):
        evolution.first_actions[action].evaluations = 0
    if shifting:
        shift(search, evolution, header)
    else:
        clear_bandits(evolution, 0)
        for index in range(evolution.population):
            for position in range(evolution.length):
                plans[index].genes[position] = random_action(search, header)
    in_budget = True
    for index in range(evolution.population):
        in_budget = evaluate(model, evolution, root, work, plans[index])
    promote_best(evolution)
    while in_budget:
        if evolution.population == 1:
            in_budget = _climb(model, evolution, root, work)
        else:
            in_budget = _breed(model, evolution, root, work)
            promote_best(evolution)
    if evolution.statistical_tree:
        return choose_from_tree(search, evolution, header)
    return int(plans[0].genes[0])
