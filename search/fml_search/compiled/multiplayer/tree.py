"""UCT in which each player chooses on its own, and children are keyed by the joint move."""

import math
from typing import Any, NamedTuple

from numba import from_dtype, types
from numpy.typing import NDArray

from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.generator import next_bits, next_int
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.interface import Copy, Hash
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import (
    JOINT_FUNCTIONS,
    KEYS,
    MAX_MOVES,
    MAX_PLAYERS,
    WAITING,
    Goal,
    Keys,
    Moves,
    Play,
    joint_header_of,
)
from fml_search.compiled.multiplayer.layout import EDGE, NODE, NONE, WORK, Edge, Node, Work

_NODES, _EDGES = from_dtype(NODE)[::1], from_dtype(EDGE)[::1]


class _Run(NamedTuple):
    play: Play
    copy: Copy
    moves: Moves
    goal: Goal
    context: Bytes
    state: Bytes
    spare: Bytes
    work: Work
    nodes: NDArray[Any]
    edges: NDArray[Any]
    keys: Keys


@kernel
def uct_value(mean: float, visits: int, parent: int, weight: float, log_factor: float) -> float:
    return mean + weight * math.sqrt(math.log(log_factor * parent) / visits)


@kernel
def _list_moves(run: _Run) -> None:
    """A turn lasts for as long as one player moves and the others wait."""
    work, header, mover, movers = run.work, joint_header_of(run.state), NONE, 0
    for player in range(header.players):
        legal = run.keys[MAX_PLAYERS + player * MAX_MOVES :]
        count = 0 if header.done else run.moves(run.context, run.state, player, legal)
        work.counts[player] = count
        if count:
            mover, movers = player, movers + 1
    if movers != 1 or mover != work.mover:
        work.mover, work.turns = mover if movers == 1 else NONE, work.turns + 1


@kernel
def _with_moves(run: _Run, digest: int) -> int:
    for player in range(joint_header_of(run.state).players):
        digest = mix(digest, run.work.counts[player])
        for index in range(run.work.counts[player]):
            digest = mix(digest, run.keys[MAX_PLAYERS + player * MAX_MOVES + index])
    return digest


@kernel
def _descend(run: _Run) -> int:
    """Follow the tree to a new node, and return the number of joint moves chosen."""
    work, header, depth = run.work, joint_header_of(run.state), 0
    _list_moves(run)
    work.path[0] = work.turns = 0
    while not header.done and depth < work.tree_depth and work.turns < work.horizon:
        node: Node = run.nodes[work.path[depth]]
        if node.first_edge == NONE and not _add_edges(run, node):
            break
        first, key = int(node.first_edge), 1
        for player in range(header.players):
            chosen = _select(run, first, node.counts[player], node.visits)
            work.chosen[depth * MAX_PLAYERS + player] = chosen
            run.keys[player] = WAITING if chosen == NONE else run.edges[chosen].move
            first, key = first + node.counts[player], mix(key, run.keys[player])
        run.play(run.context, run.state, run.keys)
        _list_moves(run)
        key, child = _with_moves(run, key), int(node.first_child)
        while child != NONE and run.nodes[child].key != key:
            child = run.nodes[child].sibling
        depth += 1
        work.path[depth] = child
        if child == NONE:
            if work.node_count < len(run.nodes):
                work.path[depth] = child = _add_node(run, key)
                run.nodes[child].sibling, node.first_child = node.first_child, child
            break
    return depth


@kernel
def _select(run: _Run, first: int, count: int, visits: int) -> int:
    """Ties are broken at random, or symmetric players would move in lockstep."""
    if count < 2:
        return first if count else NONE
    work, best, best_value, ties = run.work, first, -math.inf, 0
    for index in range(first, first + count):
        edge: Edge = run.edges[index]
        value = math.inf
        if edge.visits:
            mean = edge.total / edge.visits
            value = uct_value(mean, edge.visits, visits, work.exploration, work.log_factor)
        if value > best_value:
            best, best_value, ties = index, value, 1
        elif value == best_value:
            ties += 1
            if next_int(work.generator, ties) == 0:
                best = index
    return best


@kernel
def _add_node(run: _Run, key: int) -> int:
    node: Node = run.nodes[run.work.node_count]
    node.key, node.visits = key, 0
    node.first_child = node.sibling = node.first_edge = NONE
    for player in range(MAX_PLAYERS):
        node.joint[player], node.counts[player], node.totals[player] = run.keys[player], 0, 0.0
    run.work.node_count += 1
    return int(run.work.node_count - 1)


@kernel
def _add_edges(run: _Run, node: Node) -> bool:
    work, players, needed = run.work, joint_header_of(run.state).players, 0
    for player in range(players):
        needed += work.counts[player]
    if work.edge_count + needed > len(run.edges):
        return False
    node.first_edge = work.edge_count
    for player in range(players):
        node.counts[player] = work.counts[player]
        for index in range(work.counts[player]):
            edge: Edge = run.edges[work.edge_count]
            edge.move = run.keys[MAX_PLAYERS + player * MAX_MOVES + index]
            edge.visits, edge.total = 0, 0.0
            work.edge_count += 1
    return True


