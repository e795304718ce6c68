"""The four compiled functions that a world or a model supplies.

Each takes a `context`, a buffer with the rules that is shared by copies and never written.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core.dispatcher import Dispatcher

from fml_engine.contract.compiled.jit import BYTES, Bytes

Step = Callable[[Bytes, Bytes, int], None]
Copy = Callable[[Bytes, Bytes, Bytes, int], None]
Hash = Callable[[Bytes, Bytes], int]
Describe = Callable[[Bytes, Bytes, Bytes], None]

STEP = types.FunctionType(types.void(BYTES, BYTES, types.int64))
COPY = types.FunctionType(types.void(BYTES, BYTES, BYTES, types.int64))
HASH = types.FunctionType(types.int64(BYTES, BYTES))
DESCRIBE = types.FunctionType(types.void(BYTES, BYTES, BYTES))
FUNCTIONS = STEP, COPY, HASH, DESCRIBE


class Interface(NamedTuple):
    step: Step
    """(context, state, action): play in place; a finished state stays as it is."""
    copy: Copy
    """(context, source, target, seed): `used` bytes hold a copy, a full buffer also steps it."""
    hash: Hash
    """(context, state): identify the position, leaving out the generator and the tick."""
    describe: Describe
    """(context, state, facts): fill a buffer that holds one `Facts`."""


def as_arguments(*functions: Any) -> tuple[Any, ...]:
    """Make the first functions of an `Interface` ready to be passed to a compiled loop.

    Left to itself, Numba would cache them under another key than for a call from Python, and so
    compile them a second time.
    """
    for function, kind in zip(functions, FUNCTIONS, strict=False):
        if isinstance(function, Dispatcher) and not function.overloads:
            function.compile(kind.signature.args)
    return functions
