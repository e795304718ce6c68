"""Make and read the buffer of a state, which holds a `compiled.layout.World`."""

from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import MAX_SPRITES
from fml.models.objects.compiled.follow import CHANGE, Changes, Slots, follow
from fml.models.objects.compiled.layout import SPRITE_BYTES, SPRITES_OFFSET, WORLD, World
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS

SHAPE = ("id", "type", "x", "y", "w", "h", "ox", "oy")


def world_of(buffer: Bytes) -> World:
    world: World = buffer.view(WORLD)[0]
    return world


def sprites_of(world: World) -> Any:
    """Return all slots in use as one array; a slot that holds no sprite has type -1."""
    return world.sprites[: world.slot_count]


def as_changes(objects: Any, keys: np.ndarray) -> Changes:
    """Return `Change` records for objects that have the columns of `SHAPE`."""
    changes = np.empty(len(keys), CHANGE)
    changes["key"] = keys
    for name in SHAPE:
        changes[name] = objects[name]
    return changes


def require_room(count: int) -> None:
    if count >= MAX_SPRITES:
        raise InputError(f"{count:,} objects can change; a model takes {MAX_SPRITES - 1:,}")


def new_world(context: Bytes, tick: int, changes: Changes, slots: Slots) -> Bytes:
    """Return a world of the given sprites, with the history of ones that never moved."""
    require_room(len(changes))
    buffer = np.zeros(WORLD.itemsize, np.uint8)
    world = world_of(buffer)
    world.slot_count, world.sprites[0].type = 1, -1
    world.header.used = SPRITES_OFFSET + SPRITE_BYTES
    world.header.tick = tick - 1
    follow(context, buffer, changes, slots)
    sprites_of(world)["born_at"] = sprites_of(world)["moved_at"] = 0
    world.born_so_far[:] = [0] * len(world.born_so_far)
    return buffer


def set_legal_actions(world: World, actions: tuple[str, ...]) -> None:
    legal = [ACTIONS.index(action) for action in dict.fromkeys(actions)]
    world.header.action_count = len(legal)
    world.header.actions[: len(legal)] = legal
