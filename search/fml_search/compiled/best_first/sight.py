"""Reading a position's facts: its atoms, where the avatar is, and what a step has changed."""

from fml_engine.contract.compiled.facts import Facts, SpriteCell
from fml_engine.contract.compiled.header import header_of, mix
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first.layout import MAX_CELLS, MAX_CHANGES, Board, Mind, Sight
from fml_search.compiled.search import NONE, Model, look

_POSE_BITS = 16
_DIRECTIONS = 4


@kernel
def atom_of(sprite: SpriteCell) -> int:
    return mix(1, int(sprite.type) << 32 | int(sprite.cell))


@kernel
def cell_of(spot: int) -> int:
    return int(spot) >> _POSE_BITS


@kernel
def _bit(sprite: SpriteCell) -> int:
    return 1 << int(sprite.type) % 63


@kernel
def _slot(sprite: SpriteCell) -> int:
    return int(sprite.cell) & (MAX_CELLS - 1)


@kernel
def see(model: Model, mind: Mind, state: Bytes, sight: Sight) -> None:
    """Fill `sight`, and the search's facts.

    The heading is no part of the spot if the avatar can only move, and need not turn first.
    """
    look(model, state, False)
    facts, header = model.search.facts, header_of(state)
    avatar, atoms = facts.avatar, 0
    for i in range(facts.scenery_count, facts.sprite_count):
        if facts.sprites[i].type != avatar.type:
            atoms += atom_of(facts.sprites[i]) >> 16
    means = mix(1, int(avatar.type))
    for kind in range(facts.type_count):
        if facts.resources[kind]:
            means = mix(means, kind << 32 ^ int(facts.resources[kind]))
    sight.means, sight.scenery = means, facts.scenery_key
    sight.score, sight.heading, sight.spot = header.score, avatar.heading, NONE
    layout = mix(mix(mix(means, atoms), facts.scenery_key), int(facts.health))
    sight.layout = mix(layout, int(header.score * 1024))
    if header.avatar_cell >= 0 and facts.columns * facts.rows <= MAX_CELLS:
        pose = mix(mix(1, int(avatar.x * 256)), int(avatar.y * 256))
        if not mind.sidesteps or header.action_count > _DIRECTIONS:
            pose = mix(pose, int(avatar.heading))
        sight.spot = int(header.avatar_cell) << _POSE_BITS | pose & ((1 << _POSE_BITS) - 1)


@kernel
def lay_out(board: Board, facts: Facts) -> None:
    board.columns, board.rows = facts.columns, facts.rows
    if board.scenery != facts.scenery_key:
        board.scenery = facts.scenery_key
        for cell in range(min(facts.columns * facts.rows, MAX_CELLS)):
            board.ground[cell] = 0
        for i in range(facts.scenery_count):
            board.ground[_slot(facts.sprites[i])] |= _bit(facts.sprites[i])
    for i in range(board.sprite_count):
        board.before[_slot(board.sprites[i])] = 0
    board.sprite_count = 0
    for i in range(facts.scenery_count, facts.sprite_count):
        sprite = facts.sprites[i]
        if sprite.type != facts.avatar.type:
            board.before[_slot(sprite)] |= _bit(sprite)
            board.sprites[board.sprite_count] = sprite
            board.sprite_count += 1


@kernel
def compare(board: Board, facts: Facts) -> None:
    """List the first few atoms that `facts` has and the board lacks, and the reverse."""
    board.added_count = board.removed_count = 0
    for i in range(facts.scenery_count, facts.sprite_count):
        sprite = facts.sprites[i]
        board.after[_slot(sprite)] |= _bit(sprite)
        is_new = not board.before[_slot(sprite)] & _bit(sprite)
        if is_new and sprite.type != facts.avatar.type and board.added_count < MAX_CHANGES:
            board.added[board.added_count] = atom_of(sprite)
            board.added_count += 1
    for i in range(board.sprite_count):
        sprite = board.sprites[i]
        if not board.after[_slot(sprite)] & _bit(sprite) and board.removed_count < MAX_CHANGES:
            board.removed[board.removed_count] = atom_of(sprite)
            board.removed_count += 1
    for i in range(facts.scenery_count, facts.sprite_count):
        board.after[_slot(facts.sprites[i])] = 0
