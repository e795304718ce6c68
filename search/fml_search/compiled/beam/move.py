"""One move: grow the beam tick by tick, then back the values up."""

import math

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import KEEP_SEED, header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.beam.layout import BEAM, EDGE, END, MAX_LAYER, NODE, UNTRIED, Memory
from fml_search.compiled.search import (
    SEARCH,
    Array,
    Model,
    action_count,
    advance,
    legal_action,
    may_iterate,
    signature,
)

DISCOUNT = 0.97
_ENDING = 20.0  # what one is worth, in the largest rewards
_BORROWED = 0.8  # of a gain that is expected from a stand-in


@kernel
def _add_node(memory: Memory, node: int, digest: int, cell: int) -> None:
    new = memory.nodes[node]
    new.digest, new.gain, new.cell, new.like = digest, -math.inf, cell, node
    for action in range(memory.edges.shape[1]):
        memory.edges[node, action].child = UNTRIED


@kernel
def _expand(model: Model, memory: Memory, first: int, end: int, depth: int) -> int:
    """Try the actions of the beam among the nodes `first` to `end`. Return the end of the results.

    Without the budget for all, it tries none, unless they are the root's.
    """
    nodes, work, count, header = memory.nodes, memory.work, end, header_of(memory.work)
    for node in range(first, end):
        source = memory.states[depth % 2, node - first]
        for index in range(action_count(header_of(source)) * (nodes[node].like == node)):
            if not may_iterate(model.search):
                for dropped in range(first, end if depth else first):
                    _add_node(memory, dropped, 0, 0)
                return end if depth else count
            action = legal_action(header_of(source), index)
            model.copy(model.context, source, work, KEEP_SEED)
            advance(model, work, action)
            edge, reward = memory.edges[node, action], header.score - header_of(source).score
            memory.beam.unit = max(memory.beam.unit, abs(reward))
            edge.reward, edge.child = (
                reward + _ENDING * (memory.beam.unit or 1.0) * header.outcome,
                END,
            )
            if header.done or header.used > memory.states.shape[2]:
                continue
            digest, child = model.hash(model.context, work), end
            while child < count and nodes[child].digest != digest:
                child += 1
            if child == count:
                _add_node(memory, child, digest, header.avatar_cell + 0)
                model.copy(
                    model.context, work, memory.states[1 - depth % 2, child - end], KEEP_SEED
                )
                count += 1
            edge.child = child
            nodes[child].gain = max(nodes[child].gain, nodes[node].gain + DISCOUNT**depth * reward)
    return count


@kernel
def _narrow(model: Model, memory: Memory, first: int, end: int, width: int) -> None:
    """Keep so many nodes: the best of each cell, then the second best. Ties are drawn."""
    nodes, order, count = memory.nodes, memory.order, end - first
    for place in range(count):
        other = next_int(model.search.generator, place + 1)
        order[place] = order[other]
        order[other] = first + place
    for place in range(1, count):
        node, at = order[place], place
        while at and nodes[order[at - 1]].gain < nodes[node].gain:
            order[at] = order[at - 1]
            at -= 1
        order[at] = node
    for place in range(count):
        own = nodes[order[place]]
        own.rank, own.like = 0, order[place]
        for earlier in range(place - 1, -1, -1):
            if nodes[order[earlier]].cell == own.cell:
                own.rank, own.like = nodes[order[earlier]].rank + 1, nodes[order[earlier]].like
                break
    kept, last = 0, first
    for rank in range(count):
        for place in range(count):
            node = order[place]
            if nodes[node].rank == rank and kept < width:
                nodes[node].like, kept, last = node, kept + 1, node
            elif nodes[node].rank == rank:
                nodes[node].like = nodes[nodes[node].like].like if rank else last
        if kept == count or (kept == width and rank):
            break


@kernel
def _value_of(memory: Memory, node: int, action: int) -> float:
    """Return the value of a node that an action has led to."""
    like = memory.nodes[node].like
    while memory.nodes[like].like != like:
        like = memory.nodes[like].like
    value = float(memory.edges[like, action].after)
    return value if like == node else min(value, _BORROWED * value)


@kernel
def _back_up(memory: Memory, node: int) -> None:
    edges, best, stickiness = memory.edges[node], -math.inf, memory.beam.stickiness
    for action in range(len(edges)):
        edge = edges[action]
        if edge.child != UNTRIED:
            later = 0.0 if edge.child == END else _value_of(memory, edge.child + 0, action)
            edge.value = edge.reward + DISCOUNT * later
            best = max(best, edge.value)
    best = 0.0 if best == -math.inf else best
    for action in range(len(edges)):
        stuck = best if edges[action].child == UNTRIED else edges[action].value
        edges[action].after = best + stickiness * (stuck - best)


@kernel
def _best_action(memory: Memory, node: int, last: int) -> int:
    """On a tie the last action stays, since that cannot fail."""
    edges, best = memory.edges[node], last
    for action in range(len(edges)):
        is_better = edges[best].child == UNTRIED or edges[action].value > edges[best].value
        if edges[action].child != UNTRIED and is_better:
            best = action
    return best


@entry(
    signature(
        BYTES,
        BYTES,
        types.uint8[:, :, ::1],
        types.int64[::1],
        from_dtype(NODE)[::1],
        from_dtype(EDGE)[:, ::1],
    )
)
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    beam_bytes: Bytes,
    work: Bytes,
    states: Array,
    order: Array,
    nodes: Array,
    edges: Array,
) -> int:
    model = Model(step, copy, hash, describe, context, search_bytes, search_bytes.view(SEARCH)[0])
    beam, actions = beam_bytes.view(BEAM)[0], action_count(header_of(root))
    memory = Memory(beam, work, states, order, nodes, edges)
    copy(context, root, states[0, 0], KEEP_SEED)
    _add_node(memory, 0, 0, 0)
    nodes[0].gain, first, end = 0.0, 0, 1
    planned = 0  # the node to which the plan has led, or -1
    for depth in range(beam.horizon):
        if first == end or end + MAX_LAYER > len(nodes):
            break
        first, end = end, _expand(model, memory, first, end, depth)
        width = (beam.calls - model.search.calls) // (actions * max(1, beam.horizon - depth - 1))
        _narrow(model, memory, first, end, max(1, min(width - 1, MAX_LAYER // edges.shape[1] - 1)))
        is_on_plan = planned >= 0 and depth < beam.plan_length and beam.plan[depth] < edges.shape[1]
        planned = edges[planned, beam.plan[depth]].child + 0 if is_on_plan else -1
        if planned >= 0:
            nodes[planned].like = planned
    for node in range(end - 1, -1, -1):
        if nodes[node].like == node:
            _back_up(memory, node)
    best = action = _best_action(memory, 0, beam.last_action + 0)
    node, beam.plan_length = edges[0, best].child + 0, 0
    while node >= 0 and nodes[node].like == node and beam.plan_length < beam.horizon:
        action = beam.plan[beam.plan_length] = _best_action(memory, node, action)
        node, beam.plan_length = edges[node, action].child + 0, beam.plan_length + 1
    return best
