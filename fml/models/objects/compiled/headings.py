"""The heading, and the velocity, that an effect would give a sprite. Nothing is changed."""

import math

from fml.models.objects.compiled.actors import actor_of
from fml.models.objects.compiled.codes import NOBODY, Change
from fml.models.objects.compiled.layout import Actor, Effect, Sprite, World
from fml_engine.contract.compiled.jit import kernel


@kernel
def _along(sprite: Sprite, x: float, y: float) -> tuple[float, float]:
    """Return the unit vector along x and y, or the sprite's heading if they are zero."""
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length) if length else (sprite.ox, sprite.oy)


@kernel
def velocity_after(sprite: Sprite, effect: Effect) -> tuple[float, float]:
    """Return the velocity that `Change.ACCELERATE` gives, in pixels a tick."""
    x, y = sprite.ox * sprite.speed, sprite.oy * sprite.speed
    return effect.kx * x + effect.x, effect.ky * y + effect.y


@kernel
def after_impact(
    world: World, actor: Actor, impact: Effect, x: float, y: float
) -> tuple[float, float]:
    """Return what an impact makes of a velocity. A deflection is off the side that it came from."""
    if impact.change != Change.DEFLECT.value or not world.obstacle[2]:
        return impact.kx * x + 0.0, impact.ky * y + 0.0
    own, box = world.board.sprites[actor.slot], world.obstacle
    left, top, width, height = box[0], box[1], box[2], box[3]
    dx = actor.old_x + actor.dx - left + (own.w - width) / 2
    dy = actor.old_y + actor.dy - top + (own.h - height) / 2
    gap_x = abs(dx - actor.dx) - (own.w + width) / 2
    gap_y = abs(dy - actor.dy) - (own.h + height) / 2
    is_side = (
        gap_x * abs(actor.dy) >= gap_y * abs(actor.dx) if min(gap_x, gap_y) > 0 else gap_x > gap_y
    )
    angle = impact.x * max(-1.0, min(1.0, 2 * dy / height if is_side else 2 * dx / width))
    speed = math.sqrt(x * x + y * y)
    away, along = (
        math.copysign(speed * math.cos(angle), dx if is_side else dy),
        speed * math.sin(angle),
    )
    return (away, along) if is_side else (along, away)


@kernel
def heading_after(world: World, actor: Actor, effect: Effect) -> tuple[float, float]:
    """Return the ox and oy that an effect gives."""
    sprite, change = world.board.sprites[actor.slot], effect.change
    if change == Change.FACE.value:
        return effect.x, effect.y
    if change == Change.FACE_FORWARD.value:
        return float(actor.fx), float(actor.fy)
    if change == Change.FACE_MOVE.value:
        return _along(sprite, float(actor.dx), float(actor.dy))
    if change == Change.FACE_IMPACT.value and actor.hitter != NOBODY:
        hitter = actor_of(world, actor.hitter)
        return _along(sprite, float(hitter.dx), float(hitter.dy))
    if change == Change.COPY_HEADING.value and actor.partner != NOBODY:
        return world.board.sprites[actor.partner].ox, world.board.sprites[actor.partner].oy
    if change == Change.MIRROR.value:
        return effect.kx * sprite.ox + 0.0, effect.ky * sprite.oy + 0.0
    if change == Change.ROTATE.value:
        cos, sin = math.cos(effect.x), math.sin(effect.x)
        return sprite.ox * cos - sprite.oy * sin, sprite.ox * sin + sprite.oy * cos
    return sprite.ox, sprite.oy
