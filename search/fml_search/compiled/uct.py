"""Open-loop UCT with random playouts: the "Base" agent of Soemers et al. (CIG 2016)."""

import math

from numba import from_dtype

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import Header, header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.search import (
    NIL,
    SEARCH,
    Model,
    Search,
    advance,
    base_value,
    branch,
    look,
    may_iterate,
    normalise,
    signature,
    widen,
)
from fml_search.compiled.tree import NODE, NONE, ROOT, Node, Nodes, add_node, back_up, child_for

EXPLORATION = 0.6
PLAYOUT_DEPTH = 10
_TIE_NOISE = 1e-6


@kernel
def _legal(header: Header, index: int) -> int:
    """An avatar with no action has NIL as its only one."""
    return header.actions[index] if header.action_count else NIL


@kernel
def _untried(search: Search, nodes: Nodes, node: int, header: Header) -> int:
    """Return a uniformly chosen legal action that has no child yet, or `NONE`."""
    chosen, found = NONE, 0
    for index in range(max(1, header.action_count)):
        if child_for(nodes, node, _legal(header, index)) == NONE:
            found += 1
            if next_int(search.generator, found) == 0:
                chosen = _legal(header, index)
    return chosen


@kernel
def _most_urgent(search: Search, nodes: Nodes, node: int, header: Header) -> int:
    """Return the child with the highest upper bound. Every legal action must have one."""
    log_visits = math.log(nodes[node].visits)
    best, best_bound = NONE, -math.inf
    for index in range(max(1, header.action_count)):
        place = child_for(nodes, node, _legal(header, index))
        child: Node = nodes[place]
        bound = normalise(search, child.total / child.visits)
        bound += EXPLORATION * math.sqrt(log_visits / child.visits)
        bound += _TIE_NOISE * next_float(search.generator)
        if best == NONE or bound > best_bound:
            best, best_bound = place, bound
    return best


@kernel
def _best_action(search: Search, nodes: Nodes) -> int:
    """Return the root's action with the best mean value; ties fall at random."""
    best, best_mean, ties = NIL, -math.inf, 0
    place = nodes[ROOT].first_child
    while place != NONE:
        child: Node = nodes[place]
        mean = child.total / child.visits
        if mean > best_mean:
            best_mean, ties = mean, 0
        if mean == best_mean:
            ties += 1
            if next_int(search.generator, ties) == 0:
                best = child.action
        place = child.next_sibling
    return best


@entry(signature(BYTES, from_dtype(NODE)[::1]))
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    memory: Bytes,
    root: Bytes,
    work: Bytes,
    nodes: Nodes,
) -> int:
    """Search from `root`, which stays as it is. Once `nodes` is full, the tree stops growing."""
    search: Search = memory.view(SEARCH)[0]
    header = header_of(work)
    model = Model(step, copy, hash, describe, context, memory, search)
    look(model, root, False)
    add_node(nodes, ROOT, NONE, NIL)
    count = 1
    while may_iterate(search):
        branch(model, root, work)
        node, played_out = ROOT, 0
        while not header.done and played_out < PLAYOUT_DEPTH and search.calls < search.max_calls:
            if played_out:
                action = _legal(header, next_int(search.generator, max(1, header.action_count)))
            else:
                action = _untried(search, nodes, node, header)
            if action == NONE:
                node = _most_urgent(search, nodes, node, header)
                action = nodes[node].action
            else:
                played_out += 1
                if count < len(nodes):
                    add_node(nodes, count, node, action)
                    node = count
                    count += 1
            advance(model, work, action)
        widen(search, base_value(header))
        back_up(nodes, node, base_value(header))
    return _best_action(search, nodes)
