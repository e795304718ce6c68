"""What RHEA and the baselines share: they replay sequences of actions from the root."""

from abc import abstractmethod
from typing import Any

import numpy as np

from fml_engine.contract.state import State
from fml_search.compiled.search import action_count, legal_action
from fml_search.options import Options
from fml_search.searcher import Searcher


class OpenLoopSearcher(Searcher[Options]):
    """Owns a working state, and knows whether a state follows from the last move chosen."""

    def _forget(self) -> None:
        self._expected: tuple[Any, ...] | None = None
        self._shape: tuple[tuple[str, ...], int] | None = None

    def _prepare(self, state: State) -> None:
        shape = state.action_names, len(state.buffer)
        if shape != self._shape:
            self._work = np.empty_like(state.buffer)
            self._allocate(len(state.action_names))
            self._shape, self._expected = shape, None
        header = state.header
        self._now = int(header.tick), int(header.last_action)
        self._legal = [legal_action(header, index) for index in range(action_count(header))]

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        played = self._now[1] if self._now == self._expected else None
        self._expected = None  # in case the search is interrupted
        action = int(self._move((*arguments, self._work), played))
        self._expected = self._now[0] + 1, action
        return action

    @abstractmethod
    def _allocate(self, actions: int) -> None:
        """Import the compiled search and make its buffers, for a world with so many actions."""

    @abstractmethod
    def _move(self, arguments: tuple[Any, ...], played: int | None) -> int:
        """Search. `played` is the last move if this state follows from it, and otherwise None."""
