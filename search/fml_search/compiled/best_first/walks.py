"""Walks: steps that move the avatar and change nothing else.

They make no nodes. Once the end of such a step is known, it is played again only on the way to
something else, so that the calls go to pushing, collecting and the like.
"""

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first import layout
from fml_search.compiled.best_first.layout import WORK, Expansion, Graph, SearchMemory, Waypoint
from fml_search.compiled.best_first.nodes import find
from fml_search.compiled.best_first.state_cache import is_cached, load_state, store_state
from fml_search.compiled.best_first.summary import cell_of
from fml_search.compiled.search import NONE, Model, advance, fork


@kernel
def walk_key(memory: SearchMemory, pose: int, action: int) -> int:
    """Return the key under which `learned` has the step's end, or 0 if that cannot be trusted."""
    board, cell, shift = memory.board, cell_of(pose), int(memory.shifts[action])
    target = cell + shift
    if not (memory.expansion.static and shift and 0 <= target < board.columns * board.rows):
        return 0
    wraps_around = abs(shift) == 1 and target // board.columns != cell // board.columns
    if board.before[target] or wraps_around:
        return 0
    context = mix(mix(memory.episode, memory.expansion.summary.inventory), board.ground[target])
    return mix(mix(context, pose), action)


@kernel
def _first_in_cell(expansion: Expansion, cell: int) -> int:
    first = int(expansion.first_in_cell[cell])
    current = first < expansion.waypoint_count and cell_of(expansion.waypoints[first].pose) == cell
    return first if current else NONE


@kernel
def add_waypoint(graph: Graph, pose: int, action: int) -> int:
    """Add a waypoint one step from the current one. Return `NONE` if its pose is covered."""
    expansion = graph.memory.expansion
    other = first = _first_in_cell(expansion, cell_of(pose))
    while other != NONE:
        if expansion.waypoints[other].pose == pose:
            return NONE
        other = int(expansion.waypoints[other].next_in_cell)
    duplicate = find(graph, mix(expansion.summary.layout, pose))
    if duplicate != NONE:
        if graph.nodes[duplicate].expanded and graph.nodes[duplicate].cached_at != NONE:
            expansion.waypoint = expansion.waypoint_count  # its expansion has covered this one
            return NONE
        graph.nodes[duplicate].expanded = True  # this expansion covers it
    number = int(expansion.waypoint_count)
    waypoint: Waypoint = expansion.waypoints[number]
    waypoint.pose, waypoint.action, waypoint.parent = pose, action, expansion.waypoint
    waypoint.depth = expansion.waypoints[expansion.waypoint].depth + 1
    waypoint.cached_at, waypoint.next_in_cell = NONE, first
    expansion.first_in_cell[cell_of(pose)] = number
    expansion.waypoint_count += 1
    graph.memory.pruned = True
    return number


@kernel
def cache_waypoint(model: Model, graph: Graph, number: int) -> None:
    """Cache the `WORK` row, which has just reached this waypoint."""
    memory, work = graph.memory, graph.states[WORK]
    waypoint: Waypoint = memory.expansion.waypoints[number]
    waypoint.hash = model.hash(model.context, work)
    waypoint.cached_at = store_state(model, graph.ring, memory.waypoint_cache, work)
    memory.expansion.loaded = number


@kernel
def reach_waypoint(model: Model, graph: Graph) -> bool:
    """Put the current waypoint's state in the `WORK` row, or step towards it and return False."""
    expansion, cache, work = graph.memory.expansion, graph.memory.waypoint_cache, graph.states[WORK]
    points, number, onward = expansion.waypoints, int(expansion.waypoint), NONE
    while number and number != expansion.loaded and not is_cached(cache, points[number].cached_at):
        number, onward = int(points[number].parent), number
    if number == 0:
        fork(model, graph.states[layout.AT_NODE], work)
    elif number != expansion.loaded:
        load_state(model, graph.ring, cache, points[number].cached_at, work)
    expansion.loaded = NONE
    if onward != NONE:
        advance(model, work, int(points[onward].action))
        cache_waypoint(model, graph, onward)
    return onward == NONE
