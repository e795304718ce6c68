"""How we use Numba: kernels over records, and a few cached entries."""

from collections.abc import Callable
from inspect import signature as signature_of
from typing import Annotated, Any, TypeVar, cast, get_args, get_type_hints

import numpy as np
from numba import config, types
from numba.core import sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from fml_engine.contract.compiled.cache import CodeCache
from fml_engine.contract.compiled.pipeline import EntryCompiler, register_kernel

F = TypeVar("F", bound=Callable[..., Any])
Bytes = NDArray[np.uint8]
BYTES = types.Array(types.uint8, 1, "C")

u8 = Annotated[int, "u1"]
i8 = Annotated[int, "i1"]
i16 = Annotated[int, "i2"]
i32 = Annotated[int, "i4"]
i64 = Annotated[int, "i8"]
f32 = Annotated[float, "f4"]
f64 = Annotated[float, "f8"]
flag = Annotated[bool, "?"]

# Without reference counting a kernel cannot allocate, and a call costs next to nothing.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "nogil": True}
_TYPES: dict[Any, Any] = {
    Bytes: BYTES,
    NDArray[np.int32]: types.int32[::1],
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
}


def kernel(function: F) -> F:
    """Mark a function that is compiled when an entry calls it, and is plain Python otherwise."""
    register_kernel(function, _OPTIONS)
    return function


def inlined(function: F) -> F:
    """Like `kernel`, for a hot function that LLVM finds too long to inline of its own accord.

    That saves passing the pointers in a tuple of records, most of them on the stack. The kernels
    that it calls are inlined with it. Numba's own `inline="always"` is no substitute: it drops
    writes to a record's arrays.
    """
    register_kernel(function, _OPTIONS | {"forceinline": True})
    return function


class Entry(CPUDispatcher):  # type: ignore[misc]
    """A compiled function that Python calls."""

    def __init__(self, function: Callable[..., Any], ahead: Any) -> None:
        super().__init__(function, {}, _OPTIONS | {"nopython": True}, EntryCompiler)
        self._cache, self._ahead = CodeCache(function), ahead

    def __reduce__(self) -> str:
        """Pickle it by name, so that another process finds its cached code."""
        return str(self.py_func.__qualname__)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.claimed(signature):
            return super().compile(signature)

    def compile_ahead(self) -> None:
        """Compile it for the arguments that it will be called with, if those are known."""
        if self._can_compile and (arguments := self.expected_arguments()) is not None:
            self.compile(arguments)

    def expected_arguments(self) -> tuple[Any, ...] | None:
        """Return Numba's types of its arguments, or None if only a call can tell them."""
        if not self._can_compile:
            return tuple(self.signatures[0])
        if self._ahead is not None:
            return tuple(sigutils.normalize_signature(self._ahead)[0])
        hints = get_type_hints(self.py_func)
        arguments = tuple(
            _TYPES.get(hints.get(name)) for name in signature_of(self.py_func).parameters
        )
        return None if None in arguments else arguments


def entry(signature: Any = None, *, ahead: Any = None) -> Callable[[F], F]:
    """Mark a function that Python calls. It compiles on first use, or on import given a signature.

    `fml compile` reads the arguments' types from annotations that are scalars, `Bytes` or `Keys`,
    both of one axis. If there are others, give all as `ahead`, such as "f8[:, ::1], i8".

    The result is cached under a digest of the function's folder, of its parent if that is named
    `compiled`, and of this one. So an entry may use kernels and constants from those only.
    """

    def wrap(function: F) -> F:
        if config.DISABLE_JIT:
            return function
        dispatcher = Entry(function, ahead)
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return cast(F, dispatcher)

    return wrap


def dtype_of(cls: type) -> np.dtype[Any]:
    """Return the record layout that a class's annotations describe.

    A field is a scalar such as `i32`, a record, `Annotated[Sprite, Sprite]`, or an array of
    either: `Annotated[list[int], "i4", 16]`, `Annotated[list[Sprite], Sprite, 4096]`.
    """
    # A `numpy.record` dtype forgets its alignment, so the offsets come from a plain twin.
    plain = np.dtype(_fields(cls, _plain_dtype), align=True)
    layout: Any = {
        "names": plain.names,
        "formats": [field[1:] for field in _fields(cls, dtype_of)],
        "offsets": [offset for _, offset, *_ in (plain.fields or {}).values()],
        "itemsize": plain.itemsize,
    }
    return np.dtype((np.record, np.dtype(layout, align=True)))


def _plain_dtype(cls: type) -> np.dtype[Any]:
    return np.dtype(_fields(cls, _plain_dtype), align=True)


def _fields(cls: type, nested: Callable[[type], np.dtype[Any]]) -> list[Any]:
    fields = []
    for name, hint in get_type_hints(cls, include_extras=True).items():
        if hasattr(np.record, name):
            raise TypeError(f"{cls.__name__}.{name} would be hidden by numpy.record.{name}")
        _, item, *shape = get_args(hint)
        fields.append((name, item if isinstance(item, str) else nested(item), tuple(shape)))
    return fields
