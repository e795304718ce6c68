"""Finding overlaps. Only a sprite that has moved is looked at, and only against its neighbours.

What it touches *arms* the pairs concerned; a pair that is not armed has nothing to do.
"""

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.geometry import nearest_cell
from fml_engine.vgdl.kernels.sprite import FIRST_LOOSE, GONE, NOBODY, TOUCHING, Rect, Sprite
from fml_engine.vgdl.kernels.world import Handles, World, sprite_at

GROUND_REACH = 3
"""Pixels below a sprite at which something solid still carries it."""


@kernel
def find_near(world: World, sprite: Sprite) -> Handles:
    """List, in no order, all with which a sprite has a rule and an overlap or a foothold.

    The list may hold others as well.
    """
    level, play, near = world.level, world.play, world.scratch.near
    kind, rect = level.kinds[sprite.type], sprite.rect
    left, top = rect.x + 0, rect.y + 0
    right = left + rect.w - 1
    bottom = top + rect.h - 1 + (GROUND_REACH if kind.seeks_ground else 0)
    last_column, last_row = nearest_cell(level, right, bottom)
    count = seen = 0

    if kind.partners & level.fixed_types:
        first_column, row = nearest_cell(level, left, top)
        while row <= last_row:
            for column in range(first_column, last_column + 1):
                cell = level.cells[row * level.columns + column]
                handle = cell.first if cell.types & kind.partners else NOBODY
                while handle != NOBODY:
                    if handle != sprite.handle and not world.marks.of[handle] & GONE:
                        near.items[count] = handle
                        count += 1
                    handle = level.fixed[handle].of_cell.after
                    seen += 1
            row += 1

    if kind.partners & play.loose_types:
        first_column, row = nearest_cell(level, left - play.overhang_x, top - play.overhang_y)
        while row <= last_row:
            for column in range(first_column, last_column + 1):
                loose = world.cells.first[row * level.columns + column]
                while loose != NOBODY:
                    other = world.pool.sprites[loose - FIRST_LOOSE]
                    near.items[count] = loose
                    count += _meets(other.rect, left, top, right, bottom) & (loose != sprite.handle)
                    loose = other.of_cell.after
                    seen += 1
            row += 1
    elif play.player != NOBODY and play.player != sprite.handle:
        near.items[count] = play.player
        count += _meets(
            world.pool.sprites[play.player - FIRST_LOOSE].rect, left, top, right, bottom
        )
    near.count = count
    world.scratch.effort += seen
    return near


@kernel
def _meets(box: Rect, left: int, top: int, right: int, bottom: int) -> bool:
    return (box.x <= right) & (left < box.x + box.w) & (box.y <= bottom) & (top < box.y + box.h)


@kernel
def arm_around(world: World, sprite: Sprite) -> None:
    near = find_near(world, sprite)
    for i in range(near.count):
        other = sprite_at(world, near.items[i])
        _arm(world, sprite, other)
        _arm(world, other, sprite)


@kernel
def _arm(world: World, first: Sprite, second: Sprite) -> None:
    pairs = world.level.kinds[first.type].pairs[second.type]
    if not pairs:
        return
    world.play.armed |= pairs
    if first.handle >= FIRST_LOOSE:
        first.marks |= TOUCHING
    else:
        world.marks.of[first.handle] |= TOUCHING
        roster = world.play.rosters[first.type]
        roster.touching_from = min(roster.touching_from, first.handle)
        roster.touching_to = max(roster.touching_to, first.handle)


@kernel
def settle(world: World) -> None:
    """Bring the index up to date with the sprites that have moved or been born."""
    level, play, moved = world.level, world.play, world.scratch.moved
    for i in range(moved.count):
        sprite = world.pool.sprites[moved.items[i] - FIRST_LOOSE]
        sprite.moved = False
        rect = sprite.rect
        column, row = nearest_cell(level, rect.x + 0, rect.y + 0)
        cell = row * level.columns + column
        if cell != sprite.cell:
            leave_cell(world, sprite)
            after = world.cells.first[cell]
            sprite.cell, sprite.of_cell.before, sprite.of_cell.after = cell, NOBODY, after
            if after != NOBODY:
                world.pool.sprites[after - FIRST_LOOSE].of_cell.before = sprite.handle
            world.cells.first[cell] = sprite.handle
            if sprite.handle != play.player:
                play.loose_types |= level.kinds[sprite.type].bit
        if rect.x < level.width:
            play.overhang_x = max(play.overhang_x, rect.x + rect.w - (column + 1) * level.block)
        if rect.y < level.height:
            play.overhang_y = max(play.overhang_y, rect.y + rect.h - (row + 1) * level.block)
        arm_around(world, sprite)
    moved.count = 0


@kernel
def leave_cell(world: World, sprite: Sprite) -> None:
    if sprite.cell < 0:
        return
    before, after = sprite.of_cell.before, sprite.of_cell.after
    if before == NOBODY:
        world.cells.first[sprite.cell] = after
    else:
        world.pool.sprites[before - FIRST_LOOSE].of_cell.after = after
    if after != NOBODY:
        world.pool.sprites[after - FIRST_LOOSE].of_cell.before = before
