"""Depth-first search of the sequences of moves with which one player can finish its turn."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.interface import Copy, Hash
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_engine.contract.compiled.multiplayer import (
    JOINT_FUNCTIONS,
    KEYS,
    MAX_MOVES,
    MAX_PLAYERS,
    Goal,
    Keys,
    Moves,
    Play,
    joint_header_of,
)

_RESULT = types.Tuple((types.float64, types.int64))


@kernel
def _is_new(visited: NDArray[np.int64], digest: int) -> bool:
    """Record a state's hash, and tell whether it is new. A forgotten one only repeats work."""
    slot = digest % len(visited)
    is_new, visited[slot] = visited[slot] != digest + 1, digest + 1
    return bool(is_new)


@entry(_RESULT(*JOINT_FUNCTIONS, BYTES, BYTES, KEYS, KEYS, types.int64[::1], *[types.int64] * 3))
def best_turn_value(
    play: Play,
    copy: Copy,
    hash: Hash,
    moves: Moves,
    goal: Goal,
    context: Bytes,
    stack: Bytes,
    tried: Keys,
    keys: Keys,
    visited: NDArray[np.int64],
    player: int,
    max_sequences: int,
    deadline: int,
) -> tuple[float, int]:
    """Return the best goal at the end of the turn, and the number of sequences that were valued.

    `stack` has a state for each entry of `tried`, and begins with the start. `keys` begins with a
    joint move of `WAITING`.
    """
    size = len(stack) // len(tried)
    legal, best, count, depth = keys[MAX_PLAYERS : MAX_PLAYERS + MAX_MOVES], -math.inf, 0, 0
    tried[0] = 0
    while depth >= 0 and count < max_sequences and (count == 0 or nanoseconds() < deadline):
        state = stack[depth * size : (depth + 1) * size]
        left = 0 if joint_header_of(state).done else moves(context, state, player, legal)
        if left == 0 or depth == len(tried) - 1:
            best, count, depth = max(best, goal(context, state, player)), count + 1, depth - 1
        elif tried[depth] == left:
            depth -= 1
        else:
            after = stack[(depth + 1) * size : (depth + 2) * size]
            copy(context, state, after, KEEP_SEED)
            keys[player] = legal[left - 1 - tried[depth]]
            tried[depth] += 1
            play(context, after, keys)
            if _is_new(visited, hash(context, after)):
                depth += 1
                tried[depth] = 0
    return best, count
