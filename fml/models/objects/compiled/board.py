"""Sprites on the board: adding, moving, removing, and finding what overlaps a rectangle.

Sprites are kept in a spatial hash: a linked list for each cell, by their top left corner.
Scenery is a mask of types for each cell.
"""

import numpy as np

from fml.models.objects.compiled import codes, layout
from fml.models.objects.compiled.buckets import bucket_at, is_piled, link, pile_up, unlink
from fml.models.objects.compiled.candidates import note_birth, note_move, run_after, sprites_end
from fml.models.objects.compiled.codes import BACK, EDGE, FORWARD, NOBODY, NOWHERE, OTHER_SIDE, SIDE
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import (
    BUCKET_SIDE,
    Board,
    Model,
    Sprite,
    World,
    sprite_in,
    type_info,
)
from fml_engine.contract.compiled.jit import inlined, kernel


@kernel
def bit(index: int) -> int:
    return 1 << int(index)


@kernel
def direction_bits(forward: float, side: float) -> int:
    """Return the direction bits of a vector: two for a diagonal, and `NOWHERE` for zero."""
    bits = FORWARD if forward > 0 else BACK if forward < 0 else 0
    bits |= SIDE if side > 0 else OTHER_SIDE if side < 0 else 0
    return bits if bits else NOWHERE


@kernel
def vector_of(direction: int) -> tuple[int, int]:
    """Return the forward and sideways components, each -1, 0 or 1, of direction bits."""
    forward = int(direction & FORWARD != 0) - int(direction & BACK != 0)
    return forward, int(direction & SIDE != 0) - int(direction & OTHER_SIDE != 0)


@kernel
def cell_of(model: Model, pixel: int) -> int:
    """Floor division by the block size. The half keeps the product clear of rounding."""
    return (
        int(pixel) * model.block_reciprocal + (model.block_reciprocal >> 1)
    ) >> model.block_shift


@kernel
def cell_at(model: Model, x: int, y: int) -> int:
    """Return the cell under a point, or -1 off the board."""
    column, row = cell_of(model, x), cell_of(model, y)
    inside = 0 <= column < model.columns and 0 <= row < model.rows
    return row * model.columns + column if inside else -1


