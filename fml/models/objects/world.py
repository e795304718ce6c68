"""Make and read the buffer of a state, which holds a `compiled.layout.World`."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import MAX_SPRITES
from fml.models.objects.compiled.layout import SPRITE_BYTES, SPRITES_OFFSET, WORLD, World
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_ACTIONS

_SCRATCH = threading.local()


def world_of(buffer: Bytes) -> World:
    world: World = buffer.view(WORLD)[0]
    return world


def sprites_of(world: World) -> Any:
    """Return all slots in use as one array; a slot that holds no sprite has type -1."""
    return world.board.sprites[: world.board.slot_count]


def require_room(count: int) -> None:
    if count >= MAX_SPRITES:
        raise InputError(f"{count:,} objects can change; a model takes {MAX_SPRITES - 1:,}")


def new_buffer() -> Bytes:
    return np.zeros(WORLD.itemsize, np.uint8)


def scratch_buffers() -> tuple[Bytes, Bytes]:
    """Return two worlds for the compiled loops to work in. Each thread has its own."""
    if not hasattr(_SCRATCH, "buffers"):
        _SCRATCH.buffers = new_buffer(), new_buffer()
    return _SCRATCH.buffers[0], _SCRATCH.buffers[1]


def clear_world(buffer: Bytes) -> None:
    """Make a world empty, and ready for its first observation. All actions are legal."""
    buffer[: SPRITES_OFFSET + SPRITE_BYTES] = 0
    world = world_of(buffer)
    world.board.slot_count, world.board.sprites[0].type = 1, -1
    world.header.used, world.header.tick = SPRITES_OFFSET + SPRITE_BYTES, -1
    set_legal_actions(world, range(MAX_ACTIONS))


def set_legal_actions(world: World, actions: Iterable[int]) -> None:
    legal = list(dict.fromkeys(actions))
    world.header.action_count = len(legal)
    world.header.actions[: len(legal)] = legal
