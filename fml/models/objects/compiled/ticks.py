"""Bring a world in line with an observed tick, keeping each sprite's history."""

from typing import Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from fml.models.objects.compiled import board, layout
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.candidates import copy_bytes, sprites_end
from fml.models.objects.compiled.codes import NOBODY
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml_engine.contract.board import OBJECT, Objects
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, flag, i64, kernel


class Tick:
    """One observation, as ranges of objects and of removed ids. Both ascend by id."""

    frame: i64  # of the dataset
    action: i64  # that led to it, an index into `Schema.actions`
    outcome: i64  # the header's code
    gain: f64  # of score
    first_object: i64
    end_object: i64
    first_gone: i64
    end_gone: i64
    complete: flag  # all objects are listed, and not only those that changed
    follows: flag  # the world shows the tick before it, so the step between them can be explained


TICK = dtype_of(Tick)
Ticks = NDArray[Any]
Numbers = NDArray[np.int32]
Speeds = NDArray[np.float32]
UNKNOWN_TYPE = -1


def constant(dtype: Any, dimensions: int = 1) -> Any:
    """Return Numba's type of an array that a kernel only reads."""
    return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C", readonly=True)


OBSERVATIONS = constant(TICK), constant("i4", 2), constant(OBJECT), constant("i4"), constant("i4")
"""Numba's types of: ticks, the resources after each, objects, removed ids, and the type numbers.

The last has the model's number of each type of the observations, or `UNKNOWN_TYPE`.
"""


@kernel
def _is_scenery(model: Model, seen: Any, type_id: int) -> bool:
    """Tell whether an object is of a type of scenery, and fills exactly one cell of the board."""
    if (
        not model.scenery_types & bit(type_id)
        or seen["w"] != model.block
        or seen["h"] != model.block
    ):
        return False
    inside = 0 <= seen["x"] < model.width and 0 <= seen["y"] < model.height
    return bool(inside and seen["x"] % model.block == 0 and seen["y"] % model.block == 0)


@entry(ahead=(types.uint8[::1], from_dtype(OBJECT)[::1], types.int32[::1]))
def scenery_digest(context: Bytes, objects: Objects, numbers: Numbers) -> int:
    """Hash the scenery among some objects. Return -1 if one is of a type that has no number."""
    model: Model = context.view(MODEL)[0]
    digest = 0
    for seen in objects:
        type_id = numbers[seen["type"]] + 0
        if not seen["hidden"]:
            if type_id == UNKNOWN_TYPE:
                return -1
            if _is_scenery(model, seen, type_id):
                digest += (
                    mix(mix(mix(mix(1, type_id), seen["id"] + 0), seen["x"] + 0), seen["y"] + 0)
                    >> 22
                )
    return digest


@kernel
def _find(objects: Objects, first: int, end: int, wanted: int) -> int:
    """Return the index of the object with an id, or -1."""
    last = end - 1
    if end == first or wanted < objects[first]["id"] or wanted > objects[last]["id"]:
        return -1
    while first < last:
        middle = (first + last) // 2
        first, last = (middle + 1, last) if objects[middle]["id"] < wanted else (first, middle)
    return first if objects[first]["id"] == wanted else -1


@kernel
def _is_listed(ids: Numbers, first: int, end: int, wanted: int) -> bool:
    while first < end:
        middle = (first + end) // 2
        if ids[middle] == wanted:
            return True
        first, end = (middle + 1, end) if ids[middle] < wanted else (first, middle)
    return False


@kernel
def _adopt(model: Model, world: World, slot: int, seen: Any) -> None:
    sprite = world.board.sprites[slot]
    board.move_by(model, world, slot, seen["x"] - sprite.x, seen["y"] - sprite.y)
    board.reshape(model, world.board, slot, sprite.type + 0, seen["w"] + 0, seen["h"] + 0)
    sprite.id, sprite.ox, sprite.oy = seen["id"], seen["ox"], seen["oy"]
    world.next_id = max(world.next_id, seen["id"] + 1)


@kernel
def take_in(
    model: Model,
    state: Bytes,
    work: Bytes,
    tick: Tick,
    objects: Objects,
    gone: Numbers,
    numbers: Numbers,
    speeds: Speeds,
) -> None:
    """Change the sprites of a state into those observed, and copy them to `work`'s observed board.

    One with the same id and type keeps its slot. `speeds` is empty, or has each object's next
    speed. The tick is not yet ended.
    """
    world: World = state.view(WORLD)[0]
    observed = work.view(WORLD)[0].observed
    first, end = tick.first_object, tick.end_object
    kept = 0  # the indices of the objects that have a slot, in `observed.newborns` for now
    for slot in range(1, world.board.slot_count):
        sprite, observed.speeds[slot] = world.board.sprites[slot], -1.0
        if sprite.type < 0:
            continue
        index = _find(objects, first, end, sprite.id + 0)
        if (
            index >= 0
            and numbers[objects[index]["type"]] == sprite.type
            and not objects[index]["hidden"]
        ):
            _adopt(model, world, slot, objects[index])
            observed.speeds[slot] = speeds[index] if len(speeds) else -1.0
            place = kept
            while place and observed.newborns[place - 1] > index:
                observed.newborns[place], place = observed.newborns[place - 1], place - 1
            observed.newborns[place], kept = index, kept + 1
        elif tick.complete or _is_listed(gone, tick.first_gone, tick.end_gone, sprite.id + 0):
            board.remove_sprite(model, world, slot)
    place = 0
    for index in range(first, end):
        seen, type_id = objects[index], numbers[objects[index]["type"]] + 0
        if place < kept and observed.newborns[place] == index:
            place += 1
        elif not seen["hidden"] and not _is_scenery(model, seen, type_id):
            slot = board.add_sprite(model, world, type_id, seen["x"] + 0, seen["y"] + 0)
            if slot != NOBODY:
                _adopt(model, world, slot, seen)
                observed.speeds[slot] = speeds[index] if len(speeds) else -1.0
    count = sprites_end(world) - layout.BOARD_OFFSET
    copy_bytes(state, layout.BOARD_OFFSET, work, layout.OBSERVED_BOARD_OFFSET, count)


@kernel
def end_observed_tick(model: Model, world: World) -> None:
    """List the active sprites, and count the tick. Those of a first observation are no births."""
    for type_id in range(model.type_count if world.header.tick < 0 else 0):
        world.born_so_far[type_id] = 0
    world.first_active, world.unsupported = NOBODY, False
    for slot in range(world.board.slot_count - 1, 0, -1):
        board.list_if_active(model, world, slot)
    board.end_tick(model, world)
