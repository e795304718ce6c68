"""The planner `bestfirst`. `compiled/best_first/__init__.py` describes the algorithm."""

from typing import Annotated, Any

import msgspec

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.best_first.graph import DEFAULT_MEMORY_MB, GraphSearch
from fml_search.searcher import Searcher


class BestFirstOptions(msgspec.Struct, frozen=True):
    memory_mb: Annotated[int, msgspec.Meta(ge=1, le=8_000)] = DEFAULT_MEMORY_MB


class BestFirst(Searcher[BestFirstOptions]):
    """Searches the graph of states for a win, and keeps that graph from move to move.

    The one option is `memory_mb`, the most that the graph may take.
    """

    name, _options, _searches = "bestfirst", BestFirstOptions(), ("best_first",)

    @property
    def waiting(self) -> bool:
        """Was the last action NIL only to gain time for searching a puzzle?"""
        return self._graph.waiting

    @property
    def exhausted(self) -> bool:
        """Has it searched all that can be reached, and found nothing to gain?"""
        return bool(self._graph.memory.exhausted)

    def _forget(self) -> None:
        self._graph = GraphSearch(self._options.memory_mb)

    def _prepare(self, state: State) -> None:
        self._graph.prepare(state)

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        return self._graph.choose(arguments)

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        return self._graph.branches(names, depth)
