"""Monte Carlo tree search."""

import math
from typing import Any, get_args

import msgspec
import numpy as np

from fml_engine.contract.bridge.state import Heuristic
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.state import State
from fml_search.base import DEFAULT_CALLS, Branch, Searcher
from fml_search.compiled.mcts.mind import MIND, Mind
from fml_search.compiled.mcts.tree import MAX_NODES, mean_of
from fml_search.compiled.search import NIL, NONE
from fml_search.graph import Graph
from fml_search.mcts_options import DEFAULT, PRESETS
from fml_search.multiplayer.deepening import Deepening
from fml_search.multiplayer.searcher import JointSearcher
from fml_search.multiplayer.uct import UCT
from fml_search.multiplayer.voting import PlainMCTS
from fml_search.options import with_options
from fml_search.values import ValueSearch

STORE_BYTES = 2**26
MAX_SURPRISES = 8


class MCTS(Searcher):
    """Open-loop tree search that plans on true and learned states alike.

    Give the budget of a move as `calls` to the model's step (900 by default) or as `ms` of wall
    time. With `calls`, the same seed gives the same moves. `preset` is "sample", "maastcts2" or
    None for our strongest setting, and `options` change single parts of it. What it learns is
    kept until `reset`, or until it is given a state of an earlier tick.
    """

    name = "mcts"

    def __init__(
        self,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        preset: str | None = None,
        heuristic: Heuristic | str | None = None,
        **options: Any,
    ) -> None:
        if preset not in (None, *PRESETS):
            raise InputError(f"unknown preset {preset!r}; {suggest(preset, PRESETS)}")
        self._chosen = with_options(DEFAULT if preset is None else PRESETS[preset], options)
        self._ring = np.empty(STORE_BYTES, np.uint8)
        self._work = self._spare = np.empty(0, np.uint8)
        self._graph, self._values = Graph(), ValueSearch()
        super().__init__(calls, ms, seed, heuristic)

    @property
    def algorithm(self) -> str:
        """The search that chose the last action. Some worlds are handed over from the tree."""
        if self._stand_in:
            return self._stand_in.name
        if self._by_values:
            return "value search"
        return "graph search" if self._by_graph else "tree search"

    @property
    def _pondering(self) -> bool:
        """The last action was NIL only to search a puzzle further."""
        return self._by_graph and self._graph.waiting

    def _options(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self._chosen)

    def _for_players(self, position: Position) -> JointSearcher[Any]:
        if self._chosen != DEFAULT or self.heuristic:
            return super()._for_players(position)
        kind = PlainMCTS if position.hides else UCT if position.roles[1:] else Deepening
        return kind(calls=self.calls, ms=self.ms, seed=self.seed)

    def _forget(self) -> None:
        self._kept = np.zeros(MIND.itemsize, np.uint8)
        self._mind: Mind = self._kept.view(MIND)[0]
        self._graph.forget()
        self._values.forget()
        self._by_graph = self._by_values = False
        self._calls_before = 0
        mind = self._mind
        mind.tree.capacity = MAX_NODES
        mind.history.lowest, mind.history.highest = math.inf, -math.inf
        for field in msgspec.structs.fields(self._chosen):
            value = getattr(self._chosen, field.name)
            code = get_args(field.type).index(value) if isinstance(value, str) else value
            if field.name != "value_search":
                setattr(mind.settings, field.name, code)

    def _prepare(self, state: State) -> None:
        self._by_values = self._chosen.value_search and not state.shows_objects
        if self._by_values:
            self._values.prepare(state, self.calls or self._calls_before or DEFAULT_CALLS)
            return
        from fml_search.compiled.mcts.move import choose_action  # compiles on import

        self._entry: Any = choose_action
        self._mind.settings.may_wait = self._chosen.may_wait and state.action_names[NIL] == "NIL"
        if self._chosen.graph_search and not self._mind.no_puzzle:
            self._graph.prepare(state)
        if len(self._work) != len(state.buffer):
            self._work, self._spare = np.empty_like(state.buffer), np.empty_like(state.buffer)

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        if self._by_values:
            action, self._calls_before = self._values.choose(arguments), self.calls_used
            return action
        action = int(self._entry(*arguments, self._work, self._spare, self._ring, self._kept))
        self._by_graph = action == NONE
        if self._by_graph:
            graph, failures = self._graph, self._graph.failures
            action = graph.choose(arguments)
            if graph.failures > failures:
                self._mind.trials = 0  # test for determinism again
            self._mind.no_puzzle = graph.exhausted or graph.failures > MAX_SURPRISES
        return action

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        if self._by_values:
            return self._values.branches(names) if depth else []
        if self._by_graph:
            return self._graph.branches(names, depth)
        return self._below(self._mind.tree.root, names, depth)

    def _below(self, parent: int, names: tuple[str, ...], depth: int) -> list[Branch]:
        mind, found = self._mind, []
        nodes = mind.tree.nodes
        pending = 0 if mind.deterministic else int(mind.move - nodes[parent].aged_at)
        place = nodes[parent].first_child if depth else NONE
        while place != NONE:
            node = nodes[place]
            flags = {
                "unsafe": node.unsafe,
                "not novel": not node.novel,
                "can lose": node.can_lose,
                "trapped": node.trapped,
            }
            visits = float(node.visits) * self._chosen.tree_reuse_gamma**pending
            notes = tuple(note for note, holds in flags.items() if holds)
            children = self._below(place, names, depth - 1)
            found.append(Branch(names[node.action], visits, float(mean_of(node)), notes, children))
            place = node.next_sibling
        return sorted(found, key=lambda branch: names.index(branch.action))
