"""Depth-first search to a limit, which skips what the table has searched as deeply."""

from typing import Any

from numba import from_dtype, types
from numpy.typing import NDArray

from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.interface import Copy, Hash
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import (
    BEST_GOAL,
    JOINT_FUNCTIONS,
    KEYS,
    Goal,
    Keys,
    Moves,
    Play,
    joint_header_of,
)
from fml_search.compiled.deepening.layout import WALK, Frame, Walk
from fml_search.compiled.deepening.table import COMPLETE, ENTRY, NONE, Entry, holds, place_of

_MOST_STEPS = 2**31 - 1


@kernel
def _enter(walk: Walk, key: int, known: Entry) -> None:
    frame: Frame = walk.frames[walk.height]
    frame.key, frame.since, frame.tried, frame.complete = key, walk.steps, 0, True
    frame.value, frame.best = (known.value, known.move) if holds(known, key) else (NONE, NONE)
    walk.height += 1


@kernel
def _credit(frame: Frame, value: float, complete: bool) -> None:
    frame.complete &= complete
    if value > frame.value:
        frame.value, frame.best = value, frame.move


@kernel
def _leave(walk: Walk, table: NDArray[Any]) -> None:
    walk.height -= 1
    frame: Frame = walk.frames[walk.height]
    stored: Entry = table[place_of(table, frame.key)]
    if not holds(stored, frame.key):
        stored.key, stored.steps, stored.depth, stored.value = frame.key, 0, NONE, NONE
    stored.steps = min(stored.steps + walk.steps - frame.since + 1, _MOST_STEPS)
    if frame.value >= stored.value:
        stored.value, stored.move = frame.value, frame.best
    frame.complete &= not walk.stopping
    if not walk.stopping:
        stored.depth = max(stored.depth, COMPLETE if frame.complete else walk.limit - walk.height)
    if walk.height:
        _credit(walk.frames[walk.height - 1], frame.value, frame.complete)


@kernel
def _next_move(walk: Walk, frame: Frame, legal: Keys, count: int) -> int:
    if frame.tried == 0:
        frame.first = next_int(walk.generator, count) if walk.shuffles else 0
        for place in range(0 if walk.shuffles else count):
            if legal[place] == frame.best:
                frame.first = place
    frame.move = legal[(frame.first + frame.tried) % count]
    frame.tried += 1
    return int(frame.move)


@kernel
def _note_ending(walk: Walk, value: float) -> None:
    _credit(walk.frames[walk.height - 1], value, walk.height > 0)
    if value > walk.best_value:
        walk.best_value, walk.plan_length, walk.stopping = value, walk.height, value >= BEST_GOAL
        for level in range(walk.height):
            walk.plan[level] = walk.frames[level].move


@entry(types.void(*JOINT_FUNCTIONS, *[BYTES] * 3, from_dtype(ENTRY)[::1], KEYS, *[types.int64] * 3))
def advance(
    play: Play,
    copy: Copy,
    hash: Hash,
    moves: Moves,
    goal: Goal,
    context: Bytes,
    stack: Bytes,
    memory: Bytes,
    table: NDArray[Any],
    keys: Keys,
    size: int,
    last_step: int,
    deadline: int,
) -> None:
    """Begin a walk, or go on with it. `stack` has states of `size` bytes, and the root first."""
    walk: Walk = memory.view(WALK)[0]
    if walk.height == 0:
        key = hash(context, stack[:size])
        _enter(walk, key, table[place_of(table, key)])
    while walk.height:
        frame: Frame = walk.frames[walk.height - 1]
        state = stack[(walk.height - 1) * size : walk.height * size]
        count = 0 if walk.stopping else moves(context, state, 0, keys)
        if frame.tried >= count:
            _leave(walk, table)
            continue
        if walk.steps >= last_step or (walk.steps % 64 == 63 and nanoseconds() > deadline):
            return
        keys[0] = _next_move(walk, frame, keys, count)
        child = stack[walk.height * size : (walk.height + 1) * size]
        copy(context, state, child, KEEP_SEED)
        play(context, child, keys)
        walk.steps += 1
        if joint_header_of(child).done:
            _note_ending(walk, goal(context, child, 0))
            continue
        key, left = hash(context, child), walk.limit - walk.height
        known: Entry = table[place_of(table, key)]
        if holds(known, key) and known.depth >= left:
            _credit(frame, float(known.value), known.depth == COMPLETE)
        elif left:
            _enter(walk, key, known)
        else:
            walk.cuts, frame.complete = walk.cuts + 1, False
