"""Owns the memory of the compiled tree search, and passes puzzles on to the graph search."""

import math
from typing import Any, get_args

import msgspec
import numpy as np

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.best_first.graph import GraphSearch
from fml_search.compiled.mcts.memory import MEMORY, SearchMemory
from fml_search.compiled.mcts.tree import MAX_NODES, mean_of
from fml_search.compiled.search import NIL, NONE
from fml_search.mcts.options import MCTSOptions

CACHE_BYTES = 2**26  # of the states that are cached at nodes
MAX_MISPREDICTIONS = 8  # by the graph search, after which the tree plays the rest of the episode


class TreeSearch:
    """The search that `compiled/mcts/` describes. Its buffers are reused across episodes."""

    def __init__(self) -> None:
        self._cache_bytes = np.empty(CACHE_BYTES, np.uint8)
        self._work = self._spare = np.empty(0, np.uint8)

    def begin_episode(self, options: MCTSOptions) -> None:
        self._options, self._graph, self._by_graph = options, GraphSearch(), False
        self._memory_bytes = np.zeros(MEMORY.itemsize, np.uint8)
        self.memory: SearchMemory = self._memory_bytes.view(MEMORY)[0]
        self.memory.tree.capacity = MAX_NODES
        self.memory.history.lowest, self.memory.history.highest = math.inf, -math.inf
        for field in msgspec.structs.fields(options):
            value = getattr(options, field.name)
            code = get_args(field.type).index(value) if isinstance(value, str) else value
            if field.name not in ("value_search", "value_discount"):
                setattr(self.memory.settings, field.name, code)

    def forget_predictions(self) -> None:
        """Drop the graph and the tree, and keep what is known of types and visited cells."""
        self._graph = GraphSearch()
        self.memory.root_actions = NONE  # no state has these, so the tree is not reused

    @property
    def name(self) -> str:
        return "graph search" if self._by_graph else "tree search"

    @property
    def waiting(self) -> bool:
        return self._by_graph and self._graph.waiting

    @property
    def exhausted(self) -> bool:
        return bool(self._graph.memory.exhausted)

    def prepare(self, state: State, expected_calls: int) -> None:
        """Import the compiled search and size the buffers."""
        from fml_search.compiled.mcts.move import choose_action  # compiles on import

        self._entry: Any = choose_action
        self.memory.settings.may_wait = self._options.may_wait and state.action_names[NIL] == "NIL"
        if self._options.graph_search and not self.memory.not_a_puzzle:
            self._graph.prepare(state)
        if len(self._work) != len(state.buffer):
            self._work, self._spare = np.empty_like(state.buffer), np.empty_like(state.buffer)

    def choose(self, arguments: tuple[Any, ...]) -> int:
        """Search. The kernel returns `NONE` to leave the rest of the budget to the graph search."""
        buffers = self._work, self._spare, self._cache_bytes, self._memory_bytes
        action = int(self._entry(*arguments, *buffers))
        self._by_graph = action == NONE
        if self._by_graph:
            graph = self._graph.memory
            before, action = graph.mispredictions, self._graph.choose(arguments)
            if graph.mispredictions > before:
                self.memory.passed_trials = 0  # test for determinism again
            self.memory.not_a_puzzle = graph.exhausted or graph.mispredictions > MAX_MISPREDICTIONS
        return action

    def branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        if self._by_graph:
            return self._graph.branches(names, depth)
        return self._below(self.memory.tree.root, names, depth)

    def _below(self, parent: int, names: tuple[str, ...], depth: int) -> list[Branch]:
        memory, branches = self.memory, []
        nodes = memory.tree.nodes
        pending_decays = 0 if memory.deterministic else int(memory.move - nodes[parent].decayed_at)
        index = nodes[parent].first_child if depth else NONE
        while index != NONE:
            node = nodes[index]
            flags = {
                "unsafe": node.unsafe,
                "not novel": not node.novel,
                "can lose": node.can_lose,
                "trapped": node.trapped,
            }
            visits = float(node.visits) * self._options.tree_reuse_gamma**pending_decays
            notes = tuple(note for note, holds in flags.items() if holds)
            below = self._below(index, names, depth - 1)
            branches.append(Branch(names[node.action], visits, float(mean_of(node)), notes, below))
            index = node.next_sibling
        return sorted(branches, key=lambda branch: names.index(branch.action))
