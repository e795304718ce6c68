"""What `describe` tells a planner about a position. Hidden sprites are left out."""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f32, flag, i32, i64, kernel

MAX_TYPES = 256
MAX_PLACED = 32_768
MAX_CONTACTS = 16
MAX_VALUES = 512


class SpriteCell:
    type: i32  # an index into the observation's `type_names`
    cell: i32  # row * columns + column of the centre; sprites off the board are left out


class Avatar:
    type: i32  # -1 without an avatar
    heading: i32  # equal for equal orientations
    x: f32  # in cells
    y: f32


class Facts:
    """A position's sprites and values. Of each array, only the first `..._count` items are valid.

    The scenery, the sprites that cannot move, is not written again into a buffer that has it.
    Zero `scenery_key` before using the buffer on another level.
    """

    brief: flag  # set by the planner: leave the list of sprites as it is
    columns: i32
    rows: i32
    avatar: Annotated[Avatar, Avatar]
    health: i32
    type_count: i32
    categories: Annotated[list[int], "u1", MAX_TYPES]  # indices into `CATEGORIES`
    resources: Annotated[list[int], "i4", MAX_TYPES]  # amount held of each type
    counts: Annotated[list[int], "i4", MAX_TYPES]  # may leave out sprites that never change
    contact_count: i32
    contacts: Annotated[
        list[SpriteCell], SpriteCell, MAX_CONTACTS
    ]  # met by the avatar or its shots
    scenery_key: i64  # never 0; while it stays the same, so does the scenery
    scenery_count: i32  # the first sprites: ones that cannot move
    value_count: i32  # in a world that shows values
    values: Annotated[list[float], "f8", MAX_VALUES]
    sprite_count: i32
    sprites: Annotated[list[SpriteCell], SpriteCell, MAX_PLACED]


FACTS = dtype_of(Facts)


@kernel
def heading_of(ox: float, oy: float) -> int:
    """Number an orientation, to a sixteenth in each component."""
    return round(ox * 16) * 64 + round(oy * 16)
