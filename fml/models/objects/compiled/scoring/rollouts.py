"""Play steps from stored states, and write down what they changed."""

from typing import Annotated

from numba import types

from fml.models.objects.compiled.candidates import copy_bytes
from fml.models.objects.compiled.codes import MAX_SPRITES, TYPE_SLOTS
from fml.models.objects.compiled.layout import WORLD, Sprite, World
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import STEP, Step
from fml_engine.contract.compiled.jit import (
    BYTES,
    Bytes,
    dtype_of,
    entry,
    f64,
    i64,
    kernel,
)
from fml_engine.contract.compiled.objects import ObjectRecord

LIKELIEST = -1
MAX_ROWS = 2**17


class Rollout:
    """The fields up to `seed` are given, and the others are filled."""

    start: i64  # of its state among the stored bytes
    end: i64
    first_action: i64  # an index into the actions
    steps: i64
    seed: i64  # or `LIKELIEST`
    gain: f64  # of score
    outcome: i64
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts, health first


class Rows:
    """`Deltas`, in which a step is a rollout."""

    count: i64
    steps: Annotated[list[int], "i4", MAX_ROWS]
    signs: Annotated[list[int], "i1", MAX_ROWS]
    objects: Annotated[list[ObjectRecord], ObjectRecord, MAX_ROWS]


ROLLOUT, ROWS = dtype_of(Rollout), dtype_of(Rows)


@kernel
def _add_row(rows: Rows, sprite: Sprite, step: int, sign: int) -> None:
    seen = rows.objects[rows.count]
    seen.id, seen.type, seen.x, seen.y = sprite.id, sprite.type, sprite.x, sprite.y
    seen.w, seen.h, seen.ox, seen.oy, seen.hidden = sprite.w, sprite.h, sprite.ox, sprite.oy, False
    rows.steps[rows.count], rows.signs[rows.count] = step, sign
    rows.count += 1


@kernel
def _add_difference(rows: Rows, before: World, after: World, step: int) -> None:
    for slot in range(1, max(before.board.slot_count, after.board.slot_count)):
        old, new = before.board.sprites[slot], after.board.sprites[slot]
        was = slot < before.board.slot_count and old.type >= 0
        stays = slot < after.board.slot_count and new.type >= 0
        is_same = was and stays and old.id == new.id and old.type == new.type
        if is_same and old.x == new.x and old.y == new.y and old.ox == new.ox and old.oy == new.oy:
            continue
        if was:
            _add_row(rows, old, step, -1)
        if stays:
            _add_row(rows, new, step, 1)


@entry(types.int64(STEP, BYTES, BYTES, BYTES, BYTES, BYTES, BYTES, BYTES))
def roll_out(
    step: Step,
    context: Bytes,
    stored: Bytes,
    actions: Bytes,
    records: Bytes,
    start: Bytes,
    work: Bytes,
    memory: Bytes,
) -> int:
    """Play the `Rollout` records, and return how many: all, unless the `Rows` in `memory` are full.

    One that only lengthens the likeliest one before it goes on from there. `start` and `work` are
    scratch worlds.
    """
    rows: Rows = memory.view(ROWS)[0]
    before: World = start.view(WORLD)[0]
    world: World = work.view(WORLD)[0]
    rollouts, rows.count, loaded, played, goes_on = records.view(ROLLOUT), 0, -1, 0, False
    for number in range(len(rollouts)):
        if rows.count + 2 * MAX_SPRITES > MAX_ROWS:
            return number
        rollout: Rollout = rollouts[number]
        if rollout.start != loaded:
            copy_bytes(stored, rollout.start, start, 0, rollout.end - rollout.start)
            loaded, goes_on = rollout.start, False
        if not (goes_on and rollout.seed == LIKELIEST and rollout.steps >= played):
            copy_bytes(start, 0, work, 0, rollout.end - rollout.start)
            world.likeliest, world.header.score, played = rollout.seed == LIKELIEST, 0.0, 0
            if rollout.seed != LIKELIEST:
                reseed(world.header.generator, rollout.seed)
        for place in range(played, rollout.steps):
            step(context, work, int(actions[rollout.first_action + place]))
        played, goes_on = rollout.steps, rollout.seed == LIKELIEST
        rollout.gain, rollout.outcome = world.header.score, world.header.outcome
        for resource in range(TYPE_SLOTS):
            rollout.resources[resource] = world.resources[resource]
        _add_difference(rows, before, world, number)
    return len(rollouts)
