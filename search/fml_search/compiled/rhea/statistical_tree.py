"""The statistical tree: it records every evaluation, and chooses the move."""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.rhea.layout import Evolution, Node, Plan
from fml_search.compiled.rhea.plans import scaled, ucb1
from fml_search.compiled.search import NIL, Search, action_count, legal_action


@kernel
def record_in_tree(search: Search, evolution: Evolution, plan: Plan) -> None:
    """Visit the nodes of the genes that were simulated. A full tree grows only at the root."""
    children, size = evolution.children, evolution.tree_size
    value, slot = scaled(search, plan), 0
    for position in range(plan.played):
        action = plan.genes[position]
        if children[slot, action] == 0:
            if position and size[0] + children.shape[1] >= len(children):
                return
            children[slot, action] = size[0]
            size[0] += 1
        slot = children[slot, action]
        node: Node = evolution.nodes[slot]
        node.visits += 1
        node.total += plan.fitness
        node.scaled_total += value


@kernel
def choose_from_tree(search: Search, evolution: Evolution, root: Header) -> int:
    """Return the root action with the most visits or the highest UCB1, then the best mean."""
    all_visits = 0.0
    for slot in evolution.children[0]:
        if slot:
            all_visits += evolution.nodes[slot].visits
    best, best_rank = NIL, (-math.inf, 0.0, 0.0)
    for index in range(action_count(root)):
        action = legal_action(root, index)
        if evolution.children[0, action]:
            node: Node = evolution.nodes[evolution.children[0, action]]
            mean = node.scaled_total / node.visits
            bound = ucb1(mean, node.visits, all_visits)
            criterion = bound if evolution.choose_by_ucb else node.visits
            rank = criterion, mean, next_float(search.generator)
            if rank > best_rank:
                best, best_rank = action, rank
    return best
