"""Monte Carlo tree search."""

from typing import Any

import numpy as np

from fml_engine.contract.state import State
from fml_search.compiled.tree import NODE, NONE, ROOT
from fml_search.searcher import Branch, Searcher

MAX_NODES = 2**20


class MCTS(Searcher):
    """Open-loop UCT that plans on true and learned states alike."""

    name = "mcts"

    def __init__(
        self, *, calls: int | None = None, ms: float | None = None, seed: int = 0, **options: Any
    ) -> None:
        super().__init__(calls, ms, seed)
        self._nodes = np.empty(min(self.calls or MAX_NODES, MAX_NODES) + 1, NODE)
        self._work = np.empty(0, np.uint8)

    def _forget(self) -> None:
        pass

    def _prepare(self, state: State) -> None:
        from fml_search.compiled.uct import choose_action  # compiles on import

        self._entry: Any = choose_action
        if len(self._work) != len(state.buffer):
            self._work = np.empty_like(state.buffer)

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        return int(self._entry(*arguments, self._work, self._nodes))

    def _branches(self, names: tuple[str, ...], depth: int, parent: int = ROOT) -> list[Branch]:
        found, child = [], self._nodes[parent].first_child
        while depth and child != NONE:
            node = self._nodes[child]
            below = self._branches(names, depth - 1, child)
            found.append(
                Branch(names[node.action], node.visits, node.total / node.visits, (), below)
            )
            child = node.next_sibling
        return found
