"""Find the sprites that a `Selector` means, and list them in `world.selected`."""

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.actors import from_frame
from fml.models.objects.compiled.board import bit, overlap_at, scenery_at, vector_of
from fml.models.objects.compiled.codes import AVATARS, EDGE, NOBODY, Selector
from fml.models.objects.compiled.layout import (
    MAX_SELECTED,
    Actor,
    Model,
    World,
    sprite_in,
    type_info,
)
from fml_engine.contract.compiled.jit import kernel

_LONGEST_LINE = 64  # cells


@kernel
def _add(world: World, slot: int) -> None:
    if slot == NOBODY or world.selected_count == MAX_SELECTED:
        return
    for index in range(world.selected_count):
        if world.selected[index] == slot:
            return
    world.selected[world.selected_count] = slot
    world.selected_count += 1


@kernel
def look(model: Model, world: World, actor: Actor, direction: int, distance: int) -> int:
    """Return the `overlap` of an actor, were it some pixels away in a direction of its frame."""
    forward, side = vector_of(direction)
    dx, dy = from_frame(actor, forward * distance, side * distance)
    return overlap_at(model, world.board, actor.slot, dx, dy)


@kernel
def scenery_around(model: Model, world: World, actor: Actor, raw: int) -> int:
    """Read `Attribute.TYPE` for a selector from `HERE` to `ADJACENT`, but leave out the sprites."""
    selector, direction = raw >> codes.SELECTOR_SHIFT & 15, raw >> codes.DIRECTION_SHIFT & 31
    sprite, types = sprite_in(world.board, actor.slot), 0
    distance = type_info(model, actor.type).step * (2 if selector == Selector.BEYOND.value else 1)
    for turn in range(4 if selector == Selector.ADJACENT.value else 1):
        forward, side = vector_of(1 << turn if selector == Selector.ADJACENT.value else direction)
        dx, dy = from_frame(actor, forward * distance, side * distance)
        types |= scenery_at(model, sprite.x + dx, sprite.y + dy, sprite.w + 0, sprite.h + 0)
    return types & model.sets[raw >> codes.FILTER_SHIFT]


@kernel
def list_members(model: Model, world: World, among: int) -> None:
    """Fill `world.members` with the sprites of a type or a set, unless it holds them already."""
    if world.listed_set == among:
        return
    board, types, count = world.board, model.sets[among] & world.present, 0
    for slot in range(1, board.slot_count if types else 0):
        if board.sprites[slot].type >= 0 and types & bit(board.sprites[slot].type + 0):
            world.members[count] = slot
            count += 1
    world.listed_set, world.member_count = among, count


@kernel
def select_nearest(model: Model, world: World, actor: Actor, among: int) -> None:
    """Select all the nearest sprites of a type or a set, by Manhattan distance."""
    board, least = world.board, 1 << 62
    sprite, world.selected_count = board.sprites[actor.slot], 0
    if among == AVATARS:
        _add(world, world.avatar)
        return
    list_members(model, world, among)
    for index in range(world.member_count):
        slot = world.members[index] + 0
        other = board.sprites[slot]
        if slot != actor.slot:
            distance = abs(other.x - sprite.x) + abs(other.y - sprite.y)
            if distance < least:
                world.selected_count, least = 0, distance
            if distance == least and world.selected_count < MAX_SELECTED:
                world.selected[world.selected_count] = slot
                world.selected_count += 1


@kernel
def _select_around(
    model: Model, world: World, actor: Actor, selector: int, direction: int, wanted: int
) -> int:
    board, info, types = world.board, type_info(model, actor.type), 0
    if not wanted & (world.present | model.scenery_types | EDGE):
        return 0
    for turn in range(4 if selector == Selector.ADJACENT.value else 1):
        distance = info.step * (2 if selector == Selector.BEYOND.value else 1)
        if selector == Selector.LINE.value:
            distance = model.block
            for _ in range(_LONGEST_LINE):
                if look(model, world, actor, direction, distance) & ~info.ground:
                    break
                distance += model.block
        way = 1 << turn if selector == Selector.ADJACENT.value else direction
        types |= look(model, world, actor, way, distance)
        for index in range(board.overlap_count):
            if wanted & bit(sprite_in(board, board.overlapping[index]).type + 0):
                _add(world, board.overlapping[index])
    return types & wanted


@kernel
def select(
    model: Model, world: World, actor: Actor, selector: int, direction: int, among: int
) -> int:
    """Select sprites `among` a type or a set, and return their types with any scenery.

    `Selector.ALL` is for the caller to read, since it needs no list.
    """
    board, world.selected_count = world.board, 0
    if Selector.HERE.value <= selector <= Selector.LINE.value:
        return _select_around(model, world, actor, selector, direction, model.sets[among])
    if selector == Selector.NEAREST.value:
        select_nearest(model, world, actor, among)
    elif selector == Selector.AVATAR.value:
        _add(world, world.actors[0].slot)
    elif selector == Selector.HITTER.value:
        _add(world, actor.hitter)
    else:
        child = board.sprites[actor.slot]
        parent = board.sprites[child.parent]
        if parent.type >= 0 and parent.born_at <= child.born_at:
            _add(world, child.parent + 0)
    types = 0
    for index in range(world.selected_count):
        type_id = board.sprites[world.selected[index]].type
        types |= bit(type_id) if type_id >= 0 else 0
    return types
