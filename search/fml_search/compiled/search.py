"""What every search for one player uses: the model, the budget, the generator and value bounds."""

from typing import Annotated, Any, NamedTuple

from numba import types
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import call_back
from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.generator import Generator, next_bits, next_int
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, Header, header_of
from fml_engine.contract.compiled.interface import FUNCTIONS, Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, f64, i64, kernel

Array = NDArray[Any]

NIL = 0
NONE = -1
UNLIMITED = 2**62
WIN_VALUE = 1e7


class Search:
    """The state of a `Searcher` that kernels share. It lasts for an episode."""

    generator: Annotated[Generator, Generator]
    max_calls: i64  # of this move
    calls: i64  # used by this move
    checked_at: i64  # ns; when `has_time` last read the clock
    margin: i64  # ns; the longest iteration so far, by which the search stops early
    max_margin: i64  # ns
    deadline: i64  # ns by `nanoseconds`, or `UNLIMITED`
    timer: i64  # the handle of the `Timer` that may postpone the deadline; 0 once it has refused
    lowest: f64  # of the values seen in the episode
    highest: f64
    facts: Annotated[Facts, Facts]  # of the state that `read_facts` was last given


SEARCH = dtype_of(Search)
_FACTS_AT = SEARCH.fields["facts"][1]  # type: ignore[index]


class Model(NamedTuple):
    """The forward model, true or learned, with the search that is charged for its steps."""

    step: Step
    copy: Copy
    hash: Hash
    describe: Describe
    context: Bytes  # the rules or the learned model, as the four functions read them
    search_bytes: Bytes  # the buffer behind `search`
    search: Search


def signature(*more: Any) -> Any:
    """Type an entry that takes `Model`'s first six fields, the root state, then `more`."""
    return types.int64(*FUNCTIONS, BYTES, BYTES, BYTES, *more)


@kernel
def advance(model: Model, state: Bytes, action: int) -> None:
    """Step a state and charge the call. Planners step states in no other way.

    A win that a learned model predicts without evidence becomes an ending with one more point, so
    that it is tried only if nothing better is known.
    """
    model.step(model.context, state, action)
    model.search.calls += 1
    header = header_of(state)
    if header.outcome == WIN and header.evidence == 0:
        header.outcome, header.score = NO_OUTCOME, header.score + 1


@kernel
def fork(model: Model, source: Bytes, target: Bytes) -> None:
    """Copy a state and reseed the copy, so that the real random future is not foreseen."""
    model.copy(model.context, source, target, next_bits(model.search.generator, 32))


@kernel
def read_facts(model: Model, state: Bytes, brief: bool) -> None:
    """Fill `search.facts` from a state; if `brief`, without the list of sprites."""
    model.search.facts.brief = brief
    model.describe(model.context, state, model.search_bytes[_FACTS_AT:])


@kernel
def calls_left(search: Search) -> int:
    return search.max_calls - search.calls


@kernel
def may_iterate(search: Search) -> bool:
    """The first iteration always runs, so that there is a move to choose."""
    if search.calls >= search.max_calls:
        return False
    return search.calls == 0 or has_time(search)


@kernel
def has_time(search: Search) -> bool:
    """Is there time for another iteration as long as the longest so far? A no is final."""
    if search.deadline == UNLIMITED:
        return True
    now = nanoseconds()
    search.margin = min(max(search.margin, now - search.checked_at), search.max_margin)
    if search.timer and now + search.margin >= search.deadline:
        later = call_back(search.timer, 0, 0, 0)  # by the time spent waiting for a core
        search.margin = max(0, search.margin - max(0, later - search.deadline))
        search.deadline, now = later, nanoseconds()
        if now + search.margin >= search.deadline:
            search.timer = 0
    search.checked_at = now
    return now + search.margin < search.deadline


@kernel
def action_count(header: Header) -> int:
    return max(1, header.action_count)


@kernel
def legal_action(header: Header, index: int) -> int:
    """Return the legal action at `index`. An avatar with no action has NIL as its only one."""
    return int(header.actions[index]) if header.action_count else NIL


@kernel
def random_action(search: Search, header: Header) -> int:
    return legal_action(header, next_int(search.generator, action_count(header)))


@kernel
def base_value(header: Header) -> float:
    """Return score + `WIN_VALUE` * outcome, where the outcome is -1, 0 or 1."""
    return header.score + WIN_VALUE * header.outcome


@kernel
def update_bounds(search: Search, value: float) -> None:
    search.lowest = min(search.lowest, value)
    search.highest = max(search.highest, value)


@kernel
def normalise(search: Search, value: float) -> float:
    """Scale a value to [0, 1] by the lowest and highest of the episode."""
    return scale(value, search.lowest, search.highest)


@kernel
def scale(value: float, lowest: float, highest: float) -> float:
    """Map `lowest` to 0 and `highest` to 1. Without a range between them, return 0.5."""
    return 0.5 if lowest >= highest else (value - lowest) / (highest - lowest)
