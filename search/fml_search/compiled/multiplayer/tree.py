"""Decoupled UCT (Finnsson and Björnsson, 2008), for turns and simultaneous moves alike.

At a node with N visits, each player picks on its own the move that maximises

    mean goal + C * sqrt(ln(log_factor * N) / n)

over its n tries there, whatever the others played. The joint move leads to the child. A simulation
adds one node, plays on at random, and backs up each player's goal.
"""

import math
from typing import NamedTuple

from numba import from_dtype, types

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
from fml_search.compiled.multiplayer.layout import EDGE, MEMORY, NODE, Edge, Memory, Node
from fml_search.compiled.search import NONE, Array

_NODES, _EDGES = from_dtype(NODE)[::1], from_dtype(EDGE)[::1]


class _Simulation(NamedTuple):
    play: Play
    copy: Copy
    moves: Moves
    goal: Goal
    context: Bytes
    state: Bytes
    spare: Bytes
    memory: Memory
    nodes: Array
    edges: Array
    keys: Keys


@kernel
def uct_value(mean: float, visits: int, parent: int, weight: float, log_factor: float) -> float:
    return mean + weight * math.sqrt(math.log(log_factor * parent) / visits)


@kernel
def _list_moves(sim: _Simulation) -> None:
    """List each player's legal moves, and count a turn unless the same lone player moves on."""
    memory, header, mover, movers = sim.memory, joint_header_of(sim.state), NONE, 0
    for player in range(header.players):
        legal = sim.keys[MAX_PLAYERS + player * MAX_MOVES :]
        count = 0 if header.done else sim.moves(sim.context, sim.state, player, legal)
        memory.counts[player] = count
        if count:
            mover, movers = player, movers + 1
    if movers != 1 or mover != memory.mover:
        memory.mover, memory.turns = mover if movers == 1 else NONE, memory.turns + 1


@kernel
def _with_moves(sim: _Simulation, digest: int) -> int:
    """Mix the listed legal moves into a hash."""
    for player in range(joint_header_of(sim.state).players):
        digest = mix(digest, sim.memory.counts[player])
        for index in range(sim.memory.counts[player]):
            digest = mix(digest, sim.keys[MAX_PLAYERS + player * MAX_MOVES + index])
    return digest


@kernel
def _descend(sim: _Simulation) -> int:
    """Follow the tree to a new node, and return the number of joint moves chosen."""
    memory, header, depth = sim.memory, joint_header_of(sim.state), 0
    _list_moves(sim)
    memory.path[0] = memory.turns = 0
    while not header.done and depth < memory.tree_depth and memory.turns < memory.horizon:
        node: Node = sim.nodes[memory.path[depth]]
        if node.first_edge == NONE and not _add_edges(sim, node):
            break
        first, key = int(node.first_edge), 1
        for player in range(header.players):
            chosen = _select(sim, first, node.counts[player], node.visits)
            memory.chosen[depth * MAX_PLAYERS + player] = chosen
            sim.keys[player] = WAITING if chosen == NONE else sim.edges[chosen].move
            first, key = first + node.counts[player], mix(key, sim.keys[player])
        sim.play(sim.context, sim.state, sim.keys)
        _list_moves(sim)
        key, child = _with_moves(sim, key), int(node.first_child)
        while child != NONE and sim.nodes[child].key != key:
            child = sim.nodes[child].sibling
        depth += 1
        memory.path[depth] = child
        if child == NONE:
            if memory.node_count < len(sim.nodes):
                memory.path[depth] = child = _add_node(sim, key)
                sim.nodes[child].sibling, node.first_child = node.first_child, child
            break
    return depth


@kernel
def _select(sim: _Simulation, first: int, count: int, visits: int) -> int:
    """Return a player's best edge. Ties are random, or symmetric players would move in lockstep."""
    if count < 2:
        return first if count else NONE
    memory, best, best_value, ties = sim.memory, first, -math.inf, 0
    for index in range(first, first + count):
        edge: Edge = sim.edges[index]
        value = math.inf
        if edge.visits:
            mean = edge.total / edge.visits
            value = uct_value(mean, edge.visits, visits, memory.exploration, memory.log_factor)
        if value > best_value:
            best, best_value, ties = index, value, 1
        elif value == best_value:
            ties += 1
            if next_int(memory.generator, ties) == 0:
                best = index
    return best


@kernel
def _add_node(sim: _Simulation, key: int) -> int:
    node: Node = sim.nodes[sim.memory.node_count]
    node.key, node.visits = key, 0
    node.first_child = node.sibling = node.first_edge = NONE
    for player in range(MAX_PLAYERS):
        node.joint[player], node.counts[player], node.totals[player] = sim.keys[player], 0, 0.0
    sim.memory.node_count += 1
    return int(sim.memory.node_count - 1)


