"""Telling a puzzle, whose moves are better left to the graph search."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.search import (
    NIL,
    Model,
    action_count,
    advance,
    branch,
    calls_left,
    legal,
    look,
)

_RUN_UP = 2


@kernel
def is_puzzle(model: Model, mind: Mind, states: States) -> bool:
    """A deterministic world, so one without NPCs, in which the avatar has no momentum."""
    if not mind.deterministic or mind.no_puzzle:
        return False
    if not mind.momentum_tested:
        if calls_left(model.search) <= (_RUN_UP + 2) * action_count(header_of(states.root)):
            return False
        mind.momentum_tested, mind.no_puzzle = True, _glides(model, states)
    return not mind.no_puzzle


@kernel
def _glides(model: Model, states: States) -> bool:
    """After some move, the avatar goes on by itself, and not by whole cells."""
    root, work, avatar = header_of(states.root), states.work, model.search.facts.avatar
    for index in range(action_count(root)):
        branch(model, states.root, work)
        for _ in range(_RUN_UP):
            advance(model, work, legal(root, index))
        advance(model, work, NIL)
        look(model, work, True)
        x, y = avatar.x, avatar.y
        advance(model, work, NIL)
        look(model, work, True)
        if not header_of(work).done and (abs(avatar.x - x) + abs(avatar.y - y)) % 1 > 0:
            return True
    return False
