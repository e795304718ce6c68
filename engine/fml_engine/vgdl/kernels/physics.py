"""Moving sprites, on the grid and under continuous physics."""

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels.codes import UP
from fml_engine.vgdl.kernels.geometry import bounded, length, over_edge, trunc, unit
from fml_engine.vgdl.kernels.sprite import Rect, Sprite
from fml_engine.vgdl.kernels.world import World, append

STILL, TURNED, MOVED = range(3)
_GRAVITY_IN_WATER = 0.2
_JUMP_PIXELS = 5


@inlined
def note_move(world: World, sprite: Sprite) -> None:
    """Call this after every change to a loose sprite's rectangle."""
    roster = world.play.rosters[sprite.type]
    roster.awake = True
    if over_edge(world.level, sprite.rect):
        roster.outside = True
    if not sprite.moved and world.level.kinds[sprite.type].partners:
        sprite.moved = True
        append(world.scratch.moved, sprite.handle)


@kernel
def set_rect(world: World, sprite: Sprite, source: Rect) -> None:
    """Write only a change, so that a fixed sprite may be sent back to where it is."""
    rect = sprite.rect
    if rect.x != source.x or rect.y != source.y or rect.w != source.w or rect.h != source.h:
        rect.x, rect.y, rect.w, rect.h = source.x, source.y, source.w, source.h
        note_move(world, sprite)


@inlined
def shift(world: World, sprite: Sprite, dx: float, dy: float, pixels: int) -> bool:
    """Move unless the cooldown forbids it."""
    if sprite.idle < world.level.kinds[sprite.type].cooldown or (dx == 0 and dy == 0):
        return False
    if pixels == 0:
        pixels = trunc(sprite.speed)
        if pixels == 0:
            return False
    rect = sprite.rect
    rect.x = bounded(rect.x + trunc(dx * pixels))
    rect.y = bounded(rect.y + trunc(dy * pixels))
    sprite.idle = 0
    note_move(world, sprite)
    return True


@kernel
def gravity_of(world: World, sprite: Sprite) -> float:
    return _GRAVITY_IN_WATER if sprite.submerged else world.level.kinds[sprite.type].gravity


@kernel
def _accelerate(world: World, sprite: Sprite, dx: float, dy: float, speed: float) -> None:
    kind = world.level.kinds[sprite.type]
    if speed == 0 or speed == -1:
        speed = sprite.speed
    vx = dx / kind.rounded_mass + sprite.ox * speed
    vy = dy / kind.rounded_mass + sprite.oy * speed
    sprite.speed = length(vx, vy)
    if kind.max_speed != -1 and kind.max_speed < sprite.speed:
        sprite.speed = kind.max_speed
    sprite.ox, sprite.oy = unit(vx, vy)


@kernel
def push(world: World, sprite: Sprite, dx: float, dy: float, speed: float) -> int:
    """Move actively, and return STILL, TURNED or MOVED. A speed of 0 means the sprite's own."""
    kind = world.level.kinds[sprite.type]
    no_direction = dx == 0 and dy == 0
    if kind.continuous:
        _accelerate(world, sprite, dx, dy, speed)
        return STILL if no_direction else MOVED
    if kind.stationary or no_direction:
        return STILL
    if speed == 0:
        speed = sprite.speed if sprite.speed > 0 else 1.0
    if kind.rotate_in_place and sprite.oriented and (sprite.ox != dx or sprite.oy != dy):
        sprite.ox, sprite.oy = dx, dy
        return TURNED
    return MOVED if shift(world, sprite, dx, dy, trunc(speed * world.level.block)) else STILL


@inlined
def drift(world: World, sprite: Sprite) -> None:
    """Move passively."""
    kind = world.level.kinds[sprite.type]
    if not kind.drifts:
        return
    if sprite.fresh:
        sprite.fresh = False
        return
    if sprite.speed == 0 or not (kind.continuous or sprite.oriented):
        return
    pixels = sprite.speed
    if not kind.continuous:
        pixels = (1.0 if sprite.speed == -1 else sprite.speed) * world.level.block
    shift(world, sprite, sprite.ox, sprite.oy, trunc(pixels))
    if kind.continuous:
        gravity = gravity_of(world, sprite)
        if gravity > 0 and kind.mass > 0 and not sprite.grounded:
            _accelerate(world, sprite, 0.0, gravity * kind.mass, sprite.speed)
        sprite.speed *= 1 - kind.friction


@kernel
def jump(world: World, sprite: Sprite) -> None:
    kind = world.level.kinds[sprite.type]
    sprite.oy = 0.0
    push(world, sprite, 0.0, -kind.jump_strength, sprite.speed)
    sprite.idle = kind.cooldown
    shift(world, sprite, 0.0, -1.0, _JUMP_PIXELS)


@kernel
def random_direction(world: World) -> int:
    return UP + next_int(world.play.header.generator, 4)