@kernel
def _play_out(run: _Run) -> None:
    work, header = run.work, joint_header_of(run.state)
    for _ in range(work.playout_depth):
        if header.done or work.turns >= work.horizon:
            break
        if work.tries > 1 and work.mover != NONE:
            run.keys[work.mover] = _best_try(run, work.mover)
        else:
            for player in range(header.players):
                run.keys[player] = _random_move(run, player)
        run.play(run.context, run.state, run.keys)
        _list_moves(run)


@kernel
def _random_move(run: _Run, player: int) -> int:
    count = run.work.counts[player]
    pick = next_int(run.work.generator, count) if count > 1 else 0
    return int(run.keys[MAX_PLAYERS + player * MAX_MOVES + pick]) if count else WAITING


@kernel
def _best_try(run: _Run, mover: int) -> int:
    """Of some different moves, return the one after which the game's estimate is highest."""
    work, legal = run.work, run.keys[MAX_PLAYERS + mover * MAX_MOVES :]
    for player in range(joint_header_of(run.state).players):
        run.keys[player] = WAITING
    count, best, best_value = work.counts[mover], legal[0], -math.inf
    for index in range(min(work.tries, count) if count > 1 else 0):
        pick = index + next_int(work.generator, count - index)
        run.keys[mover], legal[pick] = legal[pick], legal[index]
        run.copy(run.context, run.state, run.spare, next_bits(work.generator, 32))
        run.play(run.context, run.spare, run.keys)
        value = run.goal(run.context, run.spare, mover)
        if value > best_value:
            best, best_value = run.keys[mover], value
    return int(best)


@kernel
def _back_up(run: _Run, depth: int, players: int) -> None:
    work = run.work
    for level in range(depth + 1):
        if work.path[level] != NONE:
            node: Node = run.nodes[work.path[level]]
            node.visits += 1
            for player in range(players):
                node.totals[player] += work.goals[player]
                if level < depth and work.chosen[level * MAX_PLAYERS + player] != NONE:
                    edge: Edge = run.edges[work.chosen[level * MAX_PLAYERS + player]]
                    edge.visits += 1
                    edge.total += work.goals[player]


@entry(types.int64(*JOINT_FUNCTIONS, *[BYTES] * 5, _NODES, _EDGES, KEYS, types.int64, types.int64))
def simulate(
    play: Play,
    copy: Copy,
    hash: Hash,
    moves: Moves,
    goal: Goal,
    context: Bytes,
    root: Bytes,
    state: Bytes,
    spare: Bytes,
    memory: Bytes,
    nodes: NDArray[Any],
    edges: NDArray[Any],
    keys: Keys,
    most: int,
    deadline: int,
) -> int:
    """Grow the tree by 1 to `most` simulations, and return their count. A full tree stays so."""
    work: Work = memory.view(WORK)[0]
    run = _Run(play, copy, moves, goal, context, state, spare, work, nodes, edges, keys)
    if work.node_count == 0:
        _add_node(run, 0)
    count = 0
    while count < most and (count == 0 or nanoseconds() < deadline):
        copy(context, root, state, next_bits(work.generator, 32))
        depth = _descend(run)
        _play_out(run)
        for player in range(joint_header_of(root).players):
            work.goals[player] = goal(context, state, player)
        _back_up(run, depth, joint_header_of(root).players)
        count += 1
    return count


@entry(types.void(BYTES, _NODES, _EDGES, types.int64, _NODES, _EDGES))
def move_subtree(
    memory: Bytes,
    nodes: NDArray[Any],
    edges: NDArray[Any],
    root: int,
    new_nodes: NDArray[Any],
    new_edges: NDArray[Any],
) -> None:
    """Copy what lies below `root` to arrays that have room for the whole tree."""
    work: Work = memory.view(WORK)[0]
    new_nodes[0] = nodes[root]
    new_nodes[0].sibling = NONE
    index, work.node_count, work.edge_count = 0, 1, 0
    while index < work.node_count:
        node: Node = new_nodes[index]
        if node.first_edge != NONE:
            old, node.first_edge = int(node.first_edge), work.edge_count
            for player in range(MAX_PLAYERS):
                for _ in range(node.counts[player]):
                    new_edges[work.edge_count] = edges[old]
                    old, work.edge_count = old + 1, work.edge_count + 1
        child = int(node.first_child)
        node.first_child = NONE if child == NONE else work.node_count
        while child != NONE:
            new_nodes[work.node_count] = nodes[child]
            child = nodes[child].sibling
            new_nodes[work.node_count].sibling = NONE if child == NONE else work.node_count + 1
            work.node_count += 1
        index += 1
