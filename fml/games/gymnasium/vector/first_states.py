"""The first states of episodes, laid out for compiled code."""

import pickle
from collections.abc import Hashable
from typing import Any

import numpy as np

from fml.games.gymnasium.starts import Starts
from fml.games.gymnasium.vector.compiled.layout import START
from fml.games.gymnasium.vector.compiled.showing import look_up
from fml.games.gymnasium.views import View
from fml.models.arrays.cells import types_in
from fml.models.core.readout import Drawing, Readout
from fml.models.core.state import ModelState
from fml_engine.contract.board import shape_of
from fml_engine.contract.compiled.facts import FACTS
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.state import State
from fml_engine.vgdl.game import VGDLGame

_FACTS: Any = FACTS.fields
_NO_FACTS = np.zeros(_FACTS["values"][1], np.uint8)  # which makes `describe` list the scenery again


def readout_of(state: State, seen: Observation) -> Readout:
    """A true game's resources are those of its `Facts`, which follow its buffer in a slot."""
    if isinstance(state, ModelState):
        return state.readout()
    at = len(state.buffer) + _FACTS["resources"][1]
    return Readout(id(state.context), scales=dict.fromkeys(seen.type_names, (0, 1)), amounts_at=at)


class FirstState:
    """Holds a `Start` record, and keeps alive all that it points to."""

    def __init__(self, state: State, view: View, contexts: dict[Hashable, Bytes]) -> None:
        """`contexts` are those of earlier first states, by setting. An equal one is shared."""
        seen = state.observe()
        self.readout = readout = readout_of(state, seen)
        self.constants = {n: it for n, it in seen.resources.items() if n not in readout.scales}
        self.drawing = readout.drawing or _drawing_of_cells(readout, seen, view)
        context = contexts.setdefault(readout.setting, state.context)
        used = state.buffer[: state.header.used].copy()
        memory = self.drawing.memory.copy() if self.drawing else _NO_FACTS
        self._record = np.zeros(1, START)
        self._kept, self.address = (context, used, memory), self._record.ctypes.data
        self.record = it = self._record[0]
        it.context_at, it.context_bytes = context.ctypes.data, len(context)
        it.state_at, it.state_used, it.state_bytes = used.ctypes.data, len(used), len(state.buffer)
        it.memory_at, it.memory_used = memory.ctypes.data, len(memory)
        it.memory_bytes = len(memory) if self.drawing else FACTS.itemsize
        it.amounts_offset = readout.amounts_at
        if self.drawing:
            it.legend_at, it.legend_bytes = (
                self.drawing.legend.ctypes.data,
                len(self.drawing.legend),
            )
            it.canvas_bytes, (it.rows, it.columns) = (
                self.drawing.canvas_bytes,
                np.asarray(seen.grid).shape,
            )
        elif view.has_objects:
            it.rows, it.columns = shape_of(seen)
            it.channels[: len(seen.type_names)] = view.channels_of(seen)
        self.slot_bytes = int(it.state_bytes + it.memory_bytes)


def _drawing_of_cells(readout: Readout, seen: Observation, view: View) -> Drawing | None:
    """Where cells stand for objects, their numbers get a bit for each channel."""
    if (symbols := readout.symbols) is None:
        return None
    if view.has_objects:
        bits = np.array([1 << it if it >= 0 else 0 for it in view.channels_of(seen)], np.int64)
        symbols = types_in(symbols, space_of(seen), seen.type_names) @ bits
    legend = np.array([readout.cells_at, *symbols], np.int64).view(np.uint8)
    return Drawing(look_up, legend, 8 * np.asarray(seen.grid).size)


class FirstStates:
    """Makes each first state when it is needed, and keeps it unless the seed decides it.

    Every thread has its own, since a step may fill a cache in the context.
    """

    def __init__(self, starts: Starts, view: View) -> None:
        self._starts, self._view = starts, view
        self._recur = starts.game is None or isinstance(starts.game, VGDLGame)
        self._counts = {level: len(it) for level, it in starts.firsts.items()}
        self._by_place: dict[tuple[int, int], FirstState] = {}
        self._by_content: dict[tuple[int, bytes], FirstState] = {}
        self._contexts: dict[Hashable, Bytes] = {}

    def of(self, level: int, seed: int) -> FirstState:
        if not self._recur:
            return self._made(level, seed, {})
        place = level, seed % self._counts[level]
        if place not in self._by_place:
            content = level, pickle.dumps(self._starts.firsts[level][place[1]])
            if content not in self._by_content:
                self._by_content[content] = self._made(level, seed, self._contexts)
            self._by_place[place] = self._by_content[content]
        return self._by_place[place]

    def _made(self, level: int, seed: int, contexts: dict[Hashable, Bytes]) -> FirstState:
        state = self._starts.state(level, seed)
        assert isinstance(state, State)
        return FirstState(state, self._view, contexts)
