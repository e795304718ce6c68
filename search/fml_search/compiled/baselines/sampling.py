"""Value each first action by random play after it."""

import math

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry
from fml_search.compiled.baselines.layout import ACTION_STATS, ActionStats
from fml_search.compiled.search import (
    NIL,
    SEARCH,
    Array,
    Model,
    Search,
    action_count,
    advance,
    base_value,
    fork,
    legal_action,
    may_iterate,
    random_action,
    signature,
)


@entry(signature(BYTES, from_dtype(ACTION_STATS)[::1], types.int64, types.int64, types.boolean))
def sample(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    work: Bytes,
    action_stats: Array,
    length: int,
    rounds: int,
    by_best: bool,
) -> int:
    """Play `length` actions at a time, and return the first action with the highest value.

    For a mean the first actions take turns; `by_best` draws them too. `action_stats` must be blank.
    A sample that the budget cuts short is dropped, unless it is the first.
    """
    search: Search = search_bytes.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, search_bytes, search)
    start, header = header_of(root), header_of(work)
    count = action_count(start)
    offset, samples = next_int(search.generator, count), 0
    while samples // count < rounds and may_iterate(search):
        in_turn = legal_action(start, (offset + samples) % count)
        first = random_action(search, start) if by_best else in_turn
        fork(model, root, work)
        advance(model, work, first)
        played = 1
        while played < length and not header.done and may_iterate(search):
            advance(model, work, random_action(search, header))
            played += 1
        if played == length or header.done or samples == 0:
            stats: ActionStats = action_stats[first]
            stats.visits += 1
            if not by_best:
                stats.value += (base_value(header) - stats.value) / stats.visits
            elif stats.visits == 1 or base_value(header) > stats.value:
                stats.value = base_value(header)
        samples += 1
    best, best_rank = NIL, (-math.inf, 0.0)
    for action in range(len(action_stats)):
        rank = action_stats[action].value, next_float(search.generator)
        if action_stats[action].visits and rank > best_rank:
            best, best_rank = action, rank
    return best
