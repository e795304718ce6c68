"""What every search carries: its budget, its generator and the scale of its values."""

from typing import Annotated

from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import dtype_of, f64, i64, kernel

NIL = 0
UNLIMITED = 2**62
_WIN_VALUE = 1e7


class Search:
    """Lasts for an episode."""

    generator: Annotated[Generator, Generator]
    max_calls: i64  # a move
    max_nanoseconds: i64
    calls: i64  # used by this move
    deadline: i64
    lowest: f64  # of the values seen in the episode
    highest: f64


SEARCH = dtype_of(Search)


@kernel
def begin_move(search: Search) -> None:
    search.calls = 0
    search.deadline = nanoseconds() + search.max_nanoseconds


@kernel
def may_iterate(search: Search) -> bool:
    """The first iteration always runs, so that there is a move to choose."""
    if search.calls >= search.max_calls:
        return False
    return search.calls == 0 or nanoseconds() < search.deadline


@kernel
def evaluate(search: Search, header: Header) -> float:
    """Return the score, with a win or a loss outweighing it, and widen the scale to hold it."""
    value = header.score + _WIN_VALUE * header.outcome
    search.lowest = min(search.lowest, value)
    search.highest = max(search.highest, value)
    return value


@kernel
def normalise(search: Search, value: float) -> float:
    if search.lowest >= search.highest:
        return 0.5
    return (value - search.lowest) / (search.highest - search.lowest)
