"""The plan that the agent follows. The graph's root is the state at the plan's end."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first import phases
from fml_search.compiled.best_first.layout import QUEUES, ROOT, Graph, Node, SearchMemory
from fml_search.compiled.best_first.nodes import route_length
from fml_search.compiled.search import NONE


@kernel
def empty_graph(memory: SearchMemory) -> None:
    memory.node_count = memory.step_count = memory.index_mask = 0
    memory.best, memory.best_utility, memory.pruned = ROOT, -math.inf, False
    memory.generation += 1
    for queue in range(QUEUES):
        memory.queued[queue] = 0


@kernel
def move_root(memory: SearchMemory) -> None:
    """Have the search begin again at the end of the plan."""
    empty_graph(memory)
    memory.phase, memory.plan.simulated = phases.REACH_ROOT, NONE
    memory.idle.settling, memory.idle.running = NONE, False


@kernel
def draft_path_to(graph: Graph, number: int) -> None:
    """Make the path from the root to a node the plan's draft."""
    plan = graph.memory.plan
    for i in range(plan.at, plan.end):
        plan.steps[i - plan.at] = plan.steps[i]
    plan.at, plan.end = 0, plan.end - plan.at
    plan.draft_end = plan.end + graph.nodes[number].depth
    while number != ROOT:
        node: Node = graph.nodes[number]
        length = route_length(graph, node)
        for i in range(length):
            plan.steps[plan.end + node.depth - length + i] = graph.steps[node.route + i]
        number = int(node.parent)
