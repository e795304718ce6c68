"""The four compiled functions that a world or a model supplies.

Each takes a `context`, a buffer with the rules that is shared by copies and never written.
"""

from collections.abc import Callable
from typing import NamedTuple

from numba import types
from numba.core.dispatcher import Dispatcher

from fml_engine.contract.compiled.jit import BYTES, Bytes

Step = Callable[[Bytes, Bytes, int], None]
Copy = Callable[[Bytes, Bytes, Bytes, int], None]

STEP = types.FunctionType(types.void(BYTES, BYTES, types.int64))
COPY = types.FunctionType(types.void(BYTES, BYTES, BYTES, types.int64))


class Interface(NamedTuple):
    step: Step
    """(context, state, action): play in place; a finished state stays as it is."""
    copy: Copy
    """(context, source, target, seed): `used` bytes hold a copy, a full buffer also steps it."""
    hash: Callable[[Bytes, Bytes], int]
    """(context, state): identify the position, leaving out the generator and the tick."""
    describe: Callable[[Bytes, Bytes, Bytes], None]
    """(context, state, facts): fill a buffer that holds one `Facts`."""


def as_arguments(step: Step, copy: Copy) -> tuple[Step, Copy]:
    """Make two functions ready to be passed to a compiled loop.

    Left to itself, Numba would cache them under another key than for a call from Python, and so
    compile them a second time.
    """
    for function, kind in ((step, STEP), (copy, COPY)):
        if isinstance(function, Dispatcher) and not function.overloads:
            function.compile(kind.signature.args)
    return step, copy
