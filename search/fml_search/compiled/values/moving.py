"""One move: simulate trips from the root while the budget lasts, and take the best action."""

import math

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.search import (
    SEARCH,
    WIN_VALUE,
    Model,
    action_count,
    advance,
    branch,
    legal,
    look,
    may_iterate,
    signature,
)
from fml_search.compiled.values.layout import (
    AT_ROOT,
    AT_SOURCE,
    AT_TARGET,
    ENTRY,
    MIND,
    STEP,
    Array,
    Memory,
    Place,
)
from fml_search.compiled.values.learning import (
    copy_place,
    learn_latest,
    lure_of,
    remember,
    replay,
    start_over,
    worth_of,
)
from fml_search.compiled.values.tiles import locate, take_in

_SHORT_TRIP, _LONG_TRIP = 32, 512  # ticks
_HOLDS = 6  # lengths, each twice the last
_EPSILON = 0.05
_REPLAY = 64  # tiles that stored steps update, for each call
_FIRST_REWARDS = 32


@kernel
def _read(model: Model, memory: Memory, state: Bytes, row: int, place: Place) -> None:
    mind, header = memory.mind, header_of(state)
    look(model, state, True)
    take_in(mind, model.search.facts.values, mind.readings[row])
    place.digest, place.legal = model.hash(model.context, state), 0
    for index in range(action_count(header)):
        place.legal |= 1 << legal(header, index)
    if mind.outgrown:
        start_over(memory)
    locate(memory, mind.readings[row], place)


@kernel
def _best(model: Model, memory: Memory, place: Place, greedy: bool) -> int:
    """By worth and then by lure, or by lure alone."""
    best, best_rank = 0, (-math.inf, 0.0, 0.0)
    for action in range(memory.entries.shape[1]):
        if place.legal >> action & 1:
            worth = worth_of(memory, place, action) if greedy else 0.0
            rank = worth, lure_of(memory, place, action), next_float(model.search.generator)
            if rank > best_rank:
                best, best_rank = action, rank
    return best


@kernel
def _move_on(memory: Memory, row: int, place: Place) -> None:
    mind = memory.mind
    copy_place(place, mind.step.source)
    for index in range(mind.width):
        mind.readings[AT_SOURCE][index] = mind.readings[row][index]


@kernel
def _set_out(model: Model, memory: Memory, root: Bytes, work: Bytes) -> None:
    """Most trips are short, and a few are very long. Every other one soon turns to exploring."""
    mind, generator = memory.mind, model.search.generator
    learn_latest(memory, int(header_of(work).tick - header_of(root).tick) + 1)
    branch(model, root, work)
    _move_on(memory, AT_ROOT, mind.root)
    number, mind.trips = mind.trips // 2 + 1, mind.trips + 1
    mind.ticks_left = mind.greedy_ticks = min(_SHORT_TRIP * (number & -number), _LONG_TRIP)
    mind.hold = 1 << next_int(generator, _HOLDS) if mind.tilings > 1 else 1
    if mind.trips % 2:
        mind.ticks_left = min(mind.ticks_left * max(1, mind.hold // 2), _LONG_TRIP)
        mind.greedy_ticks = next_int(generator, 1 + next_int(generator, mind.greedy_ticks // 2))


@kernel
def _simulate(model: Model, memory: Memory, work: Bytes) -> None:
    mind, step, header = memory.mind, memory.mind.step, header_of(work)
    generator, score = model.search.generator, header.score
    action = _best(model, memory, step.source, mind.greedy_ticks > 0)
    holds = mind.greedy_ticks < 0 and step.source.legal >> step.action & 1
    if holds and next_float(generator) * mind.hold >= 1:
        action = int(step.action)
    elif next_float(generator) < _EPSILON:
        action = legal(header, next_int(generator, action_count(header)))
    advance(model, work, action)
    mind.calls += 1
    if mind.calls <= _FIRST_REWARDS:
        mind.usual += (header.score - score - mind.usual) / mind.calls
    step.action, step.ended = action, header.done and not header.truncated
    step.reward = header.score - score + WIN_VALUE * header.outcome * step.ended
    _read(model, memory, work, AT_TARGET, step.target)
    if header.truncated:
        step.target.legal = step.source.legal
    remember(memory)
    replay(memory, _REPLAY // mind.tilings)
    _move_on(memory, AT_TARGET, step.target)
    mind.ticks_left, mind.greedy_ticks = mind.ticks_left - 1, mind.greedy_ticks - 1


@entry(
    signature(
        BYTES,
        BYTES,
        from_dtype(STEP)[::1],
        types.float64[:, :, ::1],
        types.int64[::1],
        from_dtype(ENTRY)[:, ::1],
    )
)
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search: Bytes,
    root: Bytes,
    work: Bytes,
    kept: Bytes,
    steps: Array,
    readings: Array,
    keys: Array,
    entries: Array,
) -> int:
    """A trip that the budget cuts short goes on in the next move, from the state in `work`."""
    model = Model(step, copy, hash, describe, context, search, search.view(SEARCH)[0])
    memory = Memory(kept.view(MIND)[0], steps, readings, keys, entries)
    _read(model, memory, root, AT_ROOT, memory.mind.root)
    while may_iterate(model.search):
        if memory.mind.ticks_left <= 0 or header_of(work).done:
            _set_out(model, memory, root, work)
        _simulate(model, memory, work)
    return _best(model, memory, memory.mind.root, True)