@kernel
def _add_edges(sim: _Simulation, node: Node) -> bool:
    """Give the node an edge for each listed move. Return False if there is no room."""
    memory, players, needed = sim.memory, joint_header_of(sim.state).players, 0
    for player in range(players):
        needed += memory.counts[player]
    if memory.edge_count + needed > len(sim.edges):
        return False
    node.first_edge = memory.edge_count
    for player in range(players):
        node.counts[player] = memory.counts[player]
        for index in range(memory.counts[player]):
            edge: Edge = sim.edges[memory.edge_count]
            edge.move = sim.keys[MAX_PLAYERS + player * MAX_MOVES + index]
            edge.visits, edge.total = 0, 0.0
            memory.edge_count += 1
    return True


@kernel
def _play_out(sim: _Simulation) -> None:
    memory, header = sim.memory, joint_header_of(sim.state)
    for _ in range(memory.playout_depth):
        if header.done or memory.turns >= memory.horizon:
            break
        if memory.tries > 1 and memory.mover != NONE:
            sim.keys[memory.mover] = _greedy_move(sim, memory.mover)
        else:
            for player in range(header.players):
                sim.keys[player] = _random_move(sim, player)
        sim.play(sim.context, sim.state, sim.keys)
        _list_moves(sim)


@kernel
def _random_move(sim: _Simulation, player: int) -> int:
    count = sim.memory.counts[player]
    pick = next_int(sim.memory.generator, count) if count > 1 else 0
    return int(sim.keys[MAX_PLAYERS + player * MAX_MOVES + pick]) if count else WAITING


@kernel
def _greedy_move(sim: _Simulation, mover: int) -> int:
    """Of `tries` random moves, return the one after which the game's estimate is highest."""
    memory, legal = sim.memory, sim.keys[MAX_PLAYERS + mover * MAX_MOVES :]
    for player in range(joint_header_of(sim.state).players):
        sim.keys[player] = WAITING
    count, best, best_value = memory.counts[mover], legal[0], -math.inf
    for index in range(min(memory.tries, count) if count > 1 else 0):
        pick = index + next_int(memory.generator, count - index)
        sim.keys[mover], legal[pick] = legal[pick], legal[index]
        sim.copy(sim.context, sim.state, sim.spare, next_bits(memory.generator, 32))
        sim.play(sim.context, sim.spare, sim.keys)
        value = sim.goal(sim.context, sim.spare, mover)
        if value > best_value:
            best, best_value = sim.keys[mover], value
    return int(best)


@kernel
def _back_up(sim: _Simulation, depth: int, players: int) -> None:
    memory = sim.memory
    for level in range(depth + 1):
        if memory.path[level] != NONE:
            node: Node = sim.nodes[memory.path[level]]
            node.visits += 1
            for player in range(players):
                node.totals[player] += memory.goals[player]
                if level < depth and memory.chosen[level * MAX_PLAYERS + player] != NONE:
                    edge: Edge = sim.edges[memory.chosen[level * MAX_PLAYERS + player]]
                    edge.visits += 1
                    edge.total += memory.goals[player]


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
    memory_bytes: Bytes,
    nodes: Array,
    edges: Array,
    keys: Keys,
    max_simulations: int,
    deadline: int,
) -> int:
    """Run from 1 to `max_simulations` simulations, and return their count.

    A full tree is searched on without growing.
    """
    memory: Memory = memory_bytes.view(MEMORY)[0]
    sim = _Simulation(play, copy, moves, goal, context, state, spare, memory, nodes, edges, keys)
    if memory.node_count == 0:
        _add_node(sim, 0)
    count = 0
    while count < max_simulations and (count == 0 or nanoseconds() < deadline):
        copy(context, root, state, next_bits(memory.generator, 32))
        depth = _descend(sim)
        _play_out(sim)
        for player in range(joint_header_of(root).players):
            memory.goals[player] = goal(context, state, player)
        _back_up(sim, depth, joint_header_of(root).players)
        count += 1
    return count


@entry(types.void(BYTES, _NODES, _EDGES, types.int64, _NODES, _EDGES))
def move_subtree(
    memory_bytes: Bytes,
    nodes: Array,
    edges: Array,
    root: int,
    new_nodes: Array,
    new_edges: Array,
) -> None:
    """Copy what lies below `root` to arrays that have room for the whole tree."""
    memory: Memory = memory_bytes.view(MEMORY)[0]
    new_nodes[0] = nodes[root]
    new_nodes[0].sibling = NONE
    index, memory.node_count, memory.edge_count = 0, 1, 0
    while index < memory.node_count:
        node: Node = new_nodes[index]
        if node.first_edge != NONE:
            old, node.first_edge = int(node.first_edge), memory.edge_count
            for player in range(MAX_PLAYERS):
                for _ in range(node.counts[player]):
                    new_edges[memory.edge_count] = edges[old]
                    old, memory.edge_count = old + 1, memory.edge_count + 1
        child = int(node.first_child)
        node.first_child = NONE if child == NONE else memory.node_count
        while child != NONE:
            new_nodes[memory.node_count] = nodes[child]
            child = nodes[child].sibling
            new_nodes[memory.node_count].sibling = NONE if child == NONE else memory.node_count + 1
            memory.node_count += 1
        index += 1
