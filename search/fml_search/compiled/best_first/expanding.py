"""Expanding a node. Each function makes at most one call, so a move can end anywhere."""

from fml_engine.contract.compiled.header import header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.children import add_child, take_step
from fml_search.compiled.best_first.layout import (
    AT_NODE,
    EXPAND,
    MAX_SETTLING,
    MAX_WALKERS,
    PICK,
    QUIET_TICKS,
    RETRACE,
    ROOT,
    WAIT,
    WORK,
    Graph,
    Walker,
    action_of,
    step_of,
)
from fml_search.compiled.best_first.mistakes import count_mistakes, is_shunned
from fml_search.compiled.best_first.nodes import offer, ticks_left
from fml_search.compiled.best_first.sight import cell_of, compare, lay_out, see
from fml_search.compiled.best_first.tables import recall
from fml_search.compiled.best_first.walks import add_walker, approach, walk_key
from fml_search.compiled.search import NIL, NONE, Model, advance, branch


@kernel
def survey(model: Model, graph: Graph) -> None:
    """Read the position of the node that has been reached."""
    mind, state = graph.mind, graph.states[AT_NODE]
    expansion = mind.expansion
    see(model, mind, state, expansion.sight)
    lay_out(mind.board, model.search.facts)
    first: Walker = expansion.walkers[0]
    first.spot, first.depth, first.next_in_cell = expansion.sight.spot, 0, NONE
    first.hash = model.hash(model.context, state)
    expansion.walker, expansion.walker_count, expansion.tried, expansion.held = 0, 1, 0, NONE
    expansion.calm, expansion.coasting = False, mind.scout.settling == 0 and not mind.exact
    mind.phase = WAIT


@kernel
def wait(model: Model, graph: Graph) -> None:
    """Wait at the node for another tick. Each tick waited takes the place of a walker."""
    mind, work = graph.mind, graph.states[WORK]
    expansion, header, ticks = mind.expansion, header_of(work), int(mind.expansion.walker) + 1
    if ticks == 1:
        branch(model, graph.states[AT_NODE], work)
        expansion.quiet = 0
    advance(model, work, NIL)
    walker: Walker = expansion.walkers[ticks]
    walker.action, walker.parent, walker.depth = NIL, ticks - 1, ticks
    walker.hash = model.hash(model.context, work)
    same = walker.hash == expansion.walkers[ticks - 1].hash and not header.done
    expansion.quiet = expansion.quiet + 1 if same else 0
    if expansion.coasting and (header.outcome < 0 or ticks == MAX_SETTLING):
        expansion.coasting, expansion.walker = False, 0  # the avatar has to act meanwhile
    elif expansion.quiet < QUIET_TICKS and not header.done and (same or expansion.coasting):
        expansion.walker = ticks
    else:
        restless = mind.cannot_wait or mind.start < mind.uneasy_until
        _end_wait(model, graph, ticks == expansion.quiet and not restless)


@kernel
def _end_wait(model: Model, graph: Graph, still: bool) -> None:
    """Decide how the node is expanded. It is `still` if waiting has changed nothing."""
    mind, expansion = graph.mind, graph.mind.expansion
    moves_on = not still and not is_shunned(model, mind, NIL)
    expansion.calm = still and expansion.sight.spot != NONE and not mind.exact
    expansion.coasting = expansion.coasting and moves_on
    retracing = expansion.node == ROOT and mind.plan.hope > mind.plan.end
    mind.phase, mind.progress = RETRACE if retracing else EXPAND, 0
    if expansion.calm:
        expansion.first_in_cell[cell_of(expansion.sight.spot)] = 0
    if expansion.coasting:
        mind.phase, mind.pruned = PICK, True
    if still:
        offer(graph, int(expansion.node), True)
    if moves_on:
        take_step(model, graph, NIL, 0)
    expansion.walker = 0


@kernel
def retrace(model: Model, graph: Graph) -> None:
    """Play the sequel that an earlier graph found, and make a node of its end."""
    mind, work = graph.mind, graph.states[WORK]
    action = action_of(mind.plan.steps[mind.plan.end + mind.progress])
    if mind.progress == 0:
        if is_shunned(model, mind, action):
            mind.phase = EXPAND
            return
        branch(model, graph.states[AT_NODE], work)
    source = model.hash(model.context, work)
    advance(model, work, action)
    digest = model.hash(model.context, work)
    graph.steps[mind.step_count + mind.progress] = step_of(action, digest)
    mind.progress += 1
    length = min(mind.plan.hope - mind.plan.end, ticks_left(mind))
    if count_mistakes(mind, source, action):
        mind.phase = EXPAND
    elif header_of(work).done or mind.progress >= length:
        mind.phase = EXPAND
        see(model, mind, work, mind.seen)
        compare(mind.board, model.search.facts)
        add_child(model, graph, mix(digest, 1), int(mind.progress))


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
    elif not is_shunned(model, mind, action):
        advance(model, graph.states[WORK], action)
        take_step(model, graph, action, key)
    expansion.tried += 1
