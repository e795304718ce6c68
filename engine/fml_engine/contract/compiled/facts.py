"""What `describe` tells a planner about a position. Hidden sprites are left out."""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, i32

MAX_TYPES = 256
MAX_PLACED = 32_768
MAX_CONTACTS = 16


class Placed:
    type: i32  # an index into the observation's `type_names`
    cell: i32  # row * columns + column of the centre; sprites off the board are left out


class Facts:
    columns: i32
    rows: i32
    health: i32
    type_count: i32
    categories: Annotated[list[int], "u1", MAX_TYPES]  # indices into `CATEGORIES`
    resources: Annotated[list[int], "i4", MAX_TYPES]  # amount held of each type
    contact_count: i32
    contacts: Annotated[list[Placed], Placed, MAX_CONTACTS]  # met by the avatar or its shots
    sprite_count: i32
    sprites: Annotated[list[Placed], Placed, MAX_PLACED]


FACTS = dtype_of(Facts)
