"""Reaching the node that is to be expanded, a call at a time."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import (
    AT_NODE,
    AT_ROOT,
    PICK,
    REPLAY,
    ROOT,
    SURVEY,
    Graph,
    Node,
    action_of,
)
from fml_search.compiled.best_first.nodes import route_length
from fml_search.compiled.best_first.shelves import fetch, holds, shelve
from fml_search.compiled.search import Model, advance, branch


@kernel
def begin_replay(model: Model, graph: Graph, number: int) -> None:
    """Set out for a node from the nearest ancestor whose state is stored."""
    mind = graph.mind
    graph.nodes[number].expanded = True
    mind.expansion.node, mind.trail_count, mind.progress = number, 0, 0
    while number != ROOT and not holds(mind.node_shelf, graph.nodes[number].shelved):
        mind.trail[mind.trail_count] = number
        mind.trail_count += 1
        number = int(graph.nodes[number].parent)
    state = graph.states[AT_NODE]
    if number == ROOT:
        branch(model, graph.states[AT_ROOT], state)
    else:
        fetch(model, graph.stored, mind.node_shelf, graph.nodes[number].shelved, state)
    mind.phase = REPLAY if mind.trail_count else SURVEY


@kernel
def replay(model: Model, graph: Graph) -> None:
    mind, state = graph.mind, graph.states[AT_NODE]
    node: Node = graph.nodes[mind.trail[mind.trail_count - 1]]
    advance(model, state, action_of(graph.steps[node.route + mind.progress]))
    mind.progress += 1
    if header_of(state).done:  # chance has fallen otherwise this time
        mind.phase = PICK
    elif mind.progress == route_length(graph, node):
        node.shelved = shelve(model, graph.stored, mind.node_shelf, state)
        mind.trail_count, mind.progress = mind.trail_count - 1, 0
        if mind.trail_count == 0:
            mind.phase = SURVEY
