"""The four compiled functions that a world or a model supplies.

Each takes a `context`, a buffer with the rules that is shared by copies and never written.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import config, types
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


def as_arguments(*functions: Any, kinds: tuple[Any, ...] = FUNCTIONS) -> tuple[Any, ...]:
    """Make the first functions of an `Interface` ready to be passed to a compiled loop."""
    return tuple(map(_as_argument, functions, kinds))


@functools.cache
def _as_argument(function: Any, kind: Any) -> Any:
    if not isinstance(function, Dispatcher):
        return function
    # Left to itself, Numba would use another key than for a call from Python, and compile again.
    function.compile(kind.signature.args)
    return function if config.BOUNDSCHECK else _Address(function, kind)


class _Address(types.WrapperAddressProtocol):  # type: ignore[misc]
    """Saves Numba a slow search for the code at every call, but passes on no `IndexError`."""

    def __init__(self, function: Dispatcher, kind: Any) -> None:
        code = function.overloads[kind.signature.args]
        self._address: int = code.library.get_pointer_to_function(
            code.fndesc.llvm_cfunc_wrapper_name
        )
        self._numba_type_ = kind

    def __wrapper_address__(self) -> int:
        return self._address

    def signature(self) -> Any:
        return self._numba_type_.signature
