"""What becomes of a step that has been tried: a waypoint, a node or nothing."""

import math

from fml_engine.contract.compiled.header import WIN, header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first import layout, phases
from fml_search.compiled.best_first.hash_tables import assign
from fml_search.compiled.best_first.layout import WORK, Graph, Node, SearchMemory, Waypoint
from fml_search.compiled.best_first.nodes import add_node, find, ticks_left, update_best
from fml_search.compiled.best_first.plans import draft_path_to
from fml_search.compiled.best_first.ranking import enqueue, learn_pushes
from fml_search.compiled.best_first.steps import step_of
from fml_search.compiled.best_first.summary import cell_of, list_changes, summarise
from fml_search.compiled.best_first.walks import add_waypoint, cache_waypoint
from fml_search.compiled.search import NONE, Model

_DISCOUNT = 0.999


@kernel
def classify_step(model: Model, graph: Graph, action: int, key: int) -> None:
    """Handle the state that the current waypoint's action has left in the `WORK` row.

    `key` is the step's `walk_key`.
    """
    memory, work = graph.memory, graph.states[WORK]
    expansion, latest, header = memory.expansion, memory.latest, header_of(work)
    if header.evidence != math.inf:
        memory.on_model = True
    if header.done and header.outcome < 0:
        if key and header.tick < memory.idle.limit:  # from now on, as good as a wall
            assign(memory.learned, key, int(expansion.waypoints[expansion.waypoint].pose) + 1)
        return
    if header.used > memory.idle.max_bytes and not header.done:
        return
    summarise(model, memory, work, latest)
    only_moved = latest.layout == expansion.summary.layout and latest.pose != NONE
    has_room = expansion.waypoint_count < layout.MAX_WAYPOINTS
    if expansion.static and only_moved and has_room and not header.done:
        _take_walk(model, graph, action, key)
    else:
        _take_change(model, graph, action)


@kernel
def _take_walk(model: Model, graph: Graph, action: int, key: int) -> None:
    """Record a step that only moved the avatar, and add its waypoint."""
    memory = graph.memory
    expansion, latest = memory.expansion, memory.latest
    shift = cell_of(latest.pose) - cell_of(expansion.waypoints[expansion.waypoint].pose)
    if abs(shift) == 1 or abs(shift) == memory.board.columns:
        memory.shifts[action] = shift
        if expansion.waypoint == 0 and latest.heading != expansion.summary.heading:
            memory.turns_freely = True
    if key:
        assign(memory.learned, key, int(latest.pose) + 1)
    number = add_waypoint(graph, int(latest.pose), action)
    if number != NONE:
        cache_waypoint(model, graph, number)


@kernel
def _take_change(model: Model, graph: Graph, action: int) -> None:
    """Add a node for a step that changed more, unless it is a duplicate or too deep."""
    memory, work = graph.memory, graph.states[WORK]
    expansion = memory.expansion
    waypoint: Waypoint = expansion.waypoints[expansion.waypoint]
    length = int(waypoint.depth) + 1
    if graph.nodes[expansion.node].depth + length > ticks_left(memory):
        return
    list_changes(memory.board, model.search.facts)
    key = digest = model.hash(model.context, work)
    if _is_at_rest(memory):
        learn_pushes(memory)
        key = mix(memory.latest.layout, memory.latest.pose)
    if header_of(work).done or find(graph, key) == NONE:
        graph.steps[memory.step_count + length - 1] = step_of(action, digest)
        for i in range(length - 2, -1, -1):
            graph.steps[memory.step_count + i] = step_of(waypoint.action, waypoint.hash)
            waypoint = expansion.waypoints[waypoint.parent]
        add_child(model, graph, key, length)


@kernel
def _is_at_rest(memory: SearchMemory) -> bool:
    """Tell whether the node's children owe their changes to the avatar alone."""
    return memory.expansion.static or memory.expansion.coasting


@kernel
def add_child(model: Model, graph: Graph, key: int, length: int) -> None:
    """Make a node of the `WORK` row, whose route has been written after the last node's."""
    memory, header = graph.memory, header_of(graph.states[WORK])
    if header.outcome < 0:
        return
    number = add_node(graph, key, int(memory.expansion.node), length)
    node: Node = graph.nodes[number]
    parent: Node = graph.nodes[node.parent]
    gain = header.score - memory.expansion.summary.score
    node.value = parent.value + gain * _DISCOUNT ** float(node.depth)
    node.gains = parent.gains + int(gain > 0) - int(gain < 0)
    update_best(graph, number, header.done)
    if header.outcome == WIN:
        draft_path_to(graph, number)
        memory.phase, memory.best, memory.plan.end = phases.WON, number, memory.plan.draft_end
    elif not header.done:
        enqueue(graph, model.search.facts, number, _is_at_rest(memory))