@kernel
def centre_cell(model: Model, sprite: Sprite) -> int:
    return cell_at(model, sprite.x + sprite.w // 2, sprite.y + sprite.h // 2)


@kernel
def _bucket_of(model: Model, sprite: Sprite) -> int:
    return bucket_at(cell_of(model, sprite.x + 0), cell_of(model, sprite.y + 0))


@inlined
def _enter_cell(model: Model, board: Board, sprite: Sprite) -> int:
    """Allow for how far a sprite reaches beyond its cell, and return its bucket."""
    column, row = cell_of(model, sprite.x + 0), cell_of(model, sprite.y + 0)
    board.overhang_x = max(board.overhang_x, sprite.x + sprite.w - (column + 1) * model.block)
    board.overhang_y = max(board.overhang_y, sprite.y + sprite.h - (row + 1) * model.block)
    return bucket_at(column, row)


@kernel
def _scenery_in(model: Model, left: int, top: int, right: int, bottom: int) -> int:
    """Return the scenery between two columns and two rows, all four included."""
    keep_apart()
    types = 0
    for row in range(max(top, 0), min(bottom + 1, model.rows)):
        for column in range(max(left, 0), min(right + 1, model.columns)):
            types |= model.scenery[row * model.columns + column]
    return types


@inlined
def scenery_at(model: Model, x: int, y: int, w: int, h: int) -> int:
    """Return the types of scenery that a rectangle overlaps, and `EDGE` if it leaves the board."""
    left, right = cell_of(model, x), cell_of(model, x + w - 1)
    top, bottom = cell_of(model, y), cell_of(model, y + h - 1)
    if (x < 0) | (y < 0) | (x + w > model.width) | (y + h > model.height):
        return EDGE | _scenery_in(model, left, top, right, bottom)
    if (right - left | bottom - top) >> 1:
        return _scenery_in(model, left, top, right, bottom)
    upper, lower, cells = top * model.columns, bottom * model.columns, model.scenery
    types = cells[np.uint64(upper + left)] | cells[np.uint64(upper + right)]
    return types | cells[np.uint64(lower + left)] | cells[np.uint64(lower + right)]


@inlined
def _search(model: Model, board: Board, x: int, y: int, w: int, h: int, skipped: int) -> int:
    types, right, bottom, board.overlap_count = scenery_at(model, x, y, w, h), x + w, y + h, 0
    last_column, last_row = cell_of(model, right - 1), cell_of(model, bottom - 1)
    left, row = cell_of(model, x), cell_of(model, y)
    if not (last_column - left | last_row - row | board.overhang_x | board.overhang_y):
        return types | _search_bucket(board, bucket_at(left, row), x, y, right, bottom, skipped)
    left = max(cell_of(model, x - board.overhang_x), last_column - BUCKET_SIDE + 1)
    column, row = left, max(cell_of(model, y - board.overhang_y), last_row - BUCKET_SIDE + 1)
    while column <= last_column and row <= last_row:
        types |= _search_bucket(board, bucket_at(column, row), x, y, right, bottom, skipped)
        column, row = (column + 1, row) if column < last_column else (left, row + 1)
    return types


@inlined
def _search_bucket(
    board: Board, bucket: int, x: int, y: int, right: int, bottom: int, skipped: int
) -> int:
    types, other = 0, board.buckets[bucket]
    while other != NOBODY:
        box = board.sprites[other]
        is_other = other != skipped or box.next_twin != NOBODY
        if (
            is_other
            and box.x < right
            and x < box.x + box.w
            and box.y < bottom
            and y < box.y + box.h
        ):
            while other != NOBODY:
                if other != skipped:
                    types |= bit(box.type + 0)
                    if board.overlap_count == layout.MAX_SELECTED:
                        break
                    board.overlapping[np.uint64(board.overlap_count)] = other
                    board.overlap_count += 1
                other = board.sprites[other].next_twin
        other = box.next_in_bucket
    return types


@kernel
def overlap(model: Model, board: Board, x: int, y: int, w: int, h: int, skipped: int) -> int:
    """Return the types that a rectangle overlaps, apart from the sprite in the slot `skipped`.

    The sprites among them, which leaves out scenery, are listed in `board.overlapping`.
    """
    return _search(model, board, x, y, w, h, skipped)


@kernel
def overlap_at(model: Model, board: Board, slot: int, dx: int, dy: int) -> int:
    """Return the `overlap` of a sprite, were it displaced by dx and dy."""
    sprite = sprite_in(board, slot)
    return _search(model, board, sprite.x + dx, sprite.y + dy, sprite.w + 0, sprite.h + 0, slot)


@kernel
def place(model: Model, board: Board, slot: int, x: int, y: int) -> None:
    """Put a sprite elsewhere, and leave its history as it is."""
    sprite = sprite_in(board, slot)
    old = _bucket_of(model, sprite)
    sprite.x, sprite.y = x, y
    new = _enter_cell(model, board, sprite)
    if new != old or is_piled(sprite):
        unlink(board, slot, old)
        link(board, slot, new)
    pile_up(board, slot, new)


@kernel
def move_by(model: Model, world: World, slot: int, dx: int, dy: int) -> None:
    """Move a sprite during tick `header.tick`, and add that to its history."""
    if dx == 0 and dy == 0:
        return
    sprite, direction = sprite_in(world.board, slot), direction_bits(dx, dy)
    sprite.run = run_after(sprite.run, sprite.last_direction, direction)
    sprite.last_direction, sprite.moved_at = direction, world.header.tick + 1
    if world.candidate_count:
        note_move(world, slot)
    place(model, world.board, slot, sprite.x + dx, sprite.y + dy)


@kernel
def reshape(model: Model, board: Board, slot: int, type_id: int, w: int, h: int) -> None:
    sprite = sprite_in(board, slot)
    if sprite.type != type_id or sprite.w != w or sprite.h != h:
        sprite.type, sprite.w, sprite.h = type_id, w, h
        place(model, board, slot, sprite.x + 0, sprite.y + 0)


@kernel
def count_birth(world: World, type_id: int) -> None:
    world.born_so_far[type_id] += 1
    world.timers[layout.BORN_TIMER][type_id] = world.header.tick + 1


@kernel
def begin_life(model: Model, world: World, slot: int, type_id: int) -> None:
    """Give the sprite in a slot its type, a new id and an empty history."""
    sprite, info = world.board.sprites[slot], model.types[type_id]
    sprite.id, sprite.speed, world.listed_set = world.next_id, info.speed, -1
    sprite.born_at = sprite.moved_at = sprite.met_at = world.header.tick + 1
    sprite.last_direction, sprite.run, sprite.children = NOWHERE, 0, 0
    for counter in range(codes.COUNTERS):
        sprite.contacts[counter] = 0
    reshape(model, world.board, slot, type_id, info.w, info.h)
    world.next_id += 1
    world.counts[type_id] += 1
    world.present |= bit(type_id)
    count_birth(world, type_id)
    if world.candidate_count:
        note_birth(world, slot)
    world.birthplaces[type_id][0], world.birthplaces[type_id][1] = sprite.x, sprite.y
    if world.avatar == NOBODY and info.category == codes.AVATAR_CATEGORY:
        world.avatar = slot


@kernel
def end_life(world: World, slot: int) -> None:
    """Stop counting the sprite in a slot, before it is removed or changes type."""
    type_id = world.board.sprites[slot].type
    world.counts[type_id] -= 1
    world.listed_set = -1
    world.timers[layout.GONE_TIMER][type_id] = world.header.tick + 1
    if world.counts[type_id] == 0:
        world.present &= ~bit(type_id)
    if world.avatar == slot:
        world.avatar = NOBODY


@kernel
def add_sprite(model: Model, world: World, type_id: int, x: int, y: int) -> int:
    """Return the slot of a new sprite, or `NOBODY` if the world is full."""
    board, slot = world.board, world.first_free
    if slot != NOBODY:
        world.first_free = board.sprites[slot].next_listed
    elif board.slot_count < codes.MAX_SPRITES:
        slot = board.slot_count
        board.slot_count += 1
        world.header.used = sprites_end(world)
    else:
        return NOBODY
    sprite = board.sprites[slot]
    sprite.x, sprite.y, sprite.actor, sprite.parent = x, y, 0, NOBODY
    sprite.type, sprite.previous_twin, sprite.next_twin = -1, NOBODY, NOBODY
    link(board, slot, _bucket_of(model, sprite))
    begin_life(model, world, slot, type_id)
    return slot


@kernel
def remove_sprite(model: Model, world: World, slot: int) -> None:
    sprite = world.board.sprites[slot]
    end_life(world, slot)
    unlink(world.board, slot, _bucket_of(model, sprite))
    sprite.type, sprite.next_listed = -1, world.first_free
    world.first_free = slot


@kernel
def is_off_board(model: Model, sprite: Sprite) -> bool:
    """Tell whether any part of a sprite is."""
    beyond = sprite.x + sprite.w > model.width or sprite.y + sprite.h > model.height
    return sprite.x < 0 or sprite.y < 0 or beyond


@kernel
def list_if_active(model: Model, world: World, slot: int) -> None:
    """Add a sprite other than the avatar to the next tick's actors, if it is active or may wrap."""
    sprite = sprite_in(world.board, slot)
    if slot != world.avatar:
        info = type_info(model, sprite.type + 0)
        if info.active or (info.targets[codes.Stage.EDGE.value] and is_off_board(model, sprite)):
            sprite.next_listed, world.first_active = world.first_active, slot


@kernel
def end_tick(model: Model, world: World) -> None:
    world.header.tick += 1
    avatar = world.board.sprites[world.avatar]
    world.header.avatar_cell = -1 if world.avatar == NOBODY else centre_cell(model, avatar)
