"""Sprites on the board: adding, moving, removing, and finding what overlaps a rectangle.

Sprites are kept in a spatial hash: a linked list for each cell, by their top left corner.
Scenery is a mask of types for each cell.
"""

import math

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.candidates import note_birth, note_move, run_after, sprites_end
from fml.models.objects.compiled.codes import BACK, EDGE, FORWARD, NOBODY, NOWHERE, OTHER_SIDE, SIDE
from fml.models.objects.compiled.layout import BUCKET_SIDE, MAX_OVERLAPS, Model, Sprite, World
from fml_engine.contract.compiled.jit import kernel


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
def cell_of(model: Model, pixel: int) -> int:
    """Floor division by the block size. The half keeps the product clear of rounding."""
    return math.floor((pixel + 0.5) * model.per_block)


@kernel
def _bucket(column: int, row: int) -> int:
    return (row & (BUCKET_SIDE - 1)) * BUCKET_SIDE + (column & (BUCKET_SIDE - 1))


@kernel
def _bucket_of(model: Model, sprite: Sprite) -> int:
    return _bucket(cell_of(model, sprite.x), cell_of(model, sprite.y))


@kernel
def _link(world: World, slot: int, bucket: int) -> None:
    world.sprites[slot].next_in_bucket = world.buckets[bucket]
    world.buckets[bucket] = slot


@kernel
def _unlink(world: World, slot: int, bucket: int) -> None:
    after = world.sprites[slot].next_in_bucket
    other = world.buckets[bucket]
    if other == slot:
        world.buckets[bucket] = after
        return
    while world.sprites[other].next_in_bucket != slot:
        other = world.sprites[other].next_in_bucket
    world.sprites[other].next_in_bucket = after


@kernel
def overlap(model: Model, world: World, slot: int, x: int, y: int) -> int:
    """Return the types that a sprite would overlap at (x, y).

    The sprites among them, which leaves out scenery, are listed in `world.overlapping`.
    """
    right, bottom = x + world.sprites[slot].w, y + world.sprites[slot].h
    types = EDGE if x < 0 or y < 0 or right > model.width or bottom > model.height else 0
    last_column, last_row = cell_of(model, right - 1), cell_of(model, bottom - 1)
    for row in range(max(cell_of(model, y), 0), min(last_row + 1, model.rows)):
        for column in range(max(cell_of(model, x), 0), min(last_column + 1, model.columns)):
            types |= model.scenery[row * model.columns + column]
    first_column = max(cell_of(model, x - world.reach_x + 1), last_column - BUCKET_SIDE + 1)
    first_row = max(cell_of(model, y - world.reach_y + 1), last_row - BUCKET_SIDE + 1)
    count = 0
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            other = world.buckets[_bucket(column, row)]
            while other != NOBODY:
                box = world.sprites[other]
                across = box.x < right and x < box.x + box.w
                if across and box.y < bottom and y < box.y + box.h and other != slot:
                    types |= bit(box.type)
                    if count < MAX_OVERLAPS:
                        world.overlapping[count] = other
                        count += 1
                other = box.next_in_bucket
    world.overlap_count = count
    return types


@kernel
def move_to(model: Model, world: World, slot: int, x: int, y: int) -> None:
    """Move a sprite during tick `header.tick`, and update its history."""
    sprite = world.sprites[slot]
    if x == sprite.x and y == sprite.y:
        return
    direction = direction_bits(x - sprite.x, y - sprite.y)
    sprite.run = run_after(sprite.run, sprite.last_direction, direction)
    sprite.last_direction, sprite.moved_at = direction, world.header.tick + 1
    if world.candidate_count:
        note_move(world, slot)
    old = _bucket_of(model, sprite)
    sprite.x, sprite.y = x, y
    new = _bucket_of(model, sprite)
    if new != old:
        _unlink(world, slot, old)
        _link(world, slot, new)


@kernel
def resize(world: World, slot: int, w: int, h: int) -> None:
    world.sprites[slot].w, world.sprites[slot].h = w, h
    world.reach_x, world.reach_y = max(world.reach_x, w), max(world.reach_y, h)


@kernel
def begin_life(model: Model, world: World, slot: int, type_id: int) -> None:
    """Give the sprite in a slot its type, a new id and an empty history."""
    sprite = world.sprites[slot]
    sprite.type, sprite.id = type_id, world.next_id
    sprite.born_at = sprite.moved_at = world.header.tick + 1
    sprite.last_direction, sprite.run = NOWHERE, 0
    resize(world, slot, model.types[type_id].w, model.types[type_id].h)
    world.next_id += 1
    world.counts[type_id] += 1
    world.present |= bit(type_id)
    world.born_so_far[type_id] += 1
    if world.candidate_count:
        note_birth(world, slot)
    world.birthplaces[type_id][0], world.birthplaces[type_id][1] = sprite.x, sprite.y
    if world.avatar == NOBODY and model.types[type_id].category == codes.AVATAR_CATEGORY:
        world.avatar = slot


@kernel
def end_life(world: World, slot: int) -> None:
    """Stop counting the sprite in a slot, before it is removed or changes type."""
    type_id = world.sprites[slot].type
    world.counts[type_id] -= 1
    if world.counts[type_id] == 0:
        world.present &= ~bit(type_id)
    if world.avatar == slot:
        world.avatar = NOBODY


@kernel
def add_sprite(model: Model, world: World, type_id: int, x: int, y: int) -> int:
    """Return the slot of a new sprite, or `NOBODY` if the world is full."""
    slot = int(world.first_free)
    if slot != NOBODY:
        world.first_free = world.sprites[slot].next_listed
    elif world.slot_count < codes.MAX_SPRITES:
        slot = int(world.slot_count)
        world.slot_count += 1
        world.header.used = sprites_end(world)
    else:
        return NOBODY
    sprite = world.sprites[slot]
    sprite.x, sprite.y, sprite.actor = x, y, 0
    _link(world, slot, _bucket_of(model, sprite))
    begin_life(model, world, slot, type_id)
    return slot


@kernel
def remove_sprite(model: Model, world: World, slot: int) -> None:
    sprite = world.sprites[slot]
    end_life(world, slot)
    _unlink(world, slot, _bucket_of(model, sprite))
    sprite.type, sprite.next_listed = -1, world.first_free
    world.first_free = slot


@kernel
def list_if_active(model: Model, world: World, slot: int) -> None:
    """Add a sprite to the actors of the next tick if its type is active. The avatar always acts."""
    sprite = world.sprites[slot]
    if slot != NOBODY and slot != world.avatar and sprite.type >= 0:  # noqa: SIM102
        if model.types[sprite.type].active:
            sprite.next_listed, world.first_active = world.first_active, slot


@kernel
def centre_cell(model: Model, sprite: Sprite) -> int:
    """Return the cell under a sprite's centre, or -1 off the board."""
    column, row = cell_of(model, sprite.x + sprite.w // 2), cell_of(model, sprite.y + sprite.h // 2)
    inside = 0 <= column < model.columns and 0 <= row < model.rows
    return row * model.columns + column if inside else -1


@kernel
def end_tick(model: Model, world: World) -> None:
    world.header.tick += 1
    avatar = world.sprites[world.avatar]
    world.header.avatar_cell = -1 if world.avatar == NOBODY else centre_cell(model, avatar)
