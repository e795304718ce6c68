"""The spatial index that finds overlapping sprites.

Each sprite is listed in the cell of its top left corner (see `cells`). Only a sprite that has moved
is tested, and only against the cells around it. If it touches another, the pairs of types that have
a rule for the two are *armed*, and the sprite gets the mark of those pairs' lanes (see `sprite`).
`pair_rules` skips a pair that is not armed, and in an armed one visits only the marked sprites.
"""

import numpy as np

from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels import cells
from fml_engine.vgdl.kernels.geometry import nearest_cell
from fml_engine.vgdl.kernels.sprite import FIRST_LOOSE, GONE, NOBODY, Sprite
from fml_engine.vgdl.kernels.world import BANDS, Handles, World, append, loose_at, sprite_at


@inlined
def find_near(world: World, sprite: Sprite, types: int) -> Handles:
    """List the sprites of the types in the mask `types` that a sprite overlaps or stands on.

    The list is in no order, and may hold other sprites as well. Of a pile it holds only the head.
    """
    level, play, near = world.level, world.play, world.scratch.near
    near.count = 0
    if types & level.fixed_types:
        if sprite.within_cell:
            _add_fixed(world, sprite, types, sprite.cell + 0)
        else:
            _search_fixed(world, sprite, types)
    if not types & play.loose_types:
        if play.player != NOBODY:
            _add_if_met(world, sprite, loose_at(world, play.player))
    elif sprite.within_cell and not play.overhang_x | play.overhang_y:
        _add_loose(world, sprite, types, sprite.cell + 0)
    else:
        _search_loose(world, sprite, types)
    return near


@kernel
def _search_fixed(world: World, sprite: Sprite, types: int) -> None:
    level, rect = world.level, sprite.rect
    first_column, row = nearest_cell(level, rect.x + 0, rect.y + 0)
    last_column, last_row = nearest_cell(level, rect.x + rect.w - 1, _bottom(sprite) - 1)
    while row <= last_row:
        for column in range(first_column, last_column + 1):
            _add_fixed(world, sprite, types, row * level.columns + column)
        row += 1


@inlined
def _search_loose(world: World, sprite: Sprite, types: int) -> None:
    level, play, rect = world.level, world.play, sprite.rect
    first_column, row = nearest_cell(level, rect.x - play.overhang_x, rect.y - play.overhang_y)
    last_column, last_row = nearest_cell(level, rect.x + rect.w - 1, _bottom(sprite) - 1)
    while row <= last_row:
        if types & play.band_types[row & (BANDS - 1)]:
            for column in range(first_column, last_column + 1):
                _add_loose(world, sprite, types, row * level.columns + column)
        row += 1


@inlined
def _add_fixed(world: World, sprite: Sprite, types: int, cell: int) -> None:
    level, entry = world.level, world.level.cells[np.uint64(cell)]
    handle = entry.first if entry.types & types else NOBODY
    while handle != NOBODY:
        if handle != sprite.handle and not world.marks.of[handle] & GONE:
            append(world.scratch.near, handle + 0)
        handle = level.fixed[handle].of_cell.after
        world.scratch.effort += 1


@inlined
def _add_loose(world: World, sprite: Sprite, types: int, cell: int) -> None:
    handle = world.cells.first[np.uint64(cell)]
    while handle != NOBODY:
        other = loose_at(world, handle)
        if world.level.kinds[other.type].bit & types:
            _add_if_met(world, sprite, other)
        handle = other.of_cell.after
        world.scratch.effort += 1


@inlined
def _add_if_met(world: World, sprite: Sprite, other: Sprite) -> None:
    """Written without branches, which the processor would mispredict."""
    near, rect, box = world.scratch.near, sprite.rect, other.rect
    across = (box.x < rect.x + rect.w) & (rect.x < box.x + box.w)
    down = (box.y < _bottom(sprite)) & (rect.y < box.y + box.h)
    near.items[np.uint64(near.count)] = other.handle
    near.count += across & down & (other.handle != sprite.handle)


@kernel
def _bottom(sprite: Sprite) -> int:
    return sprite.rect.y + sprite.rect.h + sprite.reach


@inlined
def arm_around(world: World, sprite: Sprite) -> None:
    """Arm the pairs of a sprite with all that it touches."""
    near = find_near(world, sprite, world.level.kinds[sprite.type].partners)
    for i in range(near.count):
        other = sprite_at(world, near.items[i])
        _arm(world, sprite, other)
        _arm(world, other, sprite)
        if world.play.piled and not cells.is_piled(sprite):  # or a twin has done this
            _mark_pile(world, other, world.level.kinds[other.type].lanes[sprite.type])


@kernel
def _mark_pile(world: World, head: Sprite, lanes: int) -> None:
    handle = head.of_pile.after if lanes else NOBODY
    while handle != NOBODY and handle != head.handle:
        twin = loose_at(world, handle)
        twin.marks |= lanes
        handle = twin.of_pile.after
        world.scratch.effort += 1


@inlined
def _arm(world: World, first: Sprite, second: Sprite) -> None:
    kind = world.level.kinds[first.type]
    lanes = kind.lanes[second.type]
    if not lanes:
        return
    world.play.armed |= kind.pairs[second.type]
    if first.handle >= FIRST_LOOSE:
        first.marks |= lanes
    else:
        world.marks.of[first.handle] |= lanes
        roster = world.play.rosters[first.type]
        roster.touching_from = min(roster.touching_from, first.handle)
        roster.touching_to = max(roster.touching_to, first.handle)


@kernel
def update_index(world: World) -> None:
    """Bring the index up to date with the sprites that have moved or been born."""
    level, play, moved = world.level, world.play, world.scratch.moved
    for i in range(moved.count if play.piled else 0):
        if cells.is_piled(loose_at(world, moved.items[i])):
            cells.leave_pile(world, loose_at(world, moved.items[i]))
    for i in range(moved.count):
        sprite = loose_at(world, moved.items[i])
        sprite.moved = False
        rect = sprite.rect
        column, row = nearest_cell(level, rect.x + 0, rect.y + 0)
        cell = row * level.columns + column
        if cell != sprite.cell:
            cells.unlink(world, sprite)
            cells.link(world, sprite, cell)
            bit = level.kinds[sprite.type].bit
            play.band_types[row & (BANDS - 1)] |= bit
            if sprite.handle != play.player:
                play.loose_types |= bit
        over_x = rect.x + rect.w - (column + 1) * level.block
        over_y = rect.y + rect.h - (row + 1) * level.block
        sprite.within_cell = max(over_x, over_y + sprite.reach) <= 0
        if rect.x < level.width:
            play.overhang_x = max(play.overhang_x, over_x)
        if rect.y < level.height:
            play.overhang_y = max(play.overhang_y, over_y)
        has_company = sprite.of_cell.before | sprite.of_cell.after
        if has_company and play.rosters[sprite.type].count > cells.FEW_TO_PILE:
            cells.join_pile(world, sprite)
        arm_around(world, sprite)
    moved.count = 0
