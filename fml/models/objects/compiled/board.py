"""Sprites on the board: adding, moving, removing, and finding what overlaps a rectangle.

Sprites are kept in a spatial hash: a linked list for each cell, by their top left corner.
Scenery is a mask of types for each cell.
"""

import math

from fml.models.objects.compiled import codes, layout
from fml.models.objects.compiled.candidates import note_birth, note_move, run_after, sprites_end
from fml.models.objects.compiled.codes import BACK, EDGE, FORWARD, NOBODY, NOWHERE, OTHER_SIDE, SIDE
from fml.models.objects.compiled.layout import BUCKET_SIDE, Board, Model, Sprite, World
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
def vector_of(direction: int) -> tuple[int, int]:
    """Return the forward and sideways components, each -1, 0 or 1, of direction bits."""
    forward = int(direction & FORWARD != 0) - int(direction & BACK != 0)
    return forward, int(direction & SIDE != 0) - int(direction & OTHER_SIDE != 0)


@kernel
def cell_of(model: Model, pixel: int) -> int:
    """Floor division by the block size. The half keeps the product clear of rounding."""
    return math.floor((pixel + 0.5) * model.per_block)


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
def _bucket(column: int, row: int) -> int:
    return (row & (BUCKET_SIDE - 1)) * BUCKET_SIDE + (column & (BUCKET_SIDE - 1))


@kernel
def _bucket_of(model: Model, sprite: Sprite) -> int:
    return _bucket(cell_of(model, sprite.x + 0), cell_of(model, sprite.y + 0))


@kernel
def _link(board: Board, slot: int, bucket: int) -> None:
    board.sprites[slot].next_in_bucket = board.buckets[bucket]
    board.buckets[bucket] = slot


@kernel
def _unlink(board: Board, slot: int, bucket: int) -> None:
    after = board.sprites[slot].next_in_bucket
    other = board.buckets[bucket]
    if other == slot:
        board.buckets[bucket] = after
        return
    while board.sprites[other].next_in_bucket != slot:
        other = board.sprites[other].next_in_bucket
    board.sprites[other].next_in_bucket = after


@kernel
def overlap(model: Model, board: Board, x: int, y: int, w: int, h: int, skipped: int) -> int:
    """Return the types that a rectangle overlaps, apart from the sprite in the slot `skipped`.

    The sprites among them, which leaves out scenery, are listed in `board.overlapping`.
    """
    right, bottom = x + w, y + h
    types = EDGE if x < 0 or y < 0 or right > model.width or bottom > model.height else 0
    last_column, last_row = cell_of(model, right - 1), cell_of(model, bottom - 1)
    for row in range(max(cell_of(model, y), 0), min(last_row + 1, model.rows)):
        for column in range(max(cell_of(model, x), 0), min(last_column + 1, model.columns)):
            types |= model.scenery[row * model.columns + column]
    first_column = max(cell_of(model, x - board.reach_x + 1), last_column - BUCKET_SIDE + 1)
    first_row = max(cell_of(model, y - board.reach_y + 1), last_row - BUCKET_SIDE + 1)
    count = 0
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            other = board.buckets[_bucket(column, row)]
            while other != NOBODY:
                box = board.sprites[other]
                across = box.x < right and x < box.x + box.w
                if across and box.y < bottom and y < box.y + box.h and other != skipped:
                    types |= bit(box.type)
                    if count < layout.MAX_SELECTED:
                        board.overlapping[count] = other
                        count += 1
                other = box.next_in_bucket
    board.overlap_count = count
    return types


@kernel
def overlap_at(model: Model, board: Board, slot: int, dx: int, dy: int) -> int:
    """Return the `overlap` of a sprite, were it displaced by dx and dy."""
    sprite = board.sprites[slot]
    return overlap(model, board, sprite.x + dx, sprite.y + dy, sprite.w + 0, sprite.h + 0, slot)


@kernel
def place(model: Model, board: Board, slot: int, x: int, y: int) -> None:
    """Put a sprite elsewhere, and leave its history as it is."""
    sprite = board.sprites[slot]
    old = _bucket_of(model, sprite)
    sprite.x, sprite.y = x, y
    new = _bucket_of(model, sprite)
    if new != old:
        _unlink(board, slot, old)
        _link(board, slot, new)


@kernel
def move_by(model: Model, world: World, slot: int, dx: int, dy: int) -> None:
    """Move a sprite during tick `header.tick`, and add that to its history."""
    if dx == 0 and dy == 0:
        return
    sprite, direction = world.board.sprites[slot], direction_bits(dx, dy)
    sprite.run = run_after(sprite.run, sprite.last_direction, direction)
    sprite.last_direction, sprite.moved_at = direction, world.header.tick + 1
    if world.candidate_count:
        note_move(world, slot)
    place(model, world.board, slot, sprite.x + dx, sprite.y + dy)


@kernel
def resize(board: Board, slot: int, w: int, h: int) -> None:
    board.sprites[slot].w, board.sprites[slot].h = w, h
    board.reach_x, board.reach_y = max(board.reach_x, w), max(board.reach_y, h)


@kernel
def count_birth(world: World, type_id: int) -> None:
    world.born_so_far[type_id] += 1
    world.timers[layout.BORN_TIMER][type_id] = world.header.tick + 1


@kernel
def begin_life(model: Model, world: World, slot: int, type_id: int) -> None:
    """Give the sprite in a slot its type, a new id and an empty history."""
    sprite, info = world.board.sprites[slot], model.types[type_id]
    sprite.type, sprite.id, sprite.speed = type_id, world.next_id, info.speed
    sprite.born_at = sprite.moved_at = sprite.met_at = world.header.tick + 1
    sprite.last_direction, sprite.run, sprite.children = NOWHERE, 0, 0
    for counter in range(codes.COUNTERS):
        sprite.contacts[counter] = 0
    resize(world.board, slot, info.w, info.h)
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
    _link(board, slot, _bucket_of(model, sprite))
    begin_life(model, world, slot, type_id)
    return slot


@kernel
def remove_sprite(model: Model, world: World, slot: int) -> None:
    sprite = world.board.sprites[slot]
    end_life(world, slot)
    _unlink(world.board, slot, _bucket_of(model, sprite))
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
    sprite = world.board.sprites[slot]
    if slot != NOBODY and slot != world.avatar and sprite.type >= 0:
        info = model.types[sprite.type]
        if info.active or (info.targets[codes.Stage.EDGE.value] and is_off_board(model, sprite)):
            sprite.next_listed, world.first_active = world.first_active, slot


@kernel
def end_tick(model: Model, world: World) -> None:
    world.header.tick += 1
    avatar = world.board.sprites[world.avatar]
    world.header.avatar_cell = -1 if world.avatar == NOBODY else centre_cell(model, avatar)
