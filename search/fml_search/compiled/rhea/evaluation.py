"""Play a plan in the model to find its fitness."""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.rhea.layout import Evolution, FirstAction, Plan
from fml_search.compiled.rhea.plans import add_final_state
from fml_search.compiled.rhea.rollouts import roll_out, rollout_length
from fml_search.compiled.rhea.statistical_tree import record_in_tree
from fml_search.compiled.search import Model, advance, calls_left, fork, may_iterate


@kernel
def evaluate(model: Model, evolution: Evolution, root: Bytes, work: Bytes, plan: Plan) -> bool:
    """Return False, with a fitness of -inf, if the budget does not last.

    An evaluation that may not fit in the calls is not begun, and one that the clock cuts short is
    dropped. Only a move's first counts however far it gets, so that there is a plan to play.
    """
    search, header = model.search, header_of(work)
    is_first = search.calls == 0
    cost = evolution.length + evolution.rollouts * rollout_length(evolution.length)
    plan.fitness = -math.inf
    if not is_first and (calls_left(search) < cost or not may_iterate(search)):
        return False
    fork(model, root, work)
    plan.fitness = plan.undecided = plan.score = plan.decided = 0.0
    plan.played = 0
    while plan.played < evolution.length and not header.done and may_iterate(search):
        advance(model, work, int(plan.genes[plan.played]))
        plan.played += 1
    complete = header.done or plan.played == evolution.length
    if complete and evolution.rollouts and not header.done:
        complete = roll_out(model, evolution, plan, work)
    else:
        add_final_state(search, plan, header, 1.0)
    if not (complete or is_first):
        plan.fitness = -math.inf
        return False
    plan.tie_break = next_float(search.generator)
    first: FirstAction = evolution.first_actions[plan.genes[0]]
    first.best = max(first.best, plan.fitness) if first.evaluations else plan.fitness
    first.evaluations += 1
    if evolution.statistical_tree:
        record_in_tree(search, evolution, plan)
    return True
