"""Read the world from one sprite's point of view. Training and play both come through here."""

from fml.models.objects.compiled.board import bit, cell_of, overlap, ways
from fml.models.objects.compiled.codes import (
    ANY_AVATAR,
    BACK,
    EDGE,
    FORWARD,
    NOBODY,
    NOWHERE,
    OTHER_SIDE,
    SIDE,
    RawFeature,
)
from fml.models.objects.compiled.layout import Model, Part, World
from fml_engine.contract.compiled.jit import kernel

_LONGEST_ROW = 16


@kernel
def _framed(part: Part, dx: float, dy: float) -> int:
    """The side of a horizontal frame is down, and that of a vertical one is right."""
    return ways(dx * part.fx + dy * part.fy, dx * abs(part.fy) + dy * abs(part.fx))


@kernel
def _along(way: int) -> tuple[int, int]:
    forward = int(way & FORWARD != 0) - int(way & BACK != 0)
    return forward, int(way & SIDE != 0) - int(way & OTHER_SIDE != 0)


@kernel
def _wrapped(start: int, length: int, room: int) -> int:
    if start < 0:
        return min(start + room, room - length)
    return max(start - room, 0) if start + length > room else start


@kernel
def look(model: Model, world: World, part: Part, forward: int, side: int) -> int:
    """Return the types that the sprite would overlap some steps away."""
    sprite, step = world.sprites[part.slot], model.kinds[part.type].step
    x = sprite.x + step * (forward * part.fx + side * abs(part.fy))
    y = sprite.y + step * (forward * part.fy + side * abs(part.fx))
    types = overlap(model, world, part.slot, x, y)
    if types & EDGE and model.kinds[part.type].wraps:
        x, y = _wrapped(x, sprite.w, model.width), _wrapped(y, sprite.h, model.height)
        types = EDGE | overlap(model, world, part.slot, x, y)
    return types


@kernel
def _toward(world: World, part: Part, target: int) -> int:
    sprite = world.sprites[part.slot]
    if target == ANY_AVATAR:
        avatar = world.sprites[world.avatar]
        if world.avatar == NOBODY:
            return NOWHERE
        return _framed(part, avatar.x - sprite.x, avatar.y - sprite.y)
    found, least = NOWHERE, 1 << 62
    for slot in range(1, world.slot_count):
        other = world.sprites[slot]
        if other.type == target and slot != part.slot:
            dx, dy = other.x - sprite.x, other.y - sprite.y
            if abs(dx) + abs(dy) < least:
                found, least = 0, abs(dx) + abs(dy)
            if abs(dx) + abs(dy) == least:
                found |= _framed(part, dx, dy)
    return found


@kernel
def _read_surroundings(model: Model, world: World, part: Part, probe: int, argument: int) -> int:
    if probe == RawFeature.TOWARD.value:
        return _toward(world, part, argument)
    if argument == NOWHERE:
        types = look(model, world, part, 1, 0) | look(model, world, part, -1, 0)
        return types | look(model, world, part, 0, 1) | look(model, world, part, 0, -1)
    forward, side = _along(argument)
    if probe == RawFeature.BEYOND.value or probe == RawFeature.BEYOND_ROW.value:
        forward = 2
    while True:
        types = look(model, world, part, forward, side)
        if (
            probe != RawFeature.BEYOND_ROW.value
            or not types & model.pushable
            or forward > _LONGEST_ROW
        ):
            return types
        forward += 1


@kernel
def _read_world(model: Model, world: World, probe: int, argument: int) -> int:
    if probe == RawFeature.REACHED.value:
        return world.reached
    if probe == RawFeature.STRUCK.value:
        return world.struck
    if probe == RawFeature.AVATAR_TYPE.value:
        return 0 if world.parts[0].slot == NOBODY else bit(world.parts[0].type)
    if probe == RawFeature.STOCK.value:
        return world.stocks[argument]
    if probe == RawFeature.PRESENT.value:
        return world.present
    if probe == RawFeature.GONE.value:
        return world.gone
    if probe == RawFeature.BORN.value:
        return world.born
    if probe == RawFeature.EMPTIED.value:
        return world.present_before & ~world.present
    if probe == RawFeature.APPEARED.value:
        return world.present & ~world.present_before
    if probe == RawFeature.BORN_SO_FAR.value:
        return world.born_so_far[argument]
    if probe == RawFeature.COUNT.value:
        return world.counts[argument]
    emptied = 0
    for category in range(len(model.category_types)):
        types = model.category_types[category]
        if world.present_before & types and not world.present & types:
            emptied |= bit(category)
    return emptied


@kernel
def read(model: Model, world: World, part: Part, code: int) -> int:
    """Return the value of a `RawFeature` with its argument."""
    probe, argument = code & 255, code >> 8
    sprite = world.sprites[part.slot]
    if probe == RawFeature.TOUCHING.value:
        return part.touching
    if probe == RawFeature.BUMPED.value:
        return part.bumped
    if probe == RawFeature.BLOCKED.value:
        return part.blocked
    if probe == RawFeature.TYPE.value:
        return bit(part.type)
    if probe == RawFeature.ACTION.value:
        return bit(world.action)
    if probe == RawFeature.HEADING.value:
        return ways(sprite.ox, sprite.oy)
    if probe == RawFeature.FACING.value:
        return _framed(part, sprite.ox, sprite.oy)
    if probe == RawFeature.MOVED.value:
        return _framed(part, sprite.x - part.old_x, sprite.y - part.old_y)
    if probe == RawFeature.LAST_MOVE.value:
        dx, dy = _along(sprite.last_way)
        return _framed(part, dx, dy)
    if probe == RawFeature.IDLE.value:
        return world.header.tick - sprite.moved_at
    if probe == RawFeature.RUN.value:
        return sprite.run
    if probe == RawFeature.AGE.value:
        return world.header.tick - sprite.born_at
    if probe == RawFeature.TICK.value:
        return world.header.tick
    if probe == RawFeature.POSITION.value:
        pixel = sprite.y if argument & 1 else sprite.x
        return cell_of(model, pixel) if argument & 2 else pixel
    if probe == RawFeature.OFFSET.value:
        avatar = world.sprites[world.avatar]
        return avatar.y - sprite.y if argument else avatar.x - sprite.x
    if probe <= RawFeature.TOWARD.value:
        return _read_surroundings(model, world, part, probe, argument)
    return _read_world(model, world, probe, argument)
