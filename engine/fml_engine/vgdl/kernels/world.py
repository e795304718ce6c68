"""The regions of a state's buffer, and the view of them that kernels pass around.

Each region is declared with its greatest length, but takes only the room that its level needs.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba.extending import intrinsic, overload, register_jitable
from numpy.lib.stride_tricks import as_strided

from fml_engine.contract.compiled.facts import MAX_CONTACTS, SpriteCell
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import Bytes, F, dtype_of, flag, i16, i32, i64, kernel
from fml_engine.vgdl.kernels.level import LEVEL, Level
from fml_engine.vgdl.kernels.limits import (
    MAX_CELLS,
    MAX_COUNTERS,
    MAX_PASSES,
    MAX_SLOTS,
    MAX_TIMERS,
    MAX_TYPES,
)
from fml_engine.vgdl.kernels.sprite import FIRST_LOOSE, MAX_HANDLES, Rect, Sprite, u16

BANDS = 16
"""Row n of the board belongs to band n % 16."""


class Roster:
    """The sprites of one exact type."""

    count: i16  # fixed and loose, doomed and disabled ones included
    disabled: i16
    first: u16  # of the loose ones
    last: u16
    touching_from: u16  # the fixed ones with a lane's mark lie in this range of handles
    touching_to: u16
    awake: flag  # a turn may change one of them
    outside: flag  # one of them may be over the edge
    born: flag  # there has been one


class Play:
    header: Annotated[Header, Header]
    armed: i64  # mask of the pairs whose sprites may overlap
    loose_types: i64  # mask of the types that may have a loose sprite besides the player
    band_types: Annotated[list[int], "i8", BANDS]  # [bands]: mask of those ever in the band
    gone_digest: i64  # of the fixed sprites that are gone
    counters: Annotated[list[int], "i8", MAX_COUNTERS]  # [counter_count]
    next_id: i32
    population: i32  # as the reference counts it: a sprite killed twice counts twice
    log_entries: i32  # entries in the reference's log
    fault: i32
    fault_line: i32
    timer_count: i32
    overhang_x: i32  # the most pixels by which a sprite in the index has reached beyond its cell
    overhang_y: i32
    slot_count: i32
    free: u16  # handle of the first free slot; the next three are handles too
    oldest: u16
    newest: u16
    player: u16
    gate_closed: flag  # a `StopCounter` holds, which suspends the other counting terminations
    piled: flag  # there has been a pile: see `cells`
    contact_count: i32
    contacts: Annotated[list[SpriteCell], SpriteCell, MAX_CONTACTS]  # [contact_count], this tick
    rosters: Annotated[list[Roster], Roster, MAX_TYPES]  # [type_count]


class Marks:
    """The marks of each fixed sprite; from `Level.verdicts_at` on, each rule's last verdict."""

    of: Annotated[list[int], "u1", MAX_HANDLES]


class Cells:
    first: Annotated[list[int], "u2", MAX_CELLS]  # [rows * columns]: first loose sprite's handle


class Timer:
    due: i16  # tick
    rule: i16


class Timers:
    queue: Annotated[list[Timer], Timer, MAX_TIMERS]  # [timer_count]; the next to fire is last


class Pool:
    sprites: Annotated[list[Sprite], Sprite, MAX_SLOTS]  # [slot_count], by handle - FIRST_LOOSE


class Handles:
    count: i64
    items: Annotated[list[int], "u2", 2 * MAX_HANDLES]  # some chasers list each sprite twice


