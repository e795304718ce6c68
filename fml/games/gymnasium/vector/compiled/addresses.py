"""Buffers that are known by their address. Whoever hands one out keeps the buffer alive."""

import ctypes
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from fml_engine.contract.compiled.jit import BYTES, Bytes


def bytes_at(address: int, size: int) -> Bytes:
    return np.asarray((ctypes.c_uint8 * size).from_address(int(address)), np.uint8)


@type_callable(bytes_at)  # type: ignore[untyped-decorator]
def _type_bytes_at(context: Any) -> Any:
    return lambda address, size: BYTES(types.int64, types.int64)


@lower_builtin(bytes_at, types.int64, types.int64)  # type: ignore[untyped-decorator]
def _lower_bytes_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, one = context.make_array(BYTES)(context, builder), context.get_constant(types.intp, 1)
    data = builder.inttoptr(arguments[0], array.data.type)
    populate_array(array, data, [arguments[1]], [one], one, meminfo=None)
    return array._getvalue()  # noqa: SLF001
