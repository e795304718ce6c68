"""`time.perf_counter_ns` for kernels, which read it without the GIL.

`time.monotonic_ns` would not do: on Windows before Python 3.13 it ticks every 15.6 ms.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from fml_engine.contract.compiled.jit import kernel


def _import_from_cpython(name: str, signature: Any) -> Any:
    """A named symbol, unlike a ctypes function, keeps its callers cacheable."""
    llvmlite.binding.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    return types.ExternalFunction(name, signature)


nanoseconds: Callable[[], int]
if config.DISABLE_JIT:
    nanoseconds = time.perf_counter_ns
elif sys.version_info < (3, 13):
    nanoseconds = _import_from_cpython("_PyTime_GetPerfCounter", types.int64())
else:
    _read = _import_from_cpython("PyTime_PerfCounterRaw", types.int32(types.CPointer(types.int64)))

    @intrinsic
    def _stack_slot(typing_context: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return cgutils.alloca_once(builder, context.get_value_type(types.int64))

        return types.CPointer(types.int64)(), build

    @kernel
    def nanoseconds() -> int:
        slot = _stack_slot()
        _read(slot)
        return slot[0]
