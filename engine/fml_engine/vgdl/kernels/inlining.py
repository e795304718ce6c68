"""Kernels that are compiled as part of their callers."""

from typing import cast

from numba.extending import register_jitable

from fml_engine.contract.compiled.jit import F


def inlined(function: F) -> F:
    """Like `kernel`, for a hot function that LLVM finds too long to inline of its own accord.

    A call passes all the pointers of a `World`, most of them on the stack. Numba's own
    `inline="always"` is no substitute: it drops writes to a record's arrays.
    """
    decorate = register_jitable(
        forceinline=True, no_cfunc_wrapper=True, error_model="numpy", _nrt=False
    )
    return cast(F, decorate(function))
