"""Play a stretch of a VGDL game in compiled code, and return what its ticks changed."""

import random
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.board import OBJECT
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.deltas import Deltas, joined
from fml_engine.contract.observation import ACTIONS
from fml_engine.vgdl.kernels import recording as kernels
from fml_engine.vgdl.state import VGDLState

_SCRATCH = threading.local()
_FRAME: Any = kernels.RECORDING["frames"].base


class Played(NamedTuple):
    """Each list is [ticks], of what an observation has after the tick."""

    deltas: Deltas  # with the hidden sprites
    last_actions: list[str]
    scores: list[float]
    healths: list[int]
    resources: list[Mapping[str, float]]
    actions: list[tuple[str, ...]]


def play_randomly(state: VGDLState, ticks: int, rng: random.Random, repeats: float) -> Played:
    """Play up to `ticks`. The last action `repeats` with this probability, or else one is drawn."""
    return _played(state, *_record(state, np.full(ticks, kernels.RANDOM), rng=rng, repeats=repeats))


def play_actions(state: VGDLState, actions: Sequence[str]) -> Played:
    return _played(state, *_record(state, _numbers(state, actions)))


def play_twins(state: VGDLState, actions: Sequence[str], seeds: NDArray[np.int64]) -> Deltas:
    """Return what each tick would have done to the visible sprites under another of the seeds."""
    return _record(state, _numbers(state, actions), seeds=seeds)[0]


def _numbers(state: VGDLState, actions: Sequence[str]) -> NDArray[np.int64]:
    numbers = {name: state.action_index(name) for name in set(actions)}
    return np.fromiter(map(numbers.__getitem__, actions), np.int64, len(actions))


def _scratch() -> tuple[Any, ...]:
    """Return this thread's buffers, and the fields of the `Recording` in the last, by name."""
    if not hasattr(_SCRATCH, "buffers"):
        scenes, memory = (
            np.zeros(it, np.uint8) for it in (kernels.SCENES_BYTES, kernels.RECORDING.itemsize)
        )
        record = memory.view(kernels.RECORDING)
        fields = {name: record[name].reshape(-1) for name in record.dtype.names or ()}
        _SCRATCH.buffers = scenes, memory, fields | {"objects": fields["objects"].view(np.uint8)}
    return _SCRATCH.buffers  # type: ignore[no-any-return]


def _record(
    state: VGDLState,
    actions: NDArray[np.int64],
    seeds: NDArray[np.int64] | None = None,
    rng: random.Random | None = None,
    repeats: float = 0.0,
) -> tuple[Deltas, np.ndarray]:
    """Return the deltas and the frames of the ticks up to the last action or the game's end."""
    (scenes, memory, fields), (step,) = _scratch(), as_arguments(state.interface.step)
    fields["hidden"][0], fields["of_twins"][0] = seeds is None, seeds is not None
    fields["repeat_probability"][0] = repeats
    twin = state.buffer if seeds is None else np.empty_like(state.buffer)
    parts, frames, words, done = [], [], b"", 0
    while done < len(actions) and not state.header.done:
        fields["ticks"][0] = count = min(kernels.MAX_TICKS, len(actions) - done)
        fields["actions"][:count] = actions[done : done + count]
        if seeds is not None:
            fields["seeds"][:count] = seeds[done : done + count]
        if rng:
            more = max(0, kernels.MAX_WORDS - 4 * (kernels.MAX_TICKS - count) - len(words) // 4)
            words += rng.getrandbits(32 * more).to_bytes(4 * more, "little")
            fields["word_count"][0] = len(words) // 4
            fields["words"][: len(words) // 4] = np.frombuffer(words, "<u4")
        count = kernels.record(step, state.context, state.buffer, twin, scenes, memory)
        rows, words = fields["row_count"][0], words[4 * fields["words_used"][0] :]
        objects = np.frombuffer(fields["objects"][: rows * OBJECT.itemsize].copy(), OBJECT)
        parts.append(Deltas(objects, fields["steps"][:rows] + done, fields["signs"][:rows].copy()))
        frames.append(fields["frames"][:count].tobytes())
        done += count
    state.raise_fault()
    return joined(parts), np.frombuffer(b"".join(frames), _FRAME)


def _played(state: VGDLState, deltas: Deltas, frames: np.ndarray) -> Played:
    names, legal = state.labels.resource_names, (*state.labels.actions, ())
    held, resources = frames["held"][:, : len(names)], list[Mapping[str, float]]()
    firsts = [0, *(np.flatnonzero((held[1:] != held[:-1]).any(axis=1)) + 1).tolist()]
    for first, end in zip(firsts, [*firsts[1:], len(frames)], strict=True) if len(frames) else ():
        amounts = zip(names, held[first].tolist(), strict=True)
        resources += [{name: it for name, it in amounts if it}] * (end - first)
    return Played(
        deltas,
        list(map(ACTIONS.__getitem__, frames["action"].tolist())),
        frames["score"].tolist(),
        frames["health"].tolist(),
        resources,
        list(map(legal.__getitem__, frames["avatar_type"].tolist())),
    )
