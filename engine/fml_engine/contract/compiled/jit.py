"""How we use Numba: kernels over records, and a few cached entries."""

import logging
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast, get_args, get_type_hints

import numba
import numpy as np
from numba import config, types
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray

from fml_engine.contract.compiled.cache import CodeCache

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


def kernel(function: F) -> F:
    """Mark a function that is compiled when an entry calls it, and is plain Python otherwise."""
    return cast(F, register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function))


def entry(signature: Any = None) -> Callable[[F], F]:
    """Mark a function that Python calls. It compiles on first use, or on import given a signature.

    The result is cached under a digest of the function's folder, of its parent if that is named
    `compiled`, and of this one. So an entry may use kernels and constants from those only.
    """

    def wrap(function: F) -> F:
        if config.DISABLE_JIT:
            return function
        dispatcher = numba.njit(**_OPTIONS)(function)
        dispatcher._cache = CodeCache(function)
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


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first use is slow. Numba sends no event when it loads from the cache."""

    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].py_func.__module__.startswith("fml"):
            self.announced = True
            logging.getLogger("fml").warning(
                "fml is compiling for first use, which takes two or three minutes."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
