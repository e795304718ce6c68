"""The one tree search of games of several players."""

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
from fml_search.compiled.multiplayer.layout import EDGE, KEY_ROOM, MAX_DEPTH, NODE, NONE, WORK, Work
from fml_search.timer import time_had_ns, wall_deadline

MAX_NODES = 2**20
_EDGES_EACH = 8
_SLICE = 200_000_000  # ns, after which compiled code returns so that Ctrl-C is heard


class Tally(NamedTuple):
    visits: int
    mean: float  # goal


class JointTree:
    def __init__(
        self,
        exploration: float,
        playout_depth: int,
        *,
        log_factor: float = 1.0,
        horizon: int = 2**62,
        tries: int = 1,
    ) -> None:
        self._memory, self._keys = np.zeros(WORK.itemsize, np.uint8), np.zeros(KEY_ROOM, np.int32)
        self.nodes, self.edges = np.empty(0, NODE), np.empty(0, EDGE)
        work = self.work
        work.exploration, work.log_factor = exploration, log_factor
        work.tree_depth, work.playout_depth = MAX_DEPTH, playout_depth
        work.horizon, work.tries = horizon, tries

    @property
    def work(self) -> Work:
        work: Work = self._memory.view(WORK)[0]
        return work

    def clear(self) -> None:
        self.work.node_count = self.work.edge_count = 0

    def grow(self, position: Position, seed: int, most: int, deadline: int) -> int:
        """Simulate from `position`, which is the root's, and return how often."""
        from fml_search.compiled.multiplayer.tree import simulate  # compiles on import

        self._make_room(most)
        reseed(self.work.generator, seed)
        functions = as_arguments(*position.rules, kinds=JOINT_FUNCTIONS)
        states = position.buffer, np.zeros_like(position.buffer), np.zeros_like(position.buffer)
        own = self._memory, self.nodes, self.edges, self._keys
        count = 0
        while count < most and (count == 0 or time_had_ns() < deadline):
            until = min(wall_deadline(deadline), time.perf_counter_ns() + _SLICE)
            arguments: Any = *functions, position.context, *states, *own, most - count, until
            count += simulate(*arguments)
            raise_pending()
        return count

    def tallies(self, player: int, node: int = 0) -> dict[int, Tally]:
        """By move; empty where none was chosen yet."""
        counts, first = self.nodes[node].counts.tolist(), int(self.nodes[node].first_edge)
        first += sum(counts[:player])
        own = self.edges[first : first + counts[player]].tolist()
        return {move: Tally(visits, total / max(visits, 1)) for move, visits, total in own}

    def best_move(self, player: int, node: int = 0) -> int:
        """The most visited one."""
        tallies = self.tallies(player, node)
        return max(tallies, key=tallies.__getitem__, default=WAITING)

    def children(self, node: int) -> Iterator[int]:
        child = int(self.nodes[node].first_child)
        while child != NONE:
            yield child
            child = int(self.nodes[child].sibling)

    def keep(self, played: Sequence[Sequence[int]], position: Position) -> None:
        """Keep what lies below the joint moves that led to `position`, and free the rest."""
        from fml_search.compiled.multiplayer.tree import move_subtree

        found = [0] if self.work.node_count else []
        for joint in map(list, played):
            below = (child for node in found for child in self.children(node))
            found = [it for it in below if self.nodes[it].joint[: len(joint)].tolist() == joint]
        legal = [position.moves(player) for player in range(position.header.players)]
        for node in found:
            if [list(self.tallies(player, node)) for player in range(len(legal))] == legal:
                kept = np.empty(self.work.node_count, NODE), np.empty(self.work.edge_count, EDGE)
                move_subtree(self._memory, self.nodes, self.edges, node, *kept)
                self.nodes, self.edges = kept
                return
        self.clear()

    def _make_room(self, simulations: int) -> None:
        """The room depends on the tree and the budget alone, or results would not repeat."""
        work, more = self.work, min(simulations, MAX_NODES)
        nodes = np.empty(min(work.node_count + more + 1, MAX_NODES), NODE)
        room = min(work.edge_count + 4 * _EDGES_EACH * more, _EDGES_EACH * MAX_NODES)
        edges = np.empty(room + MAX_PLAYERS * MAX_MOVES, EDGE)
        nodes[: work.node_count] = self.nodes[: work.node_count]
        edges[: work.edge_count] = self.edges[: work.edge_count]
        self.nodes, self.edges = nodes, edges
