"""Expanding a node. Each function makes at most one call, so a move can end anywhere."""

from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.header import WIN, header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.graph.layout import (
    AT_NODE,
    AT_ROOT,
    EXPAND,
    MAX_DEPTH,
    MAX_WALKERS,
    PICK,
    REPLAY,
    RETRACE,
    ROOT,
    TEST_CALM,
    WON,
    WORK,
    Graph,
    Mind,
    Node,
    Walker,
    action_of,
    step_of,
)
from fml_search.compiled.graph.nodes import add_node, find, offer, route_length
from fml_search.compiled.graph.plans import hope_for
from fml_search.compiled.graph.ranking import enqueue, learn_distances
from fml_search.compiled.graph.shelves import fetch, holds, shelve
from fml_search.compiled.graph.sight import cell_of, compare, lay_out, see
from fml_search.compiled.graph.tables import note, recall
from fml_search.compiled.graph.walks import add_walker, approach, keep_walker, walk_key
from fml_search.compiled.search import NIL, NONE, Model, advance, branch

_DISCOUNT = 0.999


@kernel
def ticks_left(mind: Mind) -> int:
    """The depth beyond which a node cannot be reached in time."""
    return min(MAX_DEPTH, int(mind.scout.limit - mind.start))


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
    mind.phase = REPLAY if mind.trail_count else TEST_CALM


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
            mind.phase = TEST_CALM


@kernel
def test_calm(model: Model, graph: Graph) -> None:
    """Read the node's position, and try waiting there."""
    mind, state, work = graph.mind, graph.states[AT_NODE], graph.states[WORK]
    expansion = mind.expansion
    see(model, mind, state, expansion.sight)
    lay_out(mind.board, model.search.facts)
    first: Walker = expansion.walkers[0]
    first.spot, first.depth, first.next_in_cell = expansion.sight.spot, 0, NONE
    first.hash = model.hash(model.context, state)
    expansion.walker, expansion.walker_count, expansion.tried, expansion.held = 0, 1, 0, NONE
    branch(model, state, work)
    advance(model, work, NIL)
    still = model.hash(model.context, work) == first.hash and mind.start >= mind.uneasy_until
    expansion.calm = still and first.spot != NONE and not mind.exact
    if expansion.calm:
        expansion.first_in_cell[cell_of(first.spot)] = 0
    retracing = expansion.node == ROOT and mind.plan.hope > mind.plan.end
    mind.phase, mind.progress = RETRACE if retracing else EXPAND, 0
    if still:
        offer(graph, int(expansion.node), True)
    elif not _is_shunned(model, mind, NIL):
        _take_step(model, graph, NIL, 0)


@kernel
def retrace(model: Model, graph: Graph) -> None:
    """Play the sequel that an earlier graph found, and make a node of its end."""
    mind, work = graph.mind, graph.states[WORK]
    action = action_of(mind.plan.steps[mind.plan.end + mind.progress])
    if mind.progress == 0:
        if _is_shunned(model, mind, action):
            mind.phase = EXPAND
            return
        branch(model, graph.states[AT_NODE], work)
    source = model.hash(model.context, work)
    advance(model, work, action)
    digest = model.hash(model.context, work)
    graph.steps[mind.step_count + mind.progress] = step_of(action, digest)
    mind.progress += 1
    if recall(mind.mistakes, mistake_key(mind, source, action)):
        mind.phase = EXPAND
    elif header_of(work).done or mind.plan.end + mind.progress == mind.plan.hope:
        mind.phase = EXPAND
        see(model, mind, work, mind.seen)
        compare(mind.board, model.search.facts)
        _add_child(model, graph, mix(digest, 1), int(mind.progress))


