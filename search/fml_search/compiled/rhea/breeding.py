"""Selection, crossover and survival."""

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.rhea.layout import Evolution, Plan
from fml_search.compiled.rhea.plans import beats, copy_plan
from fml_search.compiled.search import Search


@kernel
def _tournament(search: Search, evolution: Evolution) -> int:
    """Draw two different plans, and return the fitter."""
    size = evolution.population
    one = next_int(search.generator, size)
    other = (one + 1 + next_int(search.generator, size - 1)) % size
    return one if beats(evolution.plans[one], evolution.plans[other]) else other


@kernel
def crossover(search: Search, evolution: Evolution, child: Plan) -> None:
    """Take each gene from either parent. In a population of two, those are the parents."""
    mother, father = 0, 1
    if evolution.population > 2:
        mother, father = _tournament(search, evolution), _tournament(search, evolution)
    for position in range(evolution.length):
        parent = mother if next_int(search.generator, 2) else father
        child.genes[position] = evolution.plans[parent].genes[position]


@kernel
def replace_worst(evolution: Evolution, child: Plan) -> None:
    """Let a child of an unfinished generation replace the worst plan, if it is fitter."""
    plans, worst = evolution.plans, 0
    for index in range(1, evolution.population):
        if beats(plans[worst], plans[index]):
            worst = index
    if beats(child, plans[worst]):
        copy_plan(child, plans[worst], evolution.length)


@kernel
def promote_best(evolution: Evolution) -> None:
    """Swap the best plan to the front, where it survives and is the first to be evaluated again."""
    plans, best = evolution.plans, 0
    for index in range(1, evolution.population):
        if beats(plans[index], plans[best]):
            best = index
    spare: Plan = plans[2 * evolution.population]
    copy_plan(plans[best], spare, evolution.length)
    copy_plan(plans[0], plans[best], evolution.length)
    copy_plan(spare, plans[0], evolution.length)
