"""Choosing a child on the way down: UCT, Progressive History, and the rule of sample MCTS."""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.history import normalised_item
from fml_search.compiled.mcts.mind import Mind
from fml_search.compiled.mcts.settings import PROGRESSIVE_HISTORY, SAMPLE, choice_at, choice_count
from fml_search.compiled.mcts.tree import Node, Tree, child_for, mean_of
from fml_search.compiled.search import NONE, Search, normalise

_PRUNED = 100.0
_TIE_NOISE = 1e-6
_REWARD_SPREAD = 0.5  # with goal seeking, a child this far behind the best counts as the worst


@kernel
def is_expanded(mind: Mind, node: int, header: Header) -> bool:
    for index in range(choice_count(mind.settings, header)):
        if child_for(mind.tree, node, choice_at(header, index)) == NONE:
            return False
    return True


@kernel
def select(search: Search, mind: Mind, node: int, header: Header) -> int:
    """Return the most urgent child of an expanded node."""
    settings, parent = mind.settings, mind.tree.nodes[node]
    log_visits = math.log(max(1.0, parent.visits + (settings.selection == SAMPLE)))
    pruning = not parent.trapped and normalise(search, mean_of(parent)) >= 0.5
    top = _best_mean(mind.tree, parent) if settings.goal_seeking else 0.0
    best, best_urgency = NONE, -math.inf
    for index in range(choice_count(mind.settings, header)):
        place = child_for(mind.tree, node, choice_at(header, index))
        child = mind.tree.nodes[place]
        visits, mean = max(child.visits, 1e-5), normalise(search, mean_of(child))
        urgency = mean
        if settings.goal_seeking:
            mean = urgency = max(0.0, 1 + (mean_of(child) - top) / _REWARD_SPREAD)
        elif settings.selection == SAMPLE:
            urgency = _within(parent, mean_of(child))
        elif mind.deterministic and child.visits:
            urgency = 0.75 * mean + 0.25 * normalise(search, child.best)  # mixmax
        urgency += settings.c * math.sqrt(log_visits / visits)
        if settings.selection == PROGRESSIVE_HISTORY:
            habit = normalised_item(mind.history, header.avatar_cell, child.action)
            urgency += habit * settings.w / (max(0.0, 1 - mean) * visits + 1)
        urgency += _TIE_NOISE * next_float(search.generator)
        urgency -= _PRUNED * (pruning and not child.novel)
        if child.unsafe:
            urgency = -math.inf
        if best == NONE or urgency > best_urgency:
            best, best_urgency = place, urgency
    return best


@kernel
def _within(parent: Node, value: float) -> float:
    if parent.worst >= parent.best:
        return value
    return (value - parent.worst) / (parent.best - parent.worst)


@kernel
def _best_mean(tree: Tree, parent: Node) -> float:
    top, place = -math.inf, parent.first_child
    while place != NONE:
        child = tree.nodes[place]
        if not child.unsafe:
            top = max(top, mean_of(child))
        place = child.next_sibling
    return top
