"""Reading a state's facts: its atoms, the avatar's pose, and what a step has changed."""

from fml_engine.contract.compiled.facts import Facts, SpriteCell
from fml_engine.contract.compiled.header import header_of, mix
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first.layout import (
    MAX_CELLS,
    MAX_CHANGES,
    Board,
    SearchMemory,
    Summary,
)
from fml_search.compiled.search import NONE, Model, read_facts

_POSE_BITS = 16
_DIRECTIONS = 4


@kernel
def atom_of(sprite: SpriteCell) -> int:
    """Return the hash of the sprite's type and cell."""
    return mix(1, int(sprite.type) << 32 | int(sprite.cell))


@kernel
def cell_of(pose: int) -> int:
    return int(pose) >> _POSE_BITS


@kernel
def _bit(sprite: SpriteCell) -> int:
    return 1 << int(sprite.type) % 63


@kernel
def _slot(sprite: SpriteCell) -> int:
    return int(sprite.cell) & (MAX_CELLS - 1)


@kernel
def summarise(model: Model, memory: SearchMemory, state: Bytes, summary: Summary) -> None:
    """Fill `summary`, and the search's facts.

    The heading is no part of the pose if the avatar can only move, and need not turn first.
    """
    read_facts(model, state, False)
    facts, header = model.search.facts, header_of(state)
    avatar, atoms = facts.avatar, 0
    for i in range(facts.scenery_count, facts.sprite_count):
        if facts.sprites[i].type != avatar.type:
            atoms += atom_of(facts.sprites[i]) >> 16
    inventory = mix(1, int(avatar.type))
    for stype in range(facts.type_count):
        if facts.resources[stype]:
            inventory = mix(inventory, stype << 32 ^ int(facts.resources[stype]))
    summary.inventory, summary.scenery = inventory, facts.scenery_key
    summary.score, summary.heading, summary.pose = header.score, avatar.heading, NONE
    layout = mix(mix(mix(inventory, atoms), facts.scenery_key), int(facts.health))
    summary.layout = mix(layout, int(header.score * 1024))
    if header.avatar_cell >= 0 and facts.columns * facts.rows <= MAX_CELLS:
        pose_hash = mix(mix(1, int(avatar.x * 256)), int(avatar.y * 256))
        if not memory.turns_freely or header.action_count > _DIRECTIONS:
            pose_hash = mix(pose_hash, int(avatar.heading))
        summary.pose = int(header.avatar_cell) << _POSE_BITS | pose_hash & ((1 << _POSE_BITS) - 1)


@kernel
def place_sprites(board: Board, facts: Facts) -> None:
    """Make the board show the node that is being expanded."""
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
def list_changes(board: Board, facts: Facts) -> None:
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
