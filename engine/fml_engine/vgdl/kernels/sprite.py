"""A sprite's record.

A *fixed* sprite can do nothing but disappear. It lives in the context, is never written, and has
one byte of marks in the state. Every other sprite is *loose* and lives in the state's pool.
A *handle* names either: fixed ones count from 1, loose ones from `FIRST_LOOSE`.
"""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i8, i16, i32, u8
from fml_engine.vgdl.kernels.limits import MAX_LIST, MAX_RESOURCES, MAX_SLOTS

u16 = Annotated[int, "u2"]

NOBODY = 0  # the handle of a blank fixed sprite, which stands for a missing one
FIRST_LOOSE = MAX_SLOTS
MAX_HANDLES = FIRST_LOOSE + MAX_SLOTS

GROUND_REACH = 3
"""Pixels below a sprite at which something solid still carries it."""

# Marks.
DOOMED = 1  # on the kill list
GONE = 2
# The other bits are *lanes*. Pair n has lane n % 6, and a sprite has that lane's mark while it may
# overlap something as the pair's first sprite.
FIRST_LANE, LANES = 2, 6
TOUCHING = 0xFF ^ DOOMED ^ GONE  # in any lane


class Rect:
    """The top left corner and the size, in pixels."""

    x: i32
    y: i32
    w: i32
    h: i32


class Links:
    """A place in a doubly linked list of handles."""

    before: u16
    after: u16


class Sprite:
    rect: Annotated[Rect, Rect]
    previous: Annotated[Rect, Rect]  # at the start of its last turn
    id: i32
    handle: u16
    type: u8
    marks: u8
    of_type: Annotated[Links, Links]  # oldest first; `after` also chains the free slots
    of_cell: Annotated[Links, Links]
    of_age: Annotated[Links, Links]
    cell: i32  # where the index has it, or -1
    ox: f64  # the orientation, as a vector with y downwards
    oy: f64
    speed: f64  # cells a move on the grid; pixels a move under continuous physics
    idle: i32  # turns since it last moved, up to its cooldown
    time_to_live: i32  # ticks, or -1 for no limit
    fresh: flag  # its first passive move is still to be skipped
    oriented: flag
    grounded: flag
    submerged: flag  # by `waterPhysics`
    shot: flag  # by an avatar
    disabled: flag  # a killed avatar
    moved: flag  # waits in `Scratch.moved`
    within_cell: flag  # lies within its `cell`, reach included
    reach: u8  # `GROUND_REACH` if it seeks ground, else 0
    buried: flag  # gone, but its slot is kept while it is chased
    chaser_count: u16  # chasers that follow its rectangle, even after it is gone
    count: i32  # by class: age, sprites spawned, length of the run, or tick of the last block
    memory: i32  # by class: tick of the first turn, or cell of the target; -1 at first
    of_pile: Annotated[Links, Links]  # see `cells`
    rotation: f64  # radians
    health: i32
    stype: i16  # what it spawns, chases, leaves behind or leads to
    target: u16  # handle of the sprite that a locking chaser follows
    pulled_by: i32  # a bit for each `pullWithIt` rule that has had it in `pulled_at`
    pulled_at: i16
    heading: i8  # by class: the last wandered direction or the facing, as an action
    choices: Annotated[list[int], "u1", MAX_LIST]  # [Kind.stypes.count]: types to spawn
    held: Annotated[list[int], "i4", MAX_RESOURCES]  # [resource_count]: amount in each slot


SPRITE = dtype_of(Sprite)
