"""Counting and listing sprites, in the reference's order: by family, then oldest first."""

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.sprite import GONE, NOBODY
from fml_engine.vgdl.kernels.world import Handles, World, append, loose_at


@kernel
def count_members(world: World, stype: int) -> int:
    kind = world.level.kinds[stype]
    count = 0
    for i in range(kind.family_count):
        count += world.play.rosters[kind.family[i]].count
    return count


@kernel
def count_living(world: World, stype: int) -> int:
    """Count the members of a family that are not disabled."""
    kind = world.level.kinds[stype]
    count = 0
    for i in range(kind.family_count):
        roster = world.play.rosters[kind.family[i]]
        count += roster.count - roster.disabled
    return count


@kernel
def count_subtypes(world: World, stype: int) -> int:
    """Count the types of a family that have a sprite, and a living member."""
    kind = world.level.kinds[stype]
    count = 0
    for i in range(kind.family_count):
        if world.play.rosters[kind.family[i]].count and count_living(world, kind.family[i] + 0):
            count += 1
    return count


@kernel
def add_exact_type(world: World, stype: int, handles: Handles) -> None:
    """Append the sprites of exactly this type."""
    kind, roster = world.level.kinds[stype], world.play.rosters[stype]
    if roster.count == 0:
        return
    world.scratch.effort += roster.count
    for fixed in range(kind.first_fixed, kind.end_fixed):
        if not world.marks.of[fixed] & GONE:
            append(handles, fixed)
    handle = roster.first
    while handle != NOBODY:
        append(handles, handle)
        handle = loose_at(world, handle).of_type.after


@kernel
def add_members(world: World, stype: int, handles: Handles) -> None:
    kind = world.level.kinds[stype]
    for i in range(kind.family_count):
        add_exact_type(world, kind.family[i] + 0, handles)


@kernel
def choose_exact_type(world: World, stype: int) -> Handles:
    chosen = world.scratch.chosen
    chosen.count = 0
    add_exact_type(world, stype, chosen)
    return chosen


@kernel
def choose_members(world: World, stype: int) -> Handles:
    chosen = world.scratch.chosen
    chosen.count = 0
    add_members(world, stype, chosen)
    return chosen
