"""Bring a world in line with what was really observed, keeping each sprite's history."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.models.objects.compiled import board
from fml.models.objects.compiled.candidates import pack, unpack
from fml.models.objects.compiled.codes import NOBODY
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, i32, kernel


class Change:
    """A sprite that is new, different or gone."""

    key: i32  # its index in the array of slots that comes with the changes
    id: i32  # this and the rest are as in `Sprite`, after the tick
    type: i32  # -1 if it is gone
    x: i32
    y: i32
    w: i32
    h: i32
    ox: f64
    oy: f64


CHANGE = dtype_of(Change)
Changes = NDArray[Any]
Slots = NDArray[np.int32]


@kernel
def apply_changes(model: Model, world: World, changes: Changes, slots: Slots) -> None:
    """Play one observed tick. `slots[key]` is `NOBODY` for a sprite that is not in the world."""
    for change in changes:
        if change.type < 0 and slots[change.key] != NOBODY:
            board.remove_sprite(model, world, slots[change.key])
            slots[change.key] = NOBODY
    for change in changes:
        if change.type < 0:
            continue
        if slots[change.key] == NOBODY:
            slots[change.key] = board.add_sprite(model, world, change.type, change.x, change.y)
        slot = slots[change.key]
        if slot != NOBODY:
            board.move_to(model, world, slot, change.x, change.y)
            board.resize(world, slot, change.w, change.h)
            sprite = world.sprites[slot]
            sprite.id, sprite.ox, sprite.oy = change.id, change.ox, change.oy
            world.next_id = max(world.next_id, change.id + 1)
    world.first_active, world.unsupported = NOBODY, False
    for slot in range(world.slot_count - 1, 0, -1):
        board.list_if_active(model, world, slot)
    board.end_tick(model, world)


@entry()
def follow(context: Bytes, state: Bytes, changes: Changes, slots: Slots) -> None:
    """Apply the changes of one observed tick to a state, in place."""
    world: World = state.view(WORLD)[0]
    unpack(state, world)
    apply_changes(context.view(MODEL)[0], world, changes, slots)
    pack(state, world)