@kernel
def expand(model: Model, graph: Graph) -> None:
    """Try the next action of the next walker."""
    mind, header = graph.mind, header_of(graph.states[AT_NODE])
    expansion = mind.expansion
    if expansion.tried >= header.action_count:
        expansion.walker, expansion.tried = expansion.walker + 1, 0
    if expansion.walker >= expansion.walker_count:
        mind.phase = PICK
    if mind.phase == PICK or header.action_count == 0:
        return
    action = int(header.actions[expansion.tried])
    key = walk_key(mind, int(expansion.walkers[expansion.walker].spot), action)
    known = recall(mind.lore, key) if key and expansion.walker_count < MAX_WALKERS else 0
    if known and not mind.failures:
        add_walker(graph, known - 1, action)
    elif not approach(model, graph):
        return
    elif not _is_shunned(model, mind, action):
        advance(model, graph.states[WORK], action)
        _take_step(model, graph, action, key)
    expansion.tried += 1


@kernel
def mistake_key(mind: Mind, source: int, action: int) -> int:
    return mix(mix(mind.episode, source), action)


@kernel
def _is_shunned(model: Model, mind: Mind, action: int) -> bool:
    """Leave out a risky first action, and mostly a step that has been predicted wrongly."""
    expansion = mind.expansion
    if (
        expansion.node == ROOT
        and expansion.walker == 0
        and mind.losses[action] > mind.fewest_losses
    ):
        return True
    source = expansion.walkers[expansion.walker].hash
    mistakes = recall(mind.mistakes, mistake_key(mind, source, action)) if mind.failures else 0
    return mistakes > 0 and next_bits(model.search.generator, min(2 * mistakes, 30)) != 0


@kernel
def _take_step(model: Model, graph: Graph, action: int, key: int) -> None:
    """Make a walker or a node of the state that an action has left in the `WORK` row."""
    mind, work = graph.mind, graph.states[WORK]
    expansion, seen, header = mind.expansion, mind.seen, header_of(work)
    walker: Walker = expansion.walkers[expansion.walker]
    if header.done and header.outcome < 0:
        if key and header.tick < mind.scout.limit:
            note(mind.lore, key, int(walker.spot) + 1)
        return
    see(model, mind, work, seen)
    only_moved = seen.layout == expansion.sight.layout and seen.spot != NONE and not header.done
    if expansion.calm and only_moved and expansion.walker_count < MAX_WALKERS:
        shift = cell_of(seen.spot) - cell_of(walker.spot)
        if abs(shift) == 1 or abs(shift) == mind.board.columns:
            mind.shifts[action] = shift
            if expansion.walker == 0 and seen.heading != expansion.sight.heading:
                mind.sidesteps = True
        if key:
            note(mind.lore, key, int(seen.spot) + 1)
        number = add_walker(graph, int(seen.spot), action)
        if number != NONE:
            keep_walker(model, graph, number)
        return
    length = int(walker.depth) + 1
    if graph.nodes[expansion.node].depth + length > ticks_left(mind):
        return
    compare(mind.board, model.search.facts)
    if expansion.calm:
        learn_distances(mind)
    digest = model.hash(model.context, work)
    key = mix(seen.layout, seen.spot) if expansion.calm else digest
    if header.done or find(graph, key) == NONE:
        graph.steps[mind.step_count + length - 1] = step_of(action, digest)
        for i in range(length - 2, -1, -1):
            graph.steps[mind.step_count + i] = step_of(walker.action, walker.hash)
            walker = expansion.walkers[walker.parent]
        _add_child(model, graph, key, length)


@kernel
def _add_child(model: Model, graph: Graph, key: int, length: int) -> None:
    mind, header = graph.mind, header_of(graph.states[WORK])
    if header.outcome < 0:
        return
    number = add_node(graph, key, int(mind.expansion.node), length)
    node: Node = graph.nodes[number]
    parent: Node = graph.nodes[node.parent]
    gain = header.score - mind.expansion.sight.score
    node.value = parent.value + gain * _DISCOUNT ** float(node.depth)
    node.gains = parent.gains + int(gain > 0) - int(gain < 0)
    offer(graph, number, header.done)
    if header.outcome == WIN:
        hope_for(graph, number)
        mind.phase, mind.best, mind.plan.end = WON, number, mind.plan.hope
    elif not header.done:
        enqueue(graph, model.search.facts, number)
