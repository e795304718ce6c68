"""Monte Carlo tree search."""

import math
from numbers import Real

import numpy as np

from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.errors import InputError, require_count, require_kind
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State
from fml_search.compiled.search import NIL, SEARCH, UNLIMITED, Search
from fml_search.compiled.tree import NODE

DEFAULT_CALLS = 900
MAX_NODES = 2**20
MAX_MS = 3_600_000


class MCTS:
    """Open-loop UCT that plans on true and learned states alike.

    Give the budget of a move as `calls` to the model's step (900 by default) or as `ms` of wall
    time. With `calls`, the same seed gives the same moves. One planner serves one episode,
    until `reset`.
    """

    def __init__(self, *, calls: int | None = None, ms: float | None = None, seed: int = 0) -> None:
        if ms is None:
            calls = require_count("calls", DEFAULT_CALLS if calls is None else calls)
        elif calls is not None:
            raise InputError("both calls and ms are given; choose one kind of budget")
        elif not (isinstance(ms, Real) and 0 < float(ms) <= MAX_MS):
            raise InputError(f"ms is {ms!r}; give a number above 0 and up to {MAX_MS:,}")
        self.calls, self.ms, self.seed = calls, ms, seed
        self._nodes = np.empty(min(calls or MAX_NODES, MAX_NODES) + 1, NODE)
        self._memory = np.zeros(SEARCH.itemsize, np.uint8)
        self._work = np.empty(0, np.uint8)
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"MCTS({budget}, seed={self.seed})"

    @property
    def calls_used(self) -> int:
        """Steps of the model that the last `act` made."""
        return int(self._search.calls)

    @property
    def _search(self) -> Search:
        search: Search = self._memory.view(SEARCH)[0]
        return search

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        search = self._search
        reseed(search.generator, derive_seed(self.seed, "search"))
        search.max_calls = self.calls or UNLIMITED
        search.max_nanoseconds = UNLIMITED if self.ms is None else round(self.ms * 1e6)
        search.lowest, search.highest, search.calls = math.inf, -math.inf, 0

    def act(self, state: State) -> str:
        """Return the name of the best action found. The state stays as it is."""
        from fml_search.compiled.uct import choose_action  # compiles on import

        require_kind("state", state, State, "game.reset(...) or model.start(seen)")
        if state.header.done:
            self._search.calls = 0
            return state.action_names[NIL]
        if len(self._work) != len(state.buffer):
            self._work = np.empty_like(state.buffer)
        step, copy = as_arguments(state.interface.step, state.interface.copy)
        buffers = state.context, state.buffer, self._work, self._memory, self._nodes
        return state.action_names[choose_action(step, copy, *buffers)]