class Scratch:
    """Lies beyond the bytes used, and holds nothing from one tick to the next."""

    effort: i64  # sprites that the rules have looked at in this tick
    kills: i64
    obstacle: Annotated[Rect, Rect]  # of a bounce
    shielding: flag  # `shields` has been written in this tick
    shields: Annotated[list[int], "u1", MAX_PASSES]  # 1 for each pair pass to skip
    moved: Annotated[Handles, Handles]  # since the index was last brought up to date
    doomed: Annotated[Handles, Handles]
    near: Annotated[Handles, Handles]  # the sprites that overlap one
    subjects: Annotated[Handles, Handles]  # of a timer or an edge rule
    chosen: Annotated[Handles, Handles]  # for use within one update or effect
    keys: Annotated[list[int], "i8", MAX_HANDLES]  # for sorting
    options: Annotated[list[int], "u1", 8 * MAX_HANDLES]  # directions that a chaser draws from


class World(NamedTuple):
    level: Level
    play: Play
    marks: Marks
    cells: Cells
    timers: Timers
    pool: Pool
    scratch: Scratch


PLAY, MARKS, CELLS, TIMERS, POOL, SCRATCH = map(
    dtype_of, (Play, Marks, Cells, Timers, Pool, Scratch)
)


def offset_of(record: np.dtype[Any], name: str) -> int:
    assert record.fields
    return record.fields[name][1]


def record_at(buffer: Bytes, offset: int, dtype: np.dtype[Any]) -> Any:
    """View a record that starts in the buffer. Its unused end may lie beyond the buffer's."""
    return as_strided(buffer[offset:], (dtype.itemsize,), (1,)).view(dtype)[0]


@intrinsic  # type: ignore[untyped-decorator]
def _cast(typing_context: Any, buffer: Any, offset: Any, dtype: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(buffer)(context, builder, arguments[0]).data
        pointer_type = context.get_value_type(dtype.dtype)
        return builder.bitcast(builder.gep(start, [arguments[1]]), pointer_type)

    return dtype.dtype(buffer, offset, dtype), build


@overload(record_at, jit_options={"_nrt": False})  # type: ignore[untyped-decorator]
def _compile_record_at(buffer: Any, offset: Any, dtype: Any) -> Any:
    def cast(buffer: Any, offset: Any, dtype: Any) -> Any:
        return _cast(buffer, offset, dtype)

    return cast


# Numba cannot return records in a tuple, so it has to paste this function into its callers.
# After pasting it drops a caller's `record.array[i] = x` as dead code: write that in a kernel.
_inlined: Callable[[F], F] = register_jitable(inline="always", no_cfunc_wrapper=True, _nrt=False)


@_inlined
def world_of(context: Bytes, state: Bytes) -> World:
    level: Level = record_at(context, 0, LEVEL)
    return World(
        level,
        record_at(state, 0, PLAY),
        record_at(state, level.marks_at, MARKS),
        record_at(state, level.cells_at, CELLS),
        record_at(state, level.timers_at, TIMERS),
        record_at(state, level.pool_at, POOL),
        record_at(state, level.scratch_at, SCRATCH),
    )


@kernel
def loose_at(world: World, handle: int) -> Sprite:
    """The index is unsigned, here and in other hot code, so that it is not tested for its sign."""
    return world.pool.sprites[np.uint64(handle - FIRST_LOOSE)]


@kernel
def sprite_at(world: World, handle: int) -> Sprite:
    if handle >= FIRST_LOOSE:
        return loose_at(world, handle)
    return world.level.fixed[handle]


@kernel
def marks_of(world: World, sprite: Sprite) -> int:
    return sprite.marks if sprite.handle >= FIRST_LOOSE else world.marks.of[sprite.handle]


@kernel
def set_marks(world: World, sprite: Sprite, marks: int) -> None:
    if sprite.handle >= FIRST_LOOSE:
        sprite.marks = marks
    else:
        world.marks.of[sprite.handle] = marks


@kernel
def append(handles: Handles, handle: int) -> None:
    handles.items[np.uint64(handles.count)] = handle
    handles.count += 1


@kernel
def fail(world: World, fault: int, line: int) -> None:
    """End the game after this tick, for a reason that `VGDLState.step` reports."""
    if not world.play.fault:
        world.play.fault = fault
        world.play.fault_line = line
