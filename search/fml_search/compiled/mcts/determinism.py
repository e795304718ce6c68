"""Telling a deterministic game: short random sequences must repeat exactly, with no NPC about."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.vocabulary import NPC
from fml_search.compiled.search import (
    Model,
    advance,
    branch,
    calls_left,
    look,
    may_iterate,
    random_action,
)

_TRIALS, _LENGTH, _REPEATS = 5, 5, 3


@kernel
def detect(model: Model, mind: Mind, states: States) -> None:
    """Leaves a move at least 15 calls, and goes on in the next one if need be."""
    if mind.settings.graph_search and mind.trials == _TRIALS and has_npc(model, states.root):
        mind.trials = -1  # without tree reuse, nothing else would notice
    while 0 <= mind.trials < _TRIALS and may_iterate(model.search):
        if calls_left(model.search) < 2 * _LENGTH * _REPEATS:
            break
        repeats = not has_npc(model, states.root) and _repeats(model, mind, states)
        mind.trials = mind.trials + 1 if repeats else -1
    mind.deterministic = mind.trials == _TRIALS


@kernel
def _repeats(model: Model, mind: Mind, states: States) -> bool:
    digest, edges = 0, mind.path.edges
    for repeat in range(_REPEATS):
        branch(model, states.root, states.work)
        for step in range(_LENGTH):
            if not repeat:
                edges[step].action = random_action(model.search, header_of(states.work))
            advance(model, states.work, edges[step].action)
        if repeat and digest != model.hash(model.context, states.work):
            return False
        digest = model.hash(model.context, states.work)
    return not has_npc(model, states.work)


@kernel
def has_npc(model: Model, state: Bytes) -> bool:
    facts, found = model.search.facts, False
    look(model, state, True)
    for stype in range(facts.type_count):
        found |= facts.categories[stype] == NPC and facts.counts[stype] > 0
    return found
