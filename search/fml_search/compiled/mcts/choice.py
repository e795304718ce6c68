"""The move to play."""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.mind import Mind
from fml_search.compiled.mcts.settings import SAMPLE
from fml_search.compiled.mcts.tree import mean_of
from fml_search.compiled.search import NONE, WIN_VALUE, Search, normalise, random_action


@kernel
def final_action(search: Search, mind: Mind, header: Header) -> int:
    """A child that is not novel is played only in danger."""
    nodes = mind.tree.nodes
    best = _best_child(search, mind, 0.0 if nodes[mind.tree.root].trapped else WIN_VALUE)
    if best == NONE:
        return random_action(search, header)
    if mind.settings.novelty_pruning and normalise(search, mean_of(nodes[best])) < 0.5:
        best = _best_child(search, mind, 0.0)
    return int(nodes[best].action)


@kernel
def _best_child(search: Search, mind: Mind, cost_of_stale: float) -> int:
    """By mean, then visits, then chance; for sample MCTS, by visits, unless all are equal."""
    nodes = mind.tree.nodes
    first = place = nodes[mind.tree.root].first_child
    by_visits = False
    while place != NONE and mind.settings.selection == SAMPLE:
        by_visits |= nodes[place].visits != nodes[first].visits
        place = nodes[place].next_sibling
    best, best_rank, place = NONE, (-math.inf, 0.0, 0.0), first
    while place != NONE:
        child = nodes[place]
        mean = 0.0 if by_visits else mean_of(child) - cost_of_stale * (not child.novel)
        rank = mean, child.visits, next_float(search.generator)
        if child.visits and not child.unsafe and rank > best_rank:
            best, best_rank = place, rank
        place = child.next_sibling
    return best
