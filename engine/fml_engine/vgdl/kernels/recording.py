"""Play many ticks in one call, and write down what each one changed."""

from typing import Annotated

from numba import types

from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.compiled.interface import STEP, Step
from fml_engine.contract.compiled.jit import (
    BYTES,
    Bytes,
    dtype_of,
    entry,
    f64,
    flag,
    i32,
    i64,
    kernel,
)
from fml_engine.contract.compiled.objects import ObjectRecord
from fml_engine.vgdl.kernels.limits import MAX_RESOURCES
from fml_engine.vgdl.kernels.sprite import MAX_HANDLES, NOBODY
from fml_engine.vgdl.kernels.views import SCENE, count_objects, fill_scene
from fml_engine.vgdl.kernels.world import record_at, sprite_at, world_of

MAX_TICKS = 256
RANDOM = -1
_MAX_ROWS = 2**18
_SPARE_WORDS = 40  # a choice takes more with a probability below 2**-38, and is then NIL
MAX_WORDS = 4 * MAX_TICKS + _SPARE_WORDS


class Frame:
    """All but the objects after a tick."""

    score: f64
    action: i32
    health: i32
    avatar_type: i32  # -1 without legal actions
    held: Annotated[list[int], "i4", MAX_RESOURCES]  # by slot


class Recording:
    """The fields up to `words` are given, and the others are filled."""

    ticks: i64  # to play, at most
    hidden: flag  # hidden sprites are recorded too
    of_twins: flag  # record what a copy with another seed does in each tick
    repeat_probability: f64  # of the last action, in random play
    actions: Annotated[list[int], "i4", MAX_TICKS]  # or `RANDOM`
    seeds: Annotated[list[int], "i8", MAX_TICKS]  # of the twins
    word_count: i64
    words: Annotated[list[int], "i8", MAX_WORDS]  # of 32 bits, from a Mersenne Twister
    words_used: i64
    row_count: i64
    frames: Annotated[list[Frame], Frame, MAX_TICKS]
    steps: Annotated[list[int], "i4", _MAX_ROWS]  # this and the next two are `Deltas`
    signs: Annotated[list[int], "i1", _MAX_ROWS]
    objects: Annotated[list[ObjectRecord], ObjectRecord, _MAX_ROWS]


RECORDING = dtype_of(Recording)
_SCENE_BYTES = SCENE.itemsize
SCENES_BYTES = 2 * _SCENE_BYTES


@kernel
def _next_word(recording: Recording) -> int:
    recording.words_used += 1
    return int(recording.words[recording.words_used - 1])


@kernel
def _random_action(recording: Recording, context: Bytes, state: Bytes) -> int:
    """Repeat the last action, or pick a legal one or NIL. It draws as `random.Random` does."""
    header = world_of(context, state).play.header
    if header.tick:
        high = _next_word(recording) >> 5
        if (high << 26 | _next_word(recording) >> 6) / (1 << 53) < recording.repeat_probability:
            return int(header.last_action)
    bits, choice = 0, int(header.action_count) + 1
    while choice >> bits:
        bits += 1
    while choice > header.action_count and recording.words_used < recording.word_count:
        choice = _next_word(recording) >> 32 - bits
    return int(header.actions[choice]) if choice < header.action_count else 0


@kernel
def _add_row(recording: Recording, seen: ObjectRecord, tick: int, sign: int) -> None:
    row = recording.row_count
    recording.objects[row], recording.steps[row], recording.signs[row] = seen, tick, sign
    recording.row_count += 1


@kernel
def _add_difference(
    recording: Recording, before: Bytes, old_count: int, after: Bytes, new_count: int, tick: int
) -> None:
    """Merge two scenes by id. An object's old row comes just before its new one."""
    olds, news, at = record_at(before, 0, SCENE).objects, record_at(after, 0, SCENE).objects, 0
    for place in range(new_count):
        new, is_same = news[place], False
        while at < old_count and olds[at].id <= new.id:
            old, at = olds[at], at + 1
            is_same = old.id == new.id and old.x == new.x and old.y == new.y and old.w == new.w
            is_same = is_same and old.h == new.h and old.type == new.type
            is_same = is_same and _is_identical(old.ox, new.ox) and _is_identical(old.oy, new.oy)
            if not is_same:
                _add_row(recording, old, tick, -1)
        if not is_same:
            _add_row(recording, new, tick, 1)
    for place in range(at, old_count):
        _add_row(recording, olds[place], tick, -1)


@kernel
def _is_identical(a: float, b: float) -> bool:
    """Compare as their bits would, in which 0.0 differs from -0.0."""
    return (a == b and (a != 0 or 1 / a == 1 / b)) or (a != a and b != b)


@kernel
def _look(recording: Recording, context: Bytes, state: Bytes, scene: Bytes) -> int:
    fill_scene(context, state, recording.hidden, scene)
    return count_objects(context, state, recording.hidden)


@kernel
def _fill_frame(frame: Frame, context: Bytes, state: Bytes) -> None:
    world = world_of(context, state)
    header, player = world.play.header, sprite_at(world, world.play.player)
    is_there = player.handle != NOBODY
    frame.score, frame.action, frame.health = header.score, header.last_action, player.health
    frame.avatar_type = player.type if is_there and not header.done else -1
    for slot in range(world.level.resource_count):
        frame.held[slot] = player.held[slot] if is_there else 0


@entry(types.int64(STEP, BYTES, BYTES, BYTES, BYTES, BYTES))
def record(
    step: Step, context: Bytes, state: Bytes, twin: Bytes, scenes: Bytes, memory: Bytes
) -> int:
    """Fill the `Recording` in `memory`, and return the ticks that were played."""
    recording: Recording = record_at(memory, 0, RECORDING)
    header = world_of(context, state).play.header
    before, after = scenes[:_SCENE_BYTES], scenes[_SCENE_BYTES:]
    recording.row_count, recording.words_used = 0, 0
    old_count = _look(recording, context, state, before)
    for tick in range(recording.ticks):
        action = int(recording.actions[tick])
        lacks_words = (
            action == RANDOM and recording.words_used + _SPARE_WORDS > recording.word_count
        )
        if header.done or lacks_words or recording.row_count + 2 * MAX_HANDLES > _MAX_ROWS:
            return tick
        action = _random_action(recording, context, state) if action == RANDOM else action
        if recording.of_twins:
            copy_used(context, state, twin, recording.seeds[tick])
            step(context, twin, action)
            _add_difference(
                recording, before, old_count, after, _look(recording, context, twin, after), tick
            )
        step(context, state, action)
        new_count = _look(recording, context, state, after)
        if not recording.of_twins:
            _add_difference(recording, before, old_count, after, new_count, tick)
        _fill_frame(recording.frames[tick], context, state)
        before, after, old_count = after, before, new_count
    return int(recording.ticks)
