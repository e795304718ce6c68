"""What every search carries: the model, its budget, its generator and the scale of its values."""

from typing import Annotated, Any, NamedTuple

from numba import types

from fml_engine.contract.compiled.callbacks import call_back
from fml_engine.contract.compiled.clock import nanoseconds
from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.generator import Generator, next_bits, next_int
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, Header, header_of
from fml_engine.contract.compiled.interface import FUNCTIONS, Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, f64, i64, kernel

NIL = 0
NONE = -1
UNLIMITED = 2**62
WIN_VALUE = 1e7


class Search:
    """Lasts for an episode."""

    generator: Annotated[Generator, Generator]
    max_calls: i64  # a move
    calls: i64  # used by this move
    checked_at: i64
    margin: i64
    most_margin: i64
    deadline: i64  # by `nanoseconds`
    timer: i64  # the handle of the `Timer` that puts the deadline off
    lowest: f64  # of the values seen in the episode
    highest: f64
    facts: Annotated[Facts, Facts]


SEARCH = dtype_of(Search)
_FACTS_AT = SEARCH.fields["facts"][1]  # type: ignore[index]


class Model(NamedTuple):
    """The world as a planner has it, true or learned."""

    step: Step
    copy: Copy
    hash: Hash
    describe: Describe
    context: Bytes
    memory: Bytes  # holds `search`
    search: Search


def signature(*own: Any) -> Any:
    """Of an entry that returns an action: `Model` but for `search`, the root, then its own."""
    return types.int64(*FUNCTIONS, BYTES, BYTES, BYTES, *own)


@kernel
def advance(model: Model, state: Bytes, action: int) -> None:
    """The only way in which a planner steps a state, so that every call is charged.

    A win that rests on no evidence is worth a try and no more: an ending with one more point.
    """
    model.step(model.context, state, action)
    model.search.calls += 1
    header = header_of(state)
    if header.outcome == WIN and header.evidence == 0:
        header.outcome, header.score = NO_OUTCOME, header.score + 1


@kernel
def branch(model: Model, source: Bytes, target: Bytes) -> None:
    """Copy a state with a random future of its own, so that the real one is not foreseen."""
    model.copy(model.context, source, target, next_bits(model.search.generator, 32))


@kernel
def look(model: Model, state: Bytes, brief: bool) -> None:
    """Fill `search.facts`; if `brief`, without the list of sprites."""
    model.search.facts.brief = brief
    model.describe(model.context, state, model.memory[_FACTS_AT:])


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
    search.margin = min(max(search.margin, now - search.checked_at), search.most_margin)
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
def legal(header: Header, index: int) -> int:
    """An avatar with no action has NIL as its only one."""
    return int(header.actions[index]) if header.action_count else NIL


@kernel
def random_action(search: Search, header: Header) -> int:
    return legal(header, next_int(search.generator, action_count(header)))


@kernel
def base_value(header: Header) -> float:
    """The score, with a win or a loss outweighing it."""
    return header.score + WIN_VALUE * header.outcome


@kernel
def widen(search: Search, value: float) -> None:
    search.lowest = min(search.lowest, value)
    search.highest = max(search.highest, value)


@kernel
def normalise(search: Search, value: float) -> float:
    if search.lowest >= search.highest:
        return 0.5
    return (value - search.lowest) / (search.highest - search.lowest)
