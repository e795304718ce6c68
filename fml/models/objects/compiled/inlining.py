"""Keep a kernel from being inlined."""

from typing import Any

from numba import types
from numba.extending import lower_builtin, type_callable


def keep_apart() -> None:
    """Call this first in a long kernel that a hot one calls only now and then.

    Were it inlined, LLVM would move the set-up of its loops to the start of the caller.
    """


@type_callable(keep_apart)  # type: ignore[untyped-decorator]
def _type(context: Any) -> Any:
    return lambda: types.none


@lower_builtin(keep_apart)  # type: ignore[untyped-decorator]
def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.function.attributes.discard("alwaysinline")  # which it inherits from an inlined caller
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()
