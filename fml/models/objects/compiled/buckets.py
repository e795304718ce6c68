"""The lists of the spatial hash, one for each bucket.

Twins are sprites of one type with the same rectangle. In a long list they form a pile, of which
only the first is in the list, so that a search looks at a pile once.
"""

from fml.models.objects.compiled.codes import NOBODY
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import BUCKET_SIDE, Board, Sprite, sprite_in
from fml_engine.contract.compiled.jit import kernel

_LONG_LIST = 16  # sprites
_FEW_SLOTS = 64  # up to which piles are not worth looking for


@kernel
def bucket_at(column: int, row: int) -> int:
    return (row & (BUCKET_SIDE - 1)) * BUCKET_SIDE + (column & (BUCKET_SIDE - 1))


@kernel
def is_piled(sprite: Sprite) -> bool:
    return sprite.next_twin != NOBODY or sprite.previous_twin != NOBODY


@kernel
def link(board: Board, slot: int, bucket: int) -> None:
    sprite_in(board, slot).next_in_bucket = board.buckets[bucket]
    board.buckets[bucket] = slot


@kernel
def unlink(board: Board, slot: int, bucket: int) -> None:
    sprite = sprite_in(board, slot)
    if is_piled(sprite) and not _leave_pile(board, sprite):
        return
    other = board.buckets[bucket] + 0
    if other == slot:
        board.buckets[bucket] = sprite.next_in_bucket
        return
    while sprite_in(board, other).next_in_bucket != slot:
        other = sprite_in(board, other).next_in_bucket + 0
    sprite_in(board, other).next_in_bucket = sprite.next_in_bucket


@kernel
def _leave_pile(board: Board, sprite: Sprite) -> bool:
    """Tell whether a sprite was the first of its pile. The second then follows it in the list."""
    before, after = sprite.previous_twin, sprite.next_twin
    sprite.previous_twin = sprite.next_twin = NOBODY
    if after != NOBODY:
        board.sprites[after].previous_twin = before
    if before != NOBODY:
        board.sprites[before].next_twin = after
        return False
    board.sprites[after].next_in_bucket, sprite.next_in_bucket = sprite.next_in_bucket, after
    return True


@kernel
def pile_up(board: Board, slot: int, bucket: int) -> None:
    """If the list is long, let a sprite that is in no pile join that of a twin."""
    if board.slot_count > _FEW_SLOTS and board.sprites[board.buckets[bucket]].next_in_bucket:
        _join_twin(board, slot, bucket)


@kernel
def _join_twin(board: Board, slot: int, bucket: int) -> None:
    keep_apart()
    sprite, other, first, length = sprite_in(board, slot), board.buckets[bucket] + 0, NOBODY, 0
    while other != NOBODY:
        box = sprite_in(board, other)
        if box.x == sprite.x and box.y == sprite.y and box.type == sprite.type and other != slot:
            first = other if box.w == sprite.w and box.h == sprite.h else first
        other, length = box.next_in_bucket + 0, length + 1
    if first != NOBODY and length > _LONG_LIST:
        unlink(board, slot, bucket)
        sprite.previous_twin, sprite.next_twin = first, board.sprites[first].next_twin
        board.sprites[first].next_twin = slot
        if sprite.next_twin != NOBODY:
            board.sprites[sprite.next_twin].previous_twin = slot
