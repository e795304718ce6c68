"""The header with which every state's buffer begins, and the copy that it makes possible."""

from typing import Annotated

import numpy as np

from fml_engine.contract.compiled.generator import Generator, reseed
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, flag, i8, i32, kernel

MAX_ACTIONS = 64
LOSS, NO_OUTCOME, WIN = -1, 0, 1
KEEP_SEED = -1


class Header:
    """What planners read directly. Actions are indices into the state's `action_names`."""

    used: i32  # bytes from the start of the buffer that hold the state; the rest is scratch
    tick: i32  # steps played so far
    score: f64
    evidence: f64  # training cases behind the least supported part of the last step; inf if true
    generator: Annotated[Generator, Generator]  # not for planners
    avatar_cell: i32  # row * columns + column, or -1 without an avatar on the board
    last_action: i32
    done: flag
    truncated: flag  # done only because a step limit was reached
    outcome: i8
    no_known_win: flag  # in a model that knows no way to win
    action_count: i32
    actions: Annotated[list[int], "u1", MAX_ACTIONS]  # the legal ones, without NIL


HEADER = dtype_of(Header)
_HEADER_BYTES = HEADER.itemsize


@kernel
def header_of(state: Bytes) -> Header:
    header: Header = state[:_HEADER_BYTES].view(HEADER)[0]
    return header


@entry()
def copy_used(context: Bytes, source: Bytes, target: Bytes, seed: int) -> None:
    """The `copy` of any world whose whole state is in its buffer."""
    for i in range(np.uint64(header_of(source).used)):  # unsigned, so that LLVM sees a memcpy
        target[i] = source[i]
    if seed != KEEP_SEED:
        reseed(header_of(target).generator, seed)


@kernel
def mix(digest: int, value: int) -> int:
    """Fold an integer into a 62-bit hash."""
    digest = ((int(digest) ^ int(value)) * 0x2545F4914F6CDD1D) & ((1 << 62) - 1)
    return digest ^ (digest >> 29)
