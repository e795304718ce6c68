"""One move: simulate trips from the root while the budget lasts, and take the best action."""

from numba import from_dtype, types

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
    FIRST_REWARDS,
    MIND,
    STEP,
    Array,
    Memory,
    Place,
)
from fml_search.compiled.values.learning import (
    copy_place,
    learn_latest,
    remember,
    replay,
    start_over,
)
from fml_search.compiled.values.tiles import locate, take_in
from fml_search.compiled.values.trips import (
    begin_move,
    best_action,
    extend_trip,
    has_way_to_end,
    next_action,
    plan_trip,
)

_REPLAY = 64  # tiles that stored steps update, for each call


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
def _move_on(memory: Memory, row: int, place: Place) -> None:
    mind = memory.mind
    copy_place(place, mind.step.source)
    for index in range(mind.width):
        mind.readings[AT_SOURCE][index] = mind.readings[row][index]


@kernel
def _set_out(model: Model, memory: Memory, root: Bytes, work: Bytes) -> None:
    learn_latest(memory, int(memory.mind.trip.length))
    branch(model, root, work)
    _move_on(memory, AT_ROOT, memory.mind.root)
    plan_trip(memory.mind, model.search.generator)


@kernel
def _simulate(model: Model, memory: Memory, work: Bytes) -> None:
    mind, step, header = memory.mind, memory.mind.step, header_of(work)
    score, action = header.score, next_action(memory, model.search.generator, header)
    advance(model, work, action)
    mind.calls += 1
    if mind.calls <= FIRST_REWARDS:
        mind.usual += (header.score - score - mind.usual) / mind.calls
    step.action, step.ended = action, header.done and not header.truncated
    step.reward = header.score - score + WIN_VALUE * header.outcome * step.ended
    _read(model, memory, work, AT_TARGET, step.target)
    if header.truncated:
        step.target.legal = step.source.legal
    remember(memory)
    replay(memory, _REPLAY // mind.tilings)
    _move_on(memory, AT_TARGET, step.target)
    extend_trip(mind, header.done)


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
    mind = memory.mind
    _read(model, memory, root, AT_ROOT, mind.root)
    begin_move(mind)
    while may_iterate(model.search):
        if mind.trip.length >= mind.plan.length:
            _set_out(model, memory, root, work)
        _simulate(model, memory, work)
    if has_way_to_end(mind) and mind.root.legal >> mind.best.actions[0] & 1:
        return int(mind.best.actions[0])
    mind.best.length = 0
    return best_action(memory, model.search.generator, mind.root, True)
