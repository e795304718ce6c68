"""The plan that the agent follows. The graph's root is the position at the plan's end."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import QUEUES, REHEARSE, ROOT, Graph, Mind, Node
from fml_search.compiled.best_first.nodes import route_length
from fml_search.compiled.search import NONE


@kernel
def empty_graph(mind: Mind) -> None:
    mind.node_count = mind.step_count = mind.index_mask = 0
    mind.best, mind.best_merit, mind.pruned = ROOT, -math.inf, False
    mind.generation += 1
    for queue in range(QUEUES):
        mind.queued[queue] = 0


@kernel
def move_root(mind: Mind) -> None:
    """Have the search begin again at the end of the plan."""
    empty_graph(mind)
    mind.phase, mind.plan.rehearsed = REHEARSE, NONE
    mind.scout.settling, mind.scout.running = NONE, False


@kernel
def hope_for(graph: Graph, number: int) -> None:
    """Make the path from the root to a node the sequel of the plan."""
    plan = graph.mind.plan
    for i in range(plan.at, plan.end):
        plan.steps[i - plan.at] = plan.steps[i]
    plan.at, plan.end = 0, plan.end - plan.at
    plan.hope = plan.end + graph.nodes[number].depth
    while number != ROOT:
        node: Node = graph.nodes[number]
        length = route_length(graph, node)
        for i in range(length):
            plan.steps[plan.end + node.depth - length + i] = graph.steps[node.route + i]
        number = int(node.parent)
