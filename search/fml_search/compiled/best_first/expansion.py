"""Expanding a node: recreate its state, wait to see what moves, then try each waypoint's actions.

Each function makes at most one call, so a move can end anywhere.
"""

from fml_engine.contract.compiled.header import header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first import layout, phases
from fml_search.compiled.best_first.children import add_child, classify_step
from fml_search.compiled.best_first.hash_tables import lookup
from fml_search.compiled.best_first.layout import AT_NODE, ROOT, WORK, Graph, Node, Waypoint
from fml_search.compiled.best_first.mispredictions import is_avoided, times_mispredicted
from fml_search.compiled.best_first.nodes import route_length, ticks_left, update_best
from fml_search.compiled.best_first.state_cache import is_cached, load_state, store_state
from fml_search.compiled.best_first.steps import action_of, step_of
from fml_search.compiled.best_first.summary import cell_of, list_changes, place_sprites, summarise
from fml_search.compiled.best_first.walks import add_waypoint, reach_waypoint, walk_key
from fml_search.compiled.search import NIL, NONE, Model, advance, fork


@kernel
def begin_replay(model: Model, graph: Graph, number: int) -> None:
    """Load the state of the node's nearest cached ancestor, and list the nodes to replay."""
    memory = graph.memory
    graph.nodes[number].expanded = True
    memory.expansion.node, memory.replay_count, memory.progress = number, 0, 0
    while number != ROOT and not is_cached(memory.node_cache, graph.nodes[number].cached_at):
        memory.to_replay[memory.replay_count] = number
        memory.replay_count += 1
        number = int(graph.nodes[number].parent)
    state = graph.states[AT_NODE]
    if number == ROOT:
        fork(model, graph.states[layout.AT_ROOT], state)
    else:
        load_state(model, graph.ring, memory.node_cache, graph.nodes[number].cached_at, state)
    memory.phase = phases.REPLAY if memory.replay_count else phases.READ_NODE


@kernel
def replay(model: Model, graph: Graph) -> None:
    """Play the next step of the route, and cache the state of each node on the way."""
    memory, state = graph.memory, graph.states[AT_NODE]
    node: Node = graph.nodes[memory.to_replay[memory.replay_count - 1]]
    advance(model, state, action_of(graph.steps[node.route + memory.progress]))
    memory.progress += 1
    if header_of(state).done:  # a stochastic step went otherwise this time
        memory.phase = phases.PICK
    elif memory.progress == route_length(graph, node):
        node.cached_at = store_state(model, graph.ring, memory.node_cache, state)
        memory.replay_count, memory.progress = memory.replay_count - 1, 0
        if memory.replay_count == 0:
            memory.phase = phases.READ_NODE


@kernel
def read_node(model: Model, graph: Graph) -> None:
    """Summarise the node that replay has reached, and make it the first waypoint."""
    memory, state = graph.memory, graph.states[AT_NODE]
    expansion = memory.expansion
    summarise(model, memory, state, expansion.summary)
    place_sprites(memory.board, model.search.facts)
    first: Waypoint = expansion.waypoints[0]
    first.pose, first.depth, first.next_in_cell = expansion.summary.pose, 0, NONE
    first.hash = model.hash(model.context, state)
    expansion.waypoint, expansion.waypoint_count, expansion.tried, expansion.loaded = 0, 1, 0, NONE
    expansion.static, expansion.coasting = False, memory.idle.settling == 0 and not memory.exact
    memory.phase = phases.WAIT


