"""Value each first action by random play after it."""

import math
from typing import Any

from numba import from_dtype, types
from numpy.typing import NDArray

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry
from fml_search.compiled.baselines.layout import TALLY, Tally
from fml_search.compiled.search import (
    NIL,
    SEARCH,
    Model,
    Search,
    action_count,
    advance,
    base_value,
    branch,
    legal,
    may_iterate,
    random_action,
    signature,
)


@entry(signature(BYTES, from_dtype(TALLY)[::1], types.int64, types.int64, types.boolean))
def sample(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    memory: Bytes,
    root: Bytes,
    work: Bytes,
    tallies: NDArray[Any],
    length: int,
    rounds: int,
    by_best: bool,
) -> int:
    """Play `length` actions at a time, and return the first action with the highest value.

    For a mean the first actions take turns; `by_best` draws them too. `tallies` must be blank.
    A sample that the budget cuts short is dropped, unless it is the first.
    """
    search: Search = memory.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, memory, search)
    start, header = header_of(root), header_of(work)
    count = action_count(start)
    offset, samples = next_int(search.generator, count), 0
    while samples // count < rounds and may_iterate(search):
        first = (
            random_action(search, start) if by_best else legal(start, (offset + samples) % count)
        )
        branch(model, root, work)
        advance(model, work, first)
        played = 1
        while played < length and not header.done and may_iterate(search):
            advance(model, work, random_action(search, header))
            played += 1
        if played == length or header.done or samples == 0:
            tally: Tally = tallies[first]
            tally.visits += 1
            if not by_best:
                tally.value += (base_value(header) - tally.value) / tally.visits
            elif tally.visits == 1 or base_value(header) > tally.value:
                tally.value = base_value(header)
        samples += 1
    best, best_rank = NIL, (-math.inf, 0.0)
    for action in range(len(tallies)):
        rank = tallies[action].value, next_float(search.generator)
        if tallies[action].visits and rank > best_rank:
            best, best_rank = action, rank
    return best
