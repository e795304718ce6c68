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
    if change == Change.ACCELERATE.value:
        x, y = velocity_after(sprite, effect)
        return _along(sprite, x, y) if x or y else (0.0, 0.0)
    return sprite.ox, sprite.oy
