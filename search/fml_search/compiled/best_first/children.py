"""What becomes of a step that has been tried: a walker, a node or nothing."""

import math

from fml_engine.contract.compiled.header import WIN, header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import (
    MAX_WALKERS,
    WON,
    WORK,
    Graph,
    Mind,
    Node,
    Walker,
    step_of,
)
from fml_search.compiled.best_first.nodes import add_node, find, offer, ticks_left
from fml_search.compiled.best_first.plans import hope_for
from fml_search.compiled.best_first.ranking import enqueue, learn_pushes
from fml_search.compiled.best_first.sight import cell_of, compare, see
from fml_search.compiled.best_first.tables import note
from fml_search.compiled.best_first.walks import add_walker, keep_walker
from fml_search.compiled.search import NONE, Model

_DISCOUNT = 0.999


@kernel
def take_step(model: Model, graph: Graph, action: int, key: int) -> None:
    """Take in the state that the present walker's action has left in the `WORK` row.

    `key` is the step's `walk_key`.
    """
    mind, work = graph.mind, graph.states[WORK]
    expansion, seen, header = mind.expansion, mind.seen, header_of(work)
    if header.evidence != math.inf:
        mind.learned = True
    if header.done and header.outcome < 0:
        if key and header.tick < mind.scout.limit:  # from now on, as good as a wall
            note(mind.lore, key, int(expansion.walkers[expansion.walker].spot) + 1)
        return
    if header.used > mind.scout.most_bytes and not header.done:
        return
    see(model, mind, work, seen)
    only_moved = seen.layout == expansion.sight.layout and seen.spot != NONE and not header.done
    if expansion.calm and only_moved and expansion.walker_count < MAX_WALKERS:
        _take_walk(model, graph, action, key)
    else:
        _take_change(model, graph, action)


@kernel
def _take_walk(model: Model, graph: Graph, action: int, key: int) -> None:
    mind = graph.mind
    expansion, seen = mind.expansion, mind.seen
    shift = cell_of(seen.spot) - cell_of(expansion.walkers[expansion.walker].spot)
    if abs(shift) == 1 or abs(shift) == mind.board.columns:
        mind.shifts[action] = shift
        if expansion.walker == 0 and seen.heading != expansion.sight.heading:
            mind.sidesteps = True
    if key:
        note(mind.lore, key, int(seen.spot) + 1)
    number = add_walker(graph, int(seen.spot), action)
    if number != NONE:
        keep_walker(model, graph, number)


@kernel
def _take_change(model: Model, graph: Graph, action: int) -> None:
    mind, work = graph.mind, graph.states[WORK]
    expansion = mind.expansion
    walker: Walker = expansion.walkers[expansion.walker]
    length = int(walker.depth) + 1
    if graph.nodes[expansion.node].depth + length > ticks_left(mind):
        return
    compare(mind.board, model.search.facts)
    key = digest = model.hash(model.context, work)
    if _is_at_rest(mind):
        learn_pushes(mind)
        key = mix(mind.seen.layout, mind.seen.spot)
    if header_of(work).done or find(graph, key) == NONE:
        graph.steps[mind.step_count + length - 1] = step_of(action, digest)
        for i in range(length - 2, -1, -1):
            graph.steps[mind.step_count + i] = step_of(walker.action, walker.hash)
            walker = expansion.walkers[walker.parent]
        add_child(model, graph, key, length)


@kernel
def _is_at_rest(mind: Mind) -> bool:
    """Tell whether the node's children owe their changes to the avatar alone."""
    return mind.expansion.calm or mind.expansion.coasting


@kernel
def add_child(model: Model, graph: Graph, key: int, length: int) -> None:
    """Make a node of the `WORK` row, whose route has been written after the last node's."""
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
        enqueue(graph, model.search.facts, number, _is_at_rest(mind))
