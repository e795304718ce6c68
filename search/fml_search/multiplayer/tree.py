"""Owns the memory of decoupled UCT, which `compiled/multiplayer/tree.py` describes."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.multiplayer import (
    JOINT_FUNCTIONS,
    MAX_MOVES,
    MAX_PLAYERS,
    WAITING,
)
from fml_engine.contract.multiplayer.position import Position
from fml_search.compiled.multiplayer import layout
from fml_search.compiled.multiplayer.layout import EDGE, NODE, Memory
from fml_search.compiled.search import NONE
from fml_search.timer import time_had_ns, wall_deadline

MAX_NODES = 2**20
_EDGES_PER_NODE = 8
_SLICE_NS = 200_000_000  # ns, after which compiled code returns so that Ctrl-C is heard


class MoveStats(NamedTuple):
    visits: int
    mean: float  # goal


class JointTree:
    """A tree of joint moves. The arguments are the settings of its `Memory`."""

    def __init__(
        self,
        exploration: float,
        playout_depth: int,
        *,
        log_factor: float = 1.0,
        horizon: int = 2**62,
        tries: int = 1,
    ) -> None:
        self._memory_bytes = np.zeros(layout.MEMORY.itemsize, np.uint8)
        self._keys = np.zeros(layout.KEY_CAPACITY, np.int32)
        self.nodes, self.edges = np.empty(0, NODE), np.empty(0, EDGE)
        memory = self.memory
        memory.exploration, memory.log_factor = exploration, log_factor
        memory.tree_depth, memory.playout_depth = layout.MAX_DEPTH, playout_depth
        memory.horizon, memory.tries = horizon, tries

    @property
    def memory(self) -> Memory:
        """A new view each time, so that a copy of the tree views its own bytes."""
        memory: Memory = self._memory_bytes.view(layout.MEMORY)[0]
        return memory

    def clear(self) -> None:
        self.memory.node_count = self.memory.edge_count = 0

    def grow(self, position: Position, seed: int, max_simulations: int, deadline: int) -> int:
        """Simulate from `position`, which is the root's, and return how often."""
        from fml_search.compiled.multiplayer.tree import simulate  # compiles on import

        self._make_room(max_simulations)
        reseed(self.memory.generator, seed)
        functions = as_arguments(*position.rules, kinds=JOINT_FUNCTIONS)
        states = position.buffer, np.zeros_like(position.buffer), np.zeros_like(position.buffer)
        buffers = self._memory_bytes, self.nodes, self.edges, self._keys
        arguments: Any = *functions, position.context, *states, *buffers
        count = 0
        while count < max_simulations and (count == 0 or time_had_ns() < deadline):
            until = min(wall_deadline(deadline), time.perf_counter_ns() + _SLICE_NS)
            limits: Any = max_simulations - count, until
            count += simulate(*arguments, *limits)
            raise_pending()
        return count

    def move_stats(self, player: int, node: int = 0) -> dict[int, MoveStats]:
        """Return a player's statistics at a node, by move; empty where none was chosen yet."""
        counts, first = self.nodes[node].counts.tolist(), int(self.nodes[node].first_edge)
        first += sum(counts[:player])
        edges = self.edges[first : first + counts[player]].tolist()
        return {move: MoveStats(visits, total / max(visits, 1)) for move, visits, total in edges}

    def best_move(self, player: int, node: int = 0) -> int:
        """Return the player's most visited move."""
        move_stats = self.move_stats(player, node)
        return max(move_stats, key=move_stats.__getitem__, default=WAITING)

    def children(self, node: int) -> Iterator[int]:
        child = int(self.nodes[node].first_child)
        while child != NONE:
            yield child
            child = int(self.nodes[child].sibling)

    def keep(self, played: Sequence[Sequence[int]], position: Position) -> None:
        """Keep what lies below the joint moves that led to `position`, and free the rest."""
        from fml_search.compiled.multiplayer.tree import move_subtree  # compiles on import

        matches = [0] if self.memory.node_count else []
        for joint in map(list, played):
            below = (child for node in matches for child in self.children(node))
            matches = [it for it in below if self.nodes[it].joint[: len(joint)].tolist() == joint]
        legal = [position.moves(player) for player in range(position.header.players)]
        for node in matches:
            if [list(self.move_stats(player, node)) for player in range(len(legal))] == legal:
                memory = self.memory
                kept = np.empty(memory.node_count, NODE), np.empty(memory.edge_count, EDGE)
                move_subtree(self._memory_bytes, self.nodes, self.edges, node, *kept)
                self.nodes, self.edges = kept
                return
        self.clear()

    def _make_room(self, simulations: int) -> None:
        """Resize the arrays by the tree and the budget alone, or results would not repeat."""
        memory, more = self.memory, min(simulations, MAX_NODES)
        nodes = np.empty(min(memory.node_count + more + 1, MAX_NODES), NODE)
        room = min(memory.edge_count + 4 * _EDGES_PER_NODE * more, _EDGES_PER_NODE * MAX_NODES)
        edges = np.empty(room + MAX_PLAYERS * MAX_MOVES, EDGE)
        nodes[: memory.node_count] = self.nodes[: memory.node_count]
        edges[: memory.edge_count] = self.edges[: memory.edge_count]
        self.nodes, self.edges = nodes, edges
