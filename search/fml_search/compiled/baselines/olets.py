"""Open loop expectimax tree search, with which Couëtoux won the GVGAI competition of 2014.

See Perez-Liebana et al. (2016). There are no rollouts: an iteration adds one node and values its
state. With n visits, of which e ended at the node with a total value of E,

    expectimax = (E + (n - e) * the children's highest expectimax) / n

Selection maximises expectimax + sqrt(2 * ln(N + 1) / n) - taboo, for N visits of the parent.
"""

import math

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import LOSS, WIN, Header, header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.baselines.layout import NODE, Node
from fml_search.compiled.search import (
    NIL,
    SEARCH,
    Array,
    Model,
    Search,
    action_count,
    advance,
    fork,
    legal_action,
    may_iterate,
    signature,
)

RANDOM_SHARE = 0.05
TABOO = 0.5


@kernel
def value_of(header: Header, depth: int) -> float:
    """Return the score, with a bonus for a win and a penalty for a loss that falls with depth."""
    weight = 1 + abs(header.score)
    if header.outcome == WIN:
        return header.score + 100 * weight
    if header.outcome == LOSS:
        return header.score - 2000 * weight / (1 + depth) ** 2
    return header.score


@kernel
def _select(search: Search, nodes: Array, children: Array, parent: int, header: Header) -> int:
    """Return an untried action, or else the best one, or with `RANDOM_SHARE` a random one."""
    at_random = next_float(search.generator) < RANDOM_SHARE
    log_visits = math.log(nodes[parent].visits + 1)
    best, best_rank = NIL, (-math.inf, 0.0)
    for index in range(action_count(header)):
        action = legal_action(header, index)
        child: Node = nodes[children[parent, action]]
        if children[parent, action] == 0:
            ucb_score = math.inf
        elif at_random:
            ucb_score = 0.0
        else:
            bonus = math.sqrt(2 * log_visits / (child.visits + 1e-4))
            ucb_score = child.expectimax + bonus - child.taboo
        rank = ucb_score, next_float(search.generator)
        if rank > best_rank:
            best, best_rank = action, rank
    return best


@kernel
def back_up(nodes: Array, children: Array, path: Array, depth: int, value: float) -> None:
    nodes[path[depth]].endings += 1
    nodes[path[depth]].ending_total += value
    for level in range(depth, -1, -1):
        node: Node = nodes[path[level]]
        node.visits += 1
        node.total += value
        best = -math.inf
        for child in children[path[level]]:
            if child:
                best = max(best, nodes[child].expectimax)
        if best == -math.inf:
            node.expectimax = node.total / node.visits
        else:
            passed = node.visits - node.endings
            node.expectimax = (node.ending_total + passed * best) / node.visits


@kernel
def _most_visited(search: Search, nodes: Array, children: Array, root: Header) -> int:
    best, best_rank = NIL, (0.0, 0.0, 0.0)
    for index in range(action_count(root)):
        child = children[0, legal_action(root, index)]
        rank = nodes[child].visits, nodes[child].total, next_float(search.generator)
        if child and rank > best_rank:
            best, best_rank = legal_action(root, index), rank
    return best


_INTS = types.int64[::1]


@entry(signature(BYTES, from_dtype(NODE)[::1], types.int32[:, ::1], _INTS, _INTS, _INTS))
def search_tree(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    work: Bytes,
    nodes: Array,
    children: Array,
    size: Array,
    path: Array,
    recent_cells: Array,
) -> int:
    """Grow a `TableTree`, and return the action to play. `path` has room for every node."""
    search: Search = search_bytes.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, search_bytes, search)
    header = header_of(work)
    path[0] = 0
    while may_iterate(search):
        fork(model, root, work)
        depth, ended = 0, False
        while not ended and (depth == 0 or may_iterate(search)):
            parent = path[depth]
            action = _select(search, nodes, children, parent, header)
            if children[parent, action] == 0:
                ended = True
                if size[0] == len(nodes):
                    break
                children[parent, action] = size[0]
                size[0] += 1
            advance(model, work, action)
            depth += 1
            path[depth] = children[parent, action]
            node: Node = nodes[path[depth]]
            ended = ended or header.done or (depth == 1 and not node.reached)
            if not node.reached:
                node.reached, node.taboo = True, 0.0
                for cell in recent_cells:
                    if cell == header.avatar_cell and cell >= 0:
                        node.taboo = TABOO
        if ended:
            back_up(nodes, children, path, depth, value_of(header, depth))
    return _most_visited(search, nodes, children, header_of(root))
