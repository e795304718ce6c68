"""Owns the memory of the beam search, which `compiled/beam/` describes, for `MCTS` to drive."""

import math
from typing import Any

import numpy as np

from fml_engine.contract.state import State
from fml_search.base import Branch
from fml_search.compiled.beam.layout import BEAM, EDGE, MAX_HORIZON, MAX_LAYER, NODE, UNTRIED

_MAX_NODES = 2**16


class BeamSearch:
    """Looks √(calls / 2) ticks ahead. It serves one episode."""

    name, waiting = "beam search", False

    def __init__(self) -> None:
        self._beam_bytes = np.zeros(BEAM.itemsize, np.uint8)
        self._beam: Any = self._beam_bytes.view(BEAM)[0]
        self._states, self._edges = np.empty((2, 0, 0), np.uint8), np.empty((0, 0), EDGE)

    def prepare(self, state: State, expected_calls: int) -> None:
        """Import the compiled search and size the buffers."""
        from fml_search.compiled.beam.move import choose_action  # compiles on import

        self._entry: Any = choose_action
        beam, actions = self._beam, len(state.action_names)
        self._root, beam.stickiness, beam.last_action = state.without_chance()
        beam.calls, beam.horizon = (
            expected_calls,
            min(max(2, round(math.sqrt(expected_calls / 2))), MAX_HORIZON),
        )
        used = int(state.header.used)
        if (
            self._states.shape[2] < used + state.room_to_grow // 8
            or self._edges.shape[1] != actions
        ):
            size = (used + state.room_to_grow // 4) // 16 * 16
            self._work, self._states = (
                np.zeros_like(state.buffer),
                np.empty((2, MAX_LAYER, size), np.uint8),
            )
            self._order, self._nodes = np.zeros(MAX_LAYER, np.int64), np.zeros(_MAX_NODES, NODE)
            self._edges = np.zeros((_MAX_NODES, actions), EDGE)

    def choose(self, arguments: tuple[Any, ...]) -> int:
        memory = self._beam_bytes, self._work, self._states, self._order, self._nodes, self._edges
        return int(self._entry(*arguments[:-1], self._root.buffer, *memory))

    def branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        """A first action's value is the discounted return that is expected if it takes effect."""
        edges = zip(names, self._edges[0], strict=False)
        return [
            Branch(name, 1.0, float(it["value"]))
            for name, it in edges
            if it["child"] != UNTRIED and depth
        ]
