"""Kernels that are compiled as part of their caller."""

from typing import cast

from numba.extending import register_jitable

from fml_engine.contract.compiled.jit import F


def inlined(function: F) -> F:
    """Like `kernel`, for a function that returns records in a tuple or has a single caller.

    Numba cannot return such a tuple. And it optimises each kernel anew with everything that the
    kernel calls, so every layer of calls above the effects would add seconds to compilation.
    """
    return cast(F, register_jitable(inline="always", no_cfunc_wrapper=True, _nrt=False)(function))
