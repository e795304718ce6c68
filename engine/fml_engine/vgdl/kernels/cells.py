"""The lists of loose sprites, one for each cell.

Twins have one type and the same rectangle, and either all are shots or none is. If their type is
numerous they form a *pile*: a ring in ascending id, of which only the oldest is in the list. So a
search looks at a pile once.
"""

import numpy as np

from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels.level import Kind
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import Handles, World, append, loose_at, sprite_at

FEW_TO_PILE = 32  # sprites of a type


@inlined
def link(world: World, sprite: Sprite, cell: int) -> None:
    after = world.cells.first[np.uint64(cell)]
    sprite.cell, sprite.of_cell.before, sprite.of_cell.after = cell, NOBODY, after
    if after != NOBODY:
        loose_at(world, after).of_cell.before = sprite.handle
    world.cells.first[np.uint64(cell)] = sprite.handle


@inlined
def unlink(world: World, sprite: Sprite) -> None:
    """Take a sprite that is in no pile out of its list, if it is in one."""
    if sprite.cell < 0:
        return
    before, after = sprite.of_cell.before, sprite.of_cell.after
    if before == NOBODY:
        world.cells.first[sprite.cell] = after
    else:
        loose_at(world, before).of_cell.after = after
    if after != NOBODY:
        loose_at(world, after).of_cell.before = before


@kernel
def is_piled(sprite: Sprite) -> bool:
    return sprite.of_pile.after != NOBODY


@kernel
def heads_pile(world: World, sprite: Sprite) -> bool:
    return is_piled(sprite) and loose_at(world, sprite.of_pile.before).id > sprite.id


@kernel
def join_pile(world: World, sprite: Sprite) -> None:
    """Move a listed sprite to the end of a pile of older twins, if its cell has one."""
    handle, a = world.cells.first[sprite.cell], sprite.rect
    while handle != NOBODY:
        head = loose_at(world, handle)
        handle, b = head.of_cell.after, head.rect
        world.scratch.effort += 1
        if a.x != b.x or a.y != b.y or a.w != b.w or a.h != b.h or head.moved:
            continue
        last = loose_at(world, head.of_pile.before if is_piled(head) else head.handle)
        if head.type == sprite.type and head.shot == sprite.shot and last.id < sprite.id:
            unlink(world, sprite)
            sprite.of_pile.before, sprite.of_pile.after = last.handle, head.handle
            last.of_pile.after = head.of_pile.before = sprite.handle
            world.play.piled = True
            return


@kernel
def leave_pile(world: World, sprite: Sprite) -> None:
    """Take a sprite out of its pile, which leaves it in no cell."""
    before, after = loose_at(world, sprite.of_pile.before), loose_at(world, sprite.of_pile.after)
    if before.id > sprite.id:
        unlink(world, sprite)
        link(world, after, sprite.cell + 0)
    before.of_pile.after, after.of_pile.before = after.handle, before.handle
    if before.handle == after.handle:
        after.of_pile.before = after.of_pile.after = NOBODY
    sprite.cell, sprite.of_pile.before, sprite.of_pile.after = -1, NOBODY, NOBODY


@kernel
def add_twins(world: World, handles: Handles, family: Kind, skipped: Sprite, end_id: int) -> None:
    """Append the younger twins of the listed members of a family, up to but without an id."""
    for i in range(handles.count):
        sprite = sprite_at(world, handles.items[i])
        while is_piled(sprite) and family.ranks[sprite.type] >= 0:
            twin = loose_at(world, sprite.of_pile.after)
            if not sprite.id < twin.id < end_id:
                break
            if twin.handle != skipped.handle:
                append(handles, twin.handle)
            sprite = twin
            world.scratch.effort += 1
