"""The functions of a position whose buffer stands for a Python object."""

from typing import Annotated

import numpy as np

from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, i32, kernel
from fml_engine.contract.compiled.multiplayer import MAX_MOVES, MAX_PLAYERS, JointHeader, Keys

PLAY, COPY = range(2)


class Proxy:
    header: Annotated[JointHeader, JointHeader]
    player: i32
    move_count: i32
    goals: Annotated[list[float], "f8", MAX_PLAYERS]
    moves: Annotated[list[int], "i4", MAX_MOVES]


PROXY = dtype_of(Proxy)


@kernel
def proxy_of(state: Bytes) -> Proxy:
    proxy: Proxy = state.view(PROXY)[0]
    return proxy


@entry()
def play(context: Bytes, state: Bytes, joint: Keys) -> None:
    proxy, handle = proxy_of(state), context.view(np.int64)[0]
    if call_back(handle, int(state.ctypes.data), int(joint[proxy.player]), PLAY) == FAILED:
        proxy.header.done = True


@entry()
def copy(context: Bytes, source: Bytes, target: Bytes, seed: int) -> None:
    for i in range(np.uint64(proxy_of(source).header.used)):
        target[i] = source[i]
    handle = context.view(np.int64)[0]
    if call_back(handle, int(source.ctypes.data), int(target.ctypes.data), COPY) == FAILED:
        proxy_of(target).header.done = True


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    """The tree search does not ask for it."""
    return 0


@entry()
def moves(context: Bytes, state: Bytes, player: int, out: Keys) -> int:
    proxy = proxy_of(state)
    count = int(proxy.move_count) if player == proxy.player else 0
    for index in range(count):
        out[index] = proxy.moves[index]
    return count


@entry()
def goal(context: Bytes, state: Bytes, player: int) -> float:
    return float(proxy_of(state).goals[player])
