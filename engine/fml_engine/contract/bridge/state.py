"""Let planners search a state that has only `step`, `copy` and `observe`."""

import ctypes
import hashlib
import itertools
import math
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fml_engine.contract.bridge import kernels
from fml_engine.contract.compiled.callbacks import register
from fml_engine.contract.compiled.facts import MAX_VALUES
from fml_engine.contract.compiled.header import HEADER, KEEP_SEED
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import without_foresight
from fml_engine.contract.observation import OUTCOME_CODES, Observation
from fml_engine.contract.space import MAX_ACTIONS
from fml_engine.contract.state import State, StateLike, action_names_of, as_observation, copy_of

Heuristic = Callable[[Observation], float]

_BYTES = 2**15  # more than it needs, so that planners' stores, which count bytes, keep few objects
# `Proxy` up to its values, with the generator left at zero.
_LAYOUT = struct.Struct("=iidd8xii??b?i64sqq")
assert _LAYOUT.size == HEADER.itemsize + 16


class _Slot(NamedTuple):
    """The Python state behind a buffer. It is copied only when a buffer that shares it steps."""

    state: StateLike
    tick: int
    seed: int | None = None  # for that copy
    shared: bool = True


class Bridge(State):
    """A compiled state whose functions call back a Python state.

    It serves one planner for an episode. The planner's buffers are told apart by their addresses.
    """

    interface = Interface(kernels.step, kernels.copy, kernels.position_hash, kernels.describe)

    def __init__(self, heuristic: Heuristic | None) -> None:
        self._heuristic = heuristic
        self._slots: dict[int, _Slot] = {}
        self._legal: dict[tuple[Any, ...], bytes] = {}
        self._serials = itertools.count(1)  # positions that show nothing all count as different
        self._moves = itertools.count()
        self.action_names = ()
        self.context = np.array([register(self)], np.int64).view(np.uint8)
        self.buffer = np.zeros(_BYTES, np.uint8)

    def stand_for(self, state: StateLike) -> None:
        """Make `state` the root of the next search."""
        self._seen = seen = as_observation(state.observe())
        self.kind, self.corrections = seen.kind, getattr(state, "corrections", 0)
        self.action_names = self.action_names or action_names_of(state, seen)
        root = without_foresight(state, next(self._moves))
        self._slots[self.buffer.ctypes.data] = _Slot(root, seen.tick)
        names = self.action_names
        last = names.index(seen.last_action) if seen.last_action in names else 0
        self._write(self.buffer.ctypes.data, state, seen, seen.tick, last)

    def observe(self, hidden: bool = False) -> Observation:
        return self._seen

    def answer(self, address: int, other: int, seed: int) -> int:
        """The callback: copy a buffer to the address `other`, or play the action `other` in it."""
        slot = self._slots[address]
        if seed != kernels.STEP:
            self._slots[address] = slot = slot._replace(shared=True)
            self._slots[other] = slot if seed == KEEP_SEED else slot._replace(seed=seed)
            return 0
        state = slot.state
        if slot.shared:
            state = copy_of(state, slot.seed)
        self._slots[address] = _Slot(state, slot.tick + 1, None, False)
        *_, count, legal, _, _ = _LAYOUT.unpack(ctypes.string_at(address, _LAYOUT.size))
        is_masked = count and other not in legal[:count] and self.action_names[other] != "NIL"
        if is_masked and self.kind != "objects":  # a plan made for another state
            other = legal[0]
        state.step(self.action_names[other])
        self._write(address, state, as_observation(state.observe()), slot.tick + 1, other)
        return 0

    def _write(
        self, address: int, state: StateLike, seen: Observation, tick: int, action: int
    ) -> None:
        values = b"" if seen.values is None else np.asarray(seen.values, float).tobytes()
        extra = self._heuristic(seen) if self._heuristic else 0
        score = math.nan if extra is None else seen.score + extra
        if not math.isfinite(score) or seen.outcome not in OUTCOME_CODES:
            raise InputError(
                f"a state has the value {score} and the outcome {seen.outcome!r}; give a finite "
                "score and heuristic, and the outcome 'win', 'loss' or None"
            )
        if len(values) > 8 * MAX_VALUES:
            raise InputError(
                f"a state shows {len(values) // 8:,} values; show {MAX_VALUES} at most"
            )
        legal = self._numbers(tuple(seen.actions))
        content = _LAYOUT.pack(
            *(_BYTES, tick, score, getattr(state, "evidence", math.inf), -1, action),
            *(seen.done, seen.truncated, OUTCOME_CODES[seen.outcome], False, len(legal), legal),
            *(_digest(seen, values) or next(self._serials), len(values) // 8),
        )
        ctypes.memmove(address, content + values, len(content) + len(values))

    def _numbers(self, actions: tuple[str, ...]) -> bytes:
        if actions not in self._legal:
            named = {it for it in self.action_names if isinstance(it, str)}
            if len(named) > MAX_ACTIONS or set(actions) - named:
                raise InputError(
                    f"a state offers the actions {', '.join(map(str, actions))}; name them by "
                    f"strings, and list up to {MAX_ACTIONS} possible ones in its action_names"
                )
            self._legal[actions] = bytes(map(self.action_names.index, dict.fromkeys(actions)))
        return self._legal[actions]


def _digest(seen: Observation, values: bytes) -> int:
    if seen.grid is not None:
        values += np.asarray(seen.grid).tobytes()
    elif len(seen.objects):
        values += b"".join(seen.objects[it].tobytes() for it in ("type", "x", "y", "ox", "oy"))
        values += repr((seen.score, seen.health, seen.resources)).encode()
    return int.from_bytes(hashlib.blake2b(values, digest_size=8).digest()) >> 2 if values else 0
