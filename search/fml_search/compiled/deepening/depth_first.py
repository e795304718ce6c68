"""Depth-first search to a depth limit, which skips what the table has searched as deeply."""

from numba import from_dtype, types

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
from fml_search.compiled.deepening.layout import TRAVERSAL, Frame, Traversal
from fml_search.compiled.deepening.table import COMPLETE, ENTRY, Entry, holds, slot_of
from fml_search.compiled.search import NONE, Array

_MAX_STEPS = 2**31 - 1


@kernel
def _enter(dfs: Traversal, key: int, known: Entry) -> None:
    """Push a frame, starting from what the table knows of the state."""
    frame: Frame = dfs.frames[dfs.height]
    frame.key, frame.entered_at, frame.tried, frame.complete = key, dfs.steps, 0, True
    frame.value, frame.best = (known.value, known.move) if holds(known, key) else (NONE, NONE)
    dfs.height += 1


@kernel
def _back_up(frame: Frame, value: float, complete: bool) -> None:
    frame.complete &= complete
    if value > frame.value:
        frame.value, frame.best = value, frame.move


@kernel
def _leave(dfs: Traversal, table: Array) -> None:
    """Pop a frame, store it in the table, and back its value up."""
    dfs.height -= 1
    frame: Frame = dfs.frames[dfs.height]
    stored: Entry = table[slot_of(table, frame.key)]
    if not holds(stored, frame.key):
        stored.key, stored.steps, stored.depth, stored.value = frame.key, 0, NONE, NONE
    stored.steps = min(stored.steps + dfs.steps - frame.entered_at + 1, _MAX_STEPS)
    if frame.value >= stored.value:
        stored.value, stored.move = frame.value, frame.best
    frame.complete &= not dfs.stopping
    if not dfs.stopping:
        stored.depth = max(stored.depth, COMPLETE if frame.complete else dfs.limit - dfs.height)
    if dfs.height:
        _back_up(dfs.frames[dfs.height - 1], frame.value, frame.complete)


@kernel
def _next_move(dfs: Traversal, frame: Frame, legal: Keys, count: int) -> int:
    """Return the frame's next move. The first is its best so far, or a random one in a dive."""
    if frame.tried == 0:
        frame.first = next_int(dfs.generator, count) if dfs.shuffles else 0
        for slot in range(0 if dfs.shuffles else count):
            if legal[slot] == frame.best:
                frame.first = slot
    frame.move = legal[(frame.first + frame.tried) % count]
    frame.tried += 1
    return int(frame.move)


@kernel
def _record_terminal(dfs: Traversal, value: float) -> None:
    _back_up(dfs.frames[dfs.height - 1], value, dfs.height > 0)
    if value > dfs.best_value:
        dfs.best_value, dfs.plan_length, dfs.stopping = value, dfs.height, value >= BEST_GOAL
        for level in range(dfs.height):
            dfs.plan[level] = dfs.frames[level].move


@entry(types.void(*JOINT_FUNCTIONS, *[BYTES] * 3, from_dtype(ENTRY)[::1], KEYS, *[types.int64] * 3))
def advance(
    play: Play,
    copy: Copy,
    hash: Hash,
    moves: Moves,
    goal: Goal,
    context: Bytes,
    stack: Bytes,
    dfs_bytes: Bytes,
    table: Array,
    keys: Keys,
    size: int,
    last_step: int,
    deadline: int,
) -> None:
    """Begin a search, or go on with it. `stack` has states of `size` bytes, and the root first."""
    dfs: Traversal = dfs_bytes.view(TRAVERSAL)[0]
    if dfs.height == 0:
        key = hash(context, stack[:size])
        _enter(dfs, key, table[slot_of(table, key)])
    while dfs.height:
        frame: Frame = dfs.frames[dfs.height - 1]
        state = stack[(dfs.height - 1) * size : dfs.height * size]
        count = 0 if dfs.stopping else moves(context, state, 0, keys)
        if frame.tried >= count:
            _leave(dfs, table)
            continue
        if dfs.steps >= last_step or (dfs.steps % 64 == 63 and nanoseconds() > deadline):
            return
        keys[0] = _next_move(dfs, frame, keys, count)
        child = stack[dfs.height * size : (dfs.height + 1) * size]
        copy(context, state, child, KEEP_SEED)
        play(context, child, keys)
        dfs.steps += 1
        if joint_header_of(child).done:
            _record_terminal(dfs, goal(context, child, 0))
            continue
        key, left = hash(context, child), dfs.limit - dfs.height
        known: Entry = table[slot_of(table, key)]
        if holds(known, key) and known.depth >= left:
            _back_up(frame, float(known.value), known.depth == COMPLETE)
        elif left:
            _enter(dfs, key, known)
        else:
            dfs.cutoffs, frame.complete = dfs.cutoffs + 1, False
