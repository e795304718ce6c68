"""The four functions of a state whose buffer stands for a Python object."""

from typing import Annotated

import numpy as np

from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.facts import FACTS, MAX_VALUES, Facts
from fml_engine.contract.compiled.header import HEADER, Header
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, i64, kernel

STEP = -3  # in place of a copy's seed


class Proxy:
    header: Annotated[Header, Header]
    digest: i64
    value_count: i64
    values: Annotated[list[float], "f8", MAX_VALUES]


PROXY = dtype_of(Proxy)
_PROXY_BYTES, _VALUES_AT = PROXY.itemsize, HEADER.itemsize + 16


@kernel
def proxy_of(state: Bytes) -> Proxy:
    proxy: Proxy = state[:_PROXY_BYTES].view(PROXY)[0]
    return proxy


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    header = proxy_of(state).header
    handle = context.view(np.int64)[0]
    if not header.done and call_back(handle, int(state.ctypes.data), action, STEP) == FAILED:
        header.done = True


@entry()
def copy(context: Bytes, source: Bytes, target: Bytes, seed: int) -> None:
    for i in range(_VALUES_AT + 8 * proxy_of(source).value_count):
        target[i] = source[i]
    call_back(context.view(np.int64)[0], int(source.ctypes.data), int(target.ctypes.data), seed)


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    return int(proxy_of(state).digest)


@entry()
def describe(context: Bytes, state: Bytes, memory: Bytes) -> None:
    facts: Facts = memory.view(FACTS)[0]
    proxy = proxy_of(state)
    facts.avatar.type, facts.scenery_key, facts.value_count = -1, 1, proxy.value_count
    facts.columns = facts.rows = facts.type_count = facts.contact_count = 0
    facts.scenery_count = facts.sprite_count = 0
    for i in range(proxy.value_count):
        facts.values[i] = proxy.values[i]