@kernel
def wait(model: Model, graph: Graph) -> None:
    """Play NIL at the node for another tick. Each tick is recorded as a waypoint."""
    memory, work = graph.memory, graph.states[WORK]
    expansion, header, ticks = memory.expansion, header_of(work), int(memory.expansion.waypoint) + 1
    if ticks == 1:
        fork(model, graph.states[AT_NODE], work)
        expansion.quiet = 0
    advance(model, work, NIL)
    waypoint: Waypoint = expansion.waypoints[ticks]
    waypoint.action, waypoint.parent, waypoint.depth = NIL, ticks - 1, ticks
    waypoint.hash = model.hash(model.context, work)
    same = waypoint.hash == expansion.waypoints[ticks - 1].hash and not header.done
    expansion.quiet = expansion.quiet + 1 if same else 0
    if expansion.coasting and (header.outcome < 0 or ticks == layout.MAX_SETTLING):
        expansion.coasting, expansion.waypoint = False, 0  # the avatar has to act meanwhile
    elif expansion.quiet < layout.QUIET_TICKS and not header.done and (same or expansion.coasting):
        expansion.waypoint = ticks
    else:
        never_rests = memory.cannot_wait or memory.start < memory.stochastic_until
        _end_wait(model, graph, ticks == expansion.quiet and not never_rests)


@kernel
def _end_wait(model: Model, graph: Graph, still: bool) -> None:
    """Decide how the node is expanded. It is `still` if waiting has changed nothing."""
    memory, expansion = graph.memory, graph.memory.expansion
    moves_on = not still and not is_avoided(model, memory, NIL)
    expansion.static = still and expansion.summary.pose != NONE and not memory.exact
    expansion.coasting = expansion.coasting and moves_on
    has_draft = expansion.node == ROOT and memory.plan.draft_end > memory.plan.end
    memory.phase, memory.progress = phases.TRY_DRAFT if has_draft else phases.EXPAND, 0
    if expansion.static:
        expansion.first_in_cell[cell_of(expansion.summary.pose)] = 0
    if expansion.coasting:
        memory.phase, memory.pruned = phases.PICK, True
    if still:
        update_best(graph, int(expansion.node), True)
    if moves_on:
        classify_step(model, graph, NIL, 0)
    expansion.waypoint = 0


@kernel
def try_draft(model: Model, graph: Graph) -> None:
    """Play the draft that an earlier graph found, and make a node of its end."""
    memory, work = graph.memory, graph.states[WORK]
    action = action_of(memory.plan.steps[memory.plan.end + memory.progress])
    if memory.progress == 0:
        if is_avoided(model, memory, action):
            memory.phase = phases.EXPAND
            return
        fork(model, graph.states[AT_NODE], work)
    source = model.hash(model.context, work)
    advance(model, work, action)
    digest = model.hash(model.context, work)
    graph.steps[memory.step_count + memory.progress] = step_of(action, digest)
    memory.progress += 1
    length = min(memory.plan.draft_end - memory.plan.end, ticks_left(memory))
    if times_mispredicted(memory, source, action):
        memory.phase = phases.EXPAND
    elif header_of(work).done or memory.progress >= length:
        memory.phase = phases.EXPAND
        summarise(model, memory, work, memory.latest)
        list_changes(memory.board, model.search.facts)
        add_child(model, graph, mix(digest, 1), int(memory.progress))


@kernel
def expand(model: Model, graph: Graph) -> None:
    """Try the next action of the next waypoint. A known walk costs no call."""
    memory, header = graph.memory, header_of(graph.states[AT_NODE])
    expansion = memory.expansion
    if expansion.tried >= header.action_count:
        expansion.waypoint, expansion.tried = expansion.waypoint + 1, 0
    if expansion.waypoint >= expansion.waypoint_count:
        memory.phase = phases.PICK
    if memory.phase == phases.PICK or header.action_count == 0:
        return
    action = int(header.actions[expansion.tried])
    key = walk_key(memory, int(expansion.waypoints[expansion.waypoint].pose), action)
    has_room = expansion.waypoint_count < layout.MAX_WAYPOINTS
    known = lookup(memory.learned, key) if key and has_room else 0
    if known and not memory.mispredictions:
        add_waypoint(graph, known - 1, action)
    elif not reach_waypoint(model, graph):
        return
    elif not is_avoided(model, memory, action):
        advance(model, graph.states[WORK], action)
        classify_step(model, graph, action, key)
    expansion.tried += 1
