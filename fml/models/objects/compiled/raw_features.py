"""Compute each `RawFeature` from one actor's point of view.

Training and play both read their inputs here, so the two cannot differ.
"""

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.board import bit, cell_of, direction_bits, overlap
from fml.models.objects.compiled.codes import EDGE, NOBODY, NOWHERE, RawFeature
from fml.models.objects.compiled.layout import Actor, Model, World
from fml_engine.contract.compiled.jit import kernel

_LONGEST_ROW = 16  # pushables


@kernel
def _in_frame(actor: Actor, dx: float, dy: float) -> int:
    """Return the direction bits of a vector in an actor's frame.

    The side of a horizontal frame is down, and that of a vertical one is right.
    """
    return direction_bits(dx * actor.fx + dy * actor.fy, dx * abs(actor.fy) + dy * abs(actor.fx))


@kernel
def _vector_of(direction: int) -> tuple[int, int]:
    """Return the forward and sideways components, each -1, 0 or 1, of direction bits."""
    forward = int(direction & codes.FORWARD != 0) - int(direction & codes.BACK != 0)
    return forward, int(direction & codes.SIDE != 0) - int(direction & codes.OTHER_SIDE != 0)


@kernel
def _wrapped(start: int, length: int, room: int) -> int:
    """Return where an interval that sticks out of [0, room) comes back in at the other end."""
    if start < 0:
        return min(start + room, room - length)
    return max(start - room, 0) if start + length > room else start


@kernel
def look(model: Model, world: World, actor: Actor, forward: int, side: int) -> int:
    """Return the types that an actor would overlap some steps away. It calls `overlap`."""
    sprite, step = world.sprites[actor.slot], model.types[actor.type].step
    x = sprite.x + step * (forward * actor.fx + side * abs(actor.fy))
    y = sprite.y + step * (forward * actor.fy + side * abs(actor.fx))
    types = overlap(model, world, actor.slot, x, y)
    if types & EDGE and model.types[actor.type].wraps:
        x, y = _wrapped(x, sprite.w, model.width), _wrapped(y, sprite.h, model.height)
        types = EDGE | overlap(model, world, actor.slot, x, y)
    return types


@kernel
def _toward(world: World, actor: Actor, goal_type: int) -> int:
    """Return the directions to all the nearest sprites of a type, by Manhattan distance."""
    sprite = world.sprites[actor.slot]
    if goal_type == codes.ANY_AVATAR:
        avatar = world.sprites[world.avatar]
        if world.avatar == NOBODY:
            return NOWHERE
        return _in_frame(actor, avatar.x - sprite.x, avatar.y - sprite.y)
    bits, least = NOWHERE, 1 << 62
    for slot in range(1, world.slot_count):
        other = world.sprites[slot]
        if other.type == goal_type and slot != actor.slot:
            dx, dy = other.x - sprite.x, other.y - sprite.y
            if abs(dx) + abs(dy) < least:
                bits, least = 0, abs(dx) + abs(dy)
            if abs(dx) + abs(dy) == least:
                bits |= _in_frame(actor, dx, dy)
    return bits


@kernel
def _read_surroundings(model: Model, world: World, actor: Actor, base: int, argument: int) -> int:
    if base == RawFeature.TOWARD.value:
        return _toward(world, actor, argument)
    if argument == NOWHERE:
        types = look(model, world, actor, 1, 0) | look(model, world, actor, -1, 0)
        return types | look(model, world, actor, 0, 1) | look(model, world, actor, 0, -1)
    forward, side = _vector_of(argument)
    if base == RawFeature.BEYOND.value or base == RawFeature.BEYOND_ROW.value:
        forward = 2
    while True:
        types = look(model, world, actor, forward, side)
        in_row = base == RawFeature.BEYOND_ROW.value and types & model.pushable != 0
        if not in_row or forward > _LONGEST_ROW:
            return types
        forward += 1


@kernel
def _read_world(model: Model, world: World, base: int, argument: int) -> int:
    """Read a raw feature that is the same for all actors."""
    if base == RawFeature.REACHED.value:
        return world.reached
    if base == RawFeature.STRUCK.value:
        return world.struck
    if base == RawFeature.AVATAR_TYPE.value:
        return 0 if world.actors[0].slot == NOBODY else bit(world.actors[0].type)
    if base == RawFeature.RESOURCE.value:
        return world.resources[argument]
    if base == RawFeature.PRESENT.value:
        return world.present
    if base == RawFeature.GONE.value:
        return world.gone
    if base == RawFeature.BORN.value:
        return world.born
    if base == RawFeature.EMPTIED.value:
        return world.present_before & ~world.present
    if base == RawFeature.APPEARED.value:
        return world.present & ~world.present_before
    if base == RawFeature.BORN_SO_FAR.value:
        return world.born_so_far[argument]
    if base == RawFeature.COUNT.value:
        return world.counts[argument]
    emptied = 0
    for category in range(len(model.category_types)):
        types = model.category_types[category]
        if world.present_before & types and not world.present & types:
            emptied |= bit(category)
    return emptied


@kernel
def read(model: Model, world: World, actor: Actor, raw: int) -> int:
    """Return the value of a raw feature, given its code."""
    base, argument = raw & 255, raw >> 8
    sprite = world.sprites[actor.slot]
    if base == RawFeature.TOUCHING.value:
        return actor.touching
    if base == RawFeature.BUMPED.value:
        return actor.bumped
    if base == RawFeature.BLOCKED.value:
        return actor.blocked
    if base == RawFeature.TYPE.value:
        return bit(actor.type)
    if base == RawFeature.ACTION.value:
        return bit(world.action)
    if base == RawFeature.HEADING.value:
        return direction_bits(sprite.ox, sprite.oy)
    if base == RawFeature.FACING.value:
        return _in_frame(actor, sprite.ox, sprite.oy)
    if base == RawFeature.MOVED.value:
        return _in_frame(actor, sprite.x - actor.old_x, sprite.y - actor.old_y)
    if base == RawFeature.LAST_MOVE.value:
        dx, dy = _vector_of(sprite.last_direction)
        return _in_frame(actor, dx, dy)
    if base == RawFeature.IDLE.value:
        return world.header.tick - sprite.moved_at
    if base == RawFeature.RUN.value:
        return sprite.run
    if base == RawFeature.AGE.value:
        return world.header.tick - sprite.born_at
    if base == RawFeature.TICK.value:
        return world.header.tick
    if base == RawFeature.POSITION.value:
        pixel = sprite.y if argument & 1 else sprite.x
        return cell_of(model, pixel) if argument & 2 else pixel
    if base == RawFeature.OFFSET.value:
        avatar = world.sprites[world.avatar]
        return avatar.y - sprite.y if argument else avatar.x - sprite.x
    if base <= RawFeature.TOWARD.value:
        return _read_surroundings(model, world, actor, base, argument)
    return _read_world(model, world, base, argument)
