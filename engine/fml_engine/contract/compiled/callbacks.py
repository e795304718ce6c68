"""The slower path: kernels that call Python."""

import ctypes
import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Any, Protocol

import llvmlite.binding
from numba import config, types
from numba.extending import overload

FAILED = -2


class Callee(Protocol):
    def answer(self, first: int, second: int, third: int) -> int: ...


_callees: weakref.WeakValueDictionary[int, Callee] = weakref.WeakValueDictionary()
_handles = itertools.count(1)
_errors: dict[int, BaseException] = {}  # by thread


def register(callee: Callee) -> int:
    """Return the handle by which kernels call it, for as long as it lives. It is never 0."""
    handle = next(_handles)
    _callees[handle] = callee
    return handle


def _dispatch(handle: int, first: int, second: int, third: int) -> int:
    try:
        if _errors and threading.get_ident() in _errors:
            return FAILED
        return _callees[handle].answer(first, second, third)
    except BaseException as error:
        _errors[threading.get_ident()] = error
        return FAILED


def raise_pending() -> None:
    """No exception can pass through a kernel, so each entry that may call back ends with this."""
    if _errors and (error := _errors.pop(threading.get_ident(), None)):
        raise error


_pointer = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(_dispatch)
llvmlite.binding.add_symbol("fml_call_back", ctypes.cast(_pointer, ctypes.c_void_p).value)

call_back: Callable[[int, int, int, int], int] = _dispatch
"""Return what a handle's `answer` does, or `FAILED` once one has raised an exception."""
if not config.DISABLE_JIT:
    _external = types.ExternalFunction("fml_call_back", types.int64(*[types.int64] * 4))

    @overload(_dispatch, jit_options={"_nrt": False})  # type: ignore[untyped-decorator]
    def _compiled(handle: Any, first: Any, second: Any, third: Any) -> Any:
        def call(handle: Any, first: Any, second: Any, third: Any) -> Any:
            return _external(handle, first, second, third)

        return call
