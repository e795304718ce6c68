"""Owns the memory of the value search, which `compiled/values/` describes, for `MCTS` to drive."""

from typing import Any

import numpy as np

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.compiled.values.layout import EDGE, NODE, SUCCESSOR, VALUE_STATE, Memory

_MAX_NODES, _MAX_EDGES, _MAX_SUCCESSORS = 2**17, 2**20, 2**20
_FIRST_BINNING = 16  # steps


class ValueSearch:
    """Value iteration on the simulated steps, beside an evolving plan. It serves one episode."""

    name, waiting = "value search", False

    def __init__(self, discount: float) -> None:
        self._discount = discount
        self._context: Any = None
        self._work = np.empty(0, np.uint8)

    def prepare(self, state: State, expected_calls: int) -> None:
        """Import the compiled search and size the buffers."""
        from fml_search.compiled.values.move import choose_action  # compiles on import

        self._entry: Any = choose_action
        if state.context is not self._context or len(state.buffer) != len(self._work):
            self._allocate(state)
        self._memory.search.calls = expected_calls

    def choose(self, arguments: tuple[Any, ...]) -> int:
        return int(self._entry(*arguments, self._work, self._memory_bytes, *self._memory[1:]))

    def branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        """A first action's value is the discounted return that is expected from now on."""
        return [
            Branch(name, float(first.rollouts), float(first.value))
            for name, first in zip(names, self._memory.search.first_actions, strict=False)
            if first.rollouts and depth
        ]

    def _allocate(self, state: State) -> None:
        values, actions = state.observe().values, len(state.action_names)
        nodes = min(_MAX_NODES, _MAX_EDGES >> (actions - 1).bit_length())
        self._context, self._work = state.context, np.zeros_like(state.buffer)
        self._memory_bytes = np.zeros(VALUE_STATE.itemsize, np.uint8)
        self._memory = Memory(
            self._memory_bytes.view(VALUE_STATE)[0],
            np.zeros(2 * nodes, np.int32),
            np.zeros(nodes, NODE),
            np.zeros((nodes, actions), EDGE),
            np.zeros(_MAX_SUCCESSORS, SUCCESSOR),
        )
        search = self._memory.search
        search.action_count, search.discount = actions, self._discount
        search.sensor_count = 0 if values is None else np.size(values)
        search.next_binning, search.wins, search.table.missing_mass = _FIRST_BINNING, 0.5, 1.0
        sensors = np.asarray(search.sensors)
        sensors["low"], sensors["high"] = np.inf, -np.inf
