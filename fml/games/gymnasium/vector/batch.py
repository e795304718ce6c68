"""The states of many environments, and the threads that step them."""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from fml.games.gymnasium.starts import Starts
from fml.games.gymnasium.vector.compiled.layout import DRAW, SLOT
from fml.games.gymnasium.vector.compiled.showing import look_up
from fml.games.gymnasium.vector.compiled.stepping import advance
from fml.games.gymnasium.vector.first_states import FirstState, FirstStates, readout_of
from fml.games.gymnasium.vector.rules import blank_of, rules_of
from fml.games.gymnasium.views import View
from fml.models.objects.context import zeroed
from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import COPY, DESCRIBE, STEP, as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import State

_PAGE, _STAGGER = 4_096, 7 * 64  # buffers that all began a page would compete for cache lines


class Batch:
    """Each thread steps a range of the slots. A slot must `begin` before the first `advance`."""

    def __init__(
        self,
        starts: Starts,
        names: tuple[str, ...],
        view: View,
        max_ticks: int | None,
        count: int,
        threads: int,
    ) -> None:
        self._arguments = starts, names, view, max_ticks, count, threads
        self._starts, state = starts, starts.state(starts.levels[0], 0)
        assert isinstance(state, State)
        sample, (step, copy, _, describe) = FirstState(state, view, {}), state.interface
        draw = sample.drawing.draw if sample.drawing else look_up
        kinds = STEP, COPY, DESCRIBE, DRAW
        self._functions = as_arguments(step, copy, describe, draw, kinds=kinds)
        self.readout, self._action_count = sample.readout, len(names)
        self._rules = rules_of(view, sample, names, state.action_names, max_ticks)
        self._blank = blank_of(view, sample)

        self.slots, self.levels = np.zeros(count, SLOT), np.zeros(count, np.int64)
        self._start_addresses, self._seeds = self.slots["start_at"], self.slots["seed"]
        self.constants: dict[str, np.ndarray] = {}  # resources that no step changes, by slot
        self._firsts, self._buffers = [sample] * count, [np.zeros(0, np.uint8)] * count
        self._ends = [count * it // threads for it in range(threads + 1)]
        own = [FirstStates(starts, view) for _ in range(threads)]
        self._first_states = [own[it] for it in np.repeat(range(threads), np.diff(self._ends))]
        self._canvases, self._canvas_bytes = [np.zeros(0, np.uint8)] * threads, 0
        self._pool = ThreadPoolExecutor(threads - 1, "fml") if threads > 1 else None

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses hold in one process only, so the episodes are begun again and overwritten."""
        begun = np.flatnonzero(self._start_addresses).tolist()
        episodes = [(it, *self._episode(it), *map(np.copy, self._contents(it))) for it in begun]
        return Batch, self._arguments, episodes

    def __setstate__(self, episodes: list[tuple[int, int, int, Bytes, Bytes]]) -> None:
        for slot, level, seed, state, memory in episodes:
            self.begin(slot, level, seed)
            self._buffers[slot][: len(state)] = state
            self._contents(slot)[1][:] = memory

    def begin(self, slot: int, level: int, seed: int) -> None:
        """Choose the episode that a slot plays from its next `RESTART` on."""
        first = self._first_states[slot].of(level, seed)
        if len(self._buffers[slot]) < first.slot_bytes:
            try:
                memory = zeroed(first.slot_bytes + _PAGE)
            except OSError:
                raise InputError(
                    f"no memory is left for environment {slot}; lower num_envs"
                ) from None
            self._buffers[slot] = memory[slot * _STAGGER % _PAGE :]
            self.slots["buffer_at"][slot] = self._buffers[slot].ctypes.data
        if first.drawing and self._canvas_bytes < first.drawing.canvas_bytes:
            self._canvas_bytes = first.drawing.canvas_bytes
            self._canvases = [zeroed(self._canvas_bytes) for _ in self._canvases]
        if first.constants or self.constants:
            self._set_constants(slot, first.constants)
        self._firsts[slot], self._start_addresses[slot] = first, first.address
        self.levels[slot], self._seeds[slot] = level, seed

    def _set_constants(self, slot: int, constants: dict[str, float]) -> None:
        for name, value in (dict.fromkeys(self.constants, 0) | constants).items():
            column = self.constants.get(name, np.zeros(len(self.slots), int))
            self.constants[name] = column.astype(np.result_type(column, value), copy=False)
            self.constants[name][slot] = value

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Play an action, `RESTART` or `STAY` in each slot. Return boards, masks and amounts."""
        count, blank = len(self.slots), self._blank
        boards = np.empty((count, blank.nbytes), np.uint8)
        masks = np.empty((count, self._action_count), np.int8)
        amounts = np.empty((count, len(self.readout.scales)), np.int32)
        arrays = actions, boards, masks, amounts
        if self._pool is None:
            self._advance_range(0, arrays)
        else:
            others = range(1, len(self._canvases))
            jobs = [self._pool.submit(self._advance_range, it, arrays) for it in others]
            try:
                self._advance_range(0, arrays)
                for thread, job in zip(others, jobs, strict=True):
                    if job.cancel():  # no core was free to begin it
                        self._advance_range(thread, arrays)
            finally:
                begun = [it for it in jobs if not it.cancel()]
                wait(begun)
            for job in begun:
                job.result()
        return boards.view(blank.dtype).reshape(count, *blank.shape), masks, amounts

    def _advance_range(self, thread: int, arrays: tuple[np.ndarray, ...]) -> None:
        slots, blank = self.slots.view(np.uint8), self._blank.ravel().view(np.uint8)
        own = self._canvases[thread], self._ends[thread], self._ends[thread + 1]
        arguments: tuple[Any, ...] = *self._functions, self._rules, slots, blank, *own, *arrays
        advance(*arguments)
        raise_pending()

    def state(self, slot: int) -> State:
        """Return a copy of a slot's state."""
        state, (used, memory) = self._starts.state(*self._episode(slot)), self._contents(slot)
        assert isinstance(state, State)
        if drawing := readout_of(state, state.observe()).drawing:
            drawing.memory[:] = memory
        state.buffer[: len(used)] = used
        return state

    def _episode(self, slot: int) -> tuple[int, int]:
        return int(self.levels[slot]), int(self._seeds[slot])

    def _contents(self, slot: int) -> tuple[Bytes, Bytes]:
        """Return the bytes that a slot's state uses, and what its drawing remembers."""
        buffer, first = self._buffers[slot], self._firsts[slot]
        memory = buffer[first.record.state_bytes : first.slot_bytes if first.drawing else 0]
        return buffer[: header_of(buffer).used], memory

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
