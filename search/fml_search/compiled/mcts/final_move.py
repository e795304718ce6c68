"""Choosing the action to play, and confirming that it is safe."""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import LOSS, Header, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.settings import SAMPLE
from fml_search.compiled.mcts.simulation import loss_penalty
from fml_search.compiled.mcts.tree import child_for, mean_of, record
from fml_search.compiled.search import (
    NONE,
    WIN_VALUE,
    Model,
    Search,
    advance,
    fork,
    may_iterate,
    normalise,
    random_action,
)


@kernel
def confirmed_action(model: Model, memory: SearchMemory, states: States) -> int:
    """Return the best action, after spending the rest of the budget on sampling its first step.

    A rare death hides from a few dozen samples. Each loss lowers the action's mean, which may make
    another action the best.
    """
    root, after = header_of(states.root), header_of(states.spare)
    action = _best_action(model.search, memory, root)
    while may_iterate(model.search):
        fork(model, states.root, states.spare)
        advance(model, states.spare, action)
        child = child_for(memory.tree, memory.tree.root, action)
        if after.outcome == LOSS and child != NONE:
            node = memory.tree.nodes[child]
            record(node, mean_of(node) - loss_penalty(after), 0.25)
            action = _best_action(model.search, memory, root)
    return action


@kernel
def _best_action(search: Search, memory: SearchMemory, header: Header) -> int:
    """Return the best root action. One that is not novel is played only in danger."""
    nodes = memory.tree.nodes
    best = _best_child(search, memory, 0.0 if nodes[memory.tree.root].trapped else WIN_VALUE)
    if best == NONE:
        return random_action(search, header)
    if memory.settings.novelty_pruning and normalise(search, mean_of(nodes[best])) < 0.5:
        best = _best_child(search, memory, 0.0)
    return int(nodes[best].action)


@kernel
def _best_child(search: Search, memory: SearchMemory, not_novel_cost: float) -> int:
    """Rank by mean, then visits, then at random; sample MCTS by visits, unless all are equal."""
    nodes = memory.tree.nodes
    first = child_index = nodes[memory.tree.root].first_child
    by_visits = False
    while child_index != NONE and memory.settings.selection == SAMPLE:
        by_visits |= nodes[child_index].visits != nodes[first].visits
        child_index = nodes[child_index].next_sibling
    best, best_rank, child_index = NONE, (-math.inf, 0.0, 0.0), first
    while child_index != NONE:
        child = nodes[child_index]
        mean = 0.0 if by_visits else mean_of(child) - not_novel_cost * (not child.novel)
        rank = mean, child.visits, next_float(search.generator)
        if child.visits and not child.unsafe and rank > best_rank:
            best, best_rank = child_index, rank
        child_index = child.next_sibling
    return best
