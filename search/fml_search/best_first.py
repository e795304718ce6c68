"""Best-first graph search, ordered by novelty."""

from typing import Annotated, Any

import msgspec

from fml_engine.contract.bridge.state import Heuristic
from fml_engine.contract.state import State
from fml_search.base import Branch, Searcher
from fml_search.graph import DEFAULT_MEMORY_MB, Graph
from fml_search.options import with_options


class Options(msgspec.Struct, frozen=True):
    memory_mb: Annotated[int, msgspec.Meta(ge=1, le=8_000)] = DEFAULT_MEMORY_MB


class BestFirst(Searcher):
    """Searches the graph of positions for a win, and keeps that graph from move to move.

    The one option is `memory_mb`, the most that the graph may take.
    """

    name = "bestfirst"

    def __init__(
        self,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        heuristic: Heuristic | str | None = None,
        **options: Any,
    ) -> None:
        self._chosen = with_options(Options(), options)
        self._graph = Graph(self._chosen.memory_mb)
        super().__init__(calls, ms, seed, heuristic)

    def _options(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self._chosen)

    def _forget(self) -> None:
        self._graph.forget()

    def _prepare(self, state: State) -> None:
        self._graph.prepare(state)

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        return self._graph.choose(arguments)

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        return self._graph.branches(names, depth)
