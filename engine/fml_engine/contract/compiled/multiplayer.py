"""The wider compiled interface, for several players and long, changing lists of moves.

A move is a number from 0 up, which means the same in every state of a game.
"""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from fml_engine.contract.compiled.generator import Generator, reseed
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.interface import COPY, HASH, Copy, Hash
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, entry, flag, i32, kernel

MAX_PLAYERS = 8
MAX_MOVES = 4096  # of one player in one state
WAITING = -1  # in a joint move, for a player who has no move
BEST_GOAL = 100.0

Keys = NDArray[np.int32]
KEYS = types.Array(types.int32, 1, "C")


class JointHeader:
    """Begins the buffer of every state with several players."""

    used: i32  # bytes from the start of the buffer that hold the state; the rest is scratch
    tick: i32  # joint moves played so far
    generator: Annotated[Generator, Generator]
    players: i32
    done: flag


JOINT_HEADER = dtype_of(JointHeader)
_HEADER_BYTES = JOINT_HEADER.itemsize

Play = Callable[[Bytes, Bytes, Keys], None]
Moves = Callable[[Bytes, Bytes, int, Keys], int]
Goal = Callable[[Bytes, Bytes, int], float]

PLAY = types.FunctionType(types.void(BYTES, BYTES, KEYS))
MOVES = types.FunctionType(types.int64(BYTES, BYTES, types.int64, KEYS))
GOAL = types.FunctionType(types.float64(BYTES, BYTES, types.int64))
JOINT_FUNCTIONS = PLAY, COPY, HASH, MOVES, GOAL


class JointInterface(NamedTuple):
    play: Play
    """(context, state, moves): play a legal move of each player, in a state that is not done."""
    copy: Copy
    """(context, source, target, seed): as for one player."""
    hash: Hash
    """(context, state): identify the position, leaving out the generator and the tick."""
    moves: Moves
    """(context, state, player, out): list up to `MAX_MOVES` legal moves; return their count."""
    goal: Goal
    """(context, state, player): from 0 to 100; before the end, the game's own estimate."""


@kernel
def joint_header_of(state: Bytes) -> JointHeader:
    header: JointHeader = state[:_HEADER_BYTES].view(JOINT_HEADER)[0]
    return header


@entry()
def copy_joint(context: Bytes, source: Bytes, target: Bytes, seed: int) -> None:
    """The `copy` of any game whose whole state is in its buffer."""
    for i in range(np.uint64(joint_header_of(source).used)):  # unsigned, so that LLVM sees a memcpy
        target[i] = source[i]
    if seed != KEEP_SEED:
        reseed(joint_header_of(target).generator, seed)
