"""Effects that bounce a sprite off what it has hit."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.codes import Effect
from fml_engine.vgdl.kernels.geometry import centre, copy_rect, length, unit
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.physics import gravity_of, push, set_rect
from fml_engine.vgdl.kernels.sprite import Rect, Sprite
from fml_engine.vgdl.kernels.world import Handles, World, sprite_at


@kernel
def redirect(world: World, sprite: Sprite, dx: float, dy: float) -> None:
    sprite.ox, sprite.oy = unit(dx, dy)
    sprite.speed = max(length(dx, dy) * sprite.speed, gravity_of(world, sprite))


@kernel
def run_bouncing(world: World, rule: Rule, a: Sprite, b: Sprite) -> None:
    if rule.effect == Effect.bounceDirection:
        _bounce_off_paddle(a, b.rect, math.radians(rule.max_bounce_angle_deg))
        return
    if rule.effect == Effect.wallBounce and gravity_of(world, a) > 0:
        push(world, a, 0.0, -1.0, a.speed)
    _rebound(world, rule, a, b.rect)
    set_rect(world, b, b.previous)


@kernel
def bounce_off_all(world: World, rule: Rule, a: Sprite, hit: Handles) -> int:
    """Bounce once off several sprites, and return how many times that scores."""
    obstacle = world.scratch.obstacle
    p, q = sprite_at(world, hit.items[0]).rect, sprite_at(world, hit.items[hit.count - 1]).rect
    (px, py), (qx, qy) = centre(p), centre(q)
    joined = hit.count == 2 and (px == qx or py == qy)
    copy_rect(p if joined else _nearest(world, a, hit).rect, obstacle)
    if joined and px == qx:
        obstacle.y, obstacle.h = min(p.y, q.y), 2 * p.h
    elif joined:
        obstacle.x, obstacle.w = min(p.x, q.x), 2 * p.w
    _rebound(world, rule, a, obstacle)
    for i in range(hit.count):
        other = sprite_at(world, hit.items[i])
        set_rect(world, other, other.previous)
    return 2 if joined else 1


@kernel
def _nearest(world: World, a: Sprite, hit: Handles) -> Sprite:
    ax, ay = centre(a.previous)
    nearest, least = a, math.inf
    for i in range(hit.count):
        other = sprite_at(world, hit.items[i])
        x, y = centre(other.previous)
        if length(x - ax, y - ay) < least:
            nearest, least = other, length(x - ax, y - ay)
    return nearest


@kernel
def _time_to_hit(start: int, size: int, low: int, extent: int, velocity: float) -> float:
    gap = (
        start + size - low
        if velocity > 0
        else low + extent - start
        if velocity < 0
        else start - low
    )
    return abs(gap / velocity)


@kernel
def _rebound(world: World, rule: Rule, a: Sprite, obstacle: Rect) -> None:
    rect, start = a.rect, a.previous
    if obstacle.x <= rect.x and rect.x + rect.w <= obstacle.x + obstacle.w:
        vertical, horizontal = True, False
    elif obstacle.y <= rect.y and rect.y + rect.h <= obstacle.y + obstacle.h:
        vertical, horizontal = False, True
    else:
        tx = _time_to_hit(start.x, rect.w, obstacle.x, obstacle.w, a.ox * a.speed)
        ty = _time_to_hit(start.y, rect.h, obstacle.y, obstacle.h, a.oy * a.speed)
        vertical, horizontal = ty < tx, tx < ty
    dx = a.ox if vertical else -a.ox
    if rule.effect == Effect.wallBounce:
        a.ox, a.oy = dx, a.oy if horizontal else -a.oy
    else:
        redirect(world, a, dx, 0.0)
    set_rect(world, a, start)


@kernel
def _bounce_off_paddle(a: Sprite, paddle: Rect, widest_angle: float) -> None:
    rect, start = a.rect, a.previous
    gap_x = min(abs(start.x - paddle.x - paddle.w), abs(start.x + rect.w - paddle.x))
    gap_y = min(abs(start.y - paddle.y - paddle.h), abs(start.y + rect.h - paddle.y))
    tx, ty = abs(gap_x / (a.ox * a.speed)), abs(gap_y / (a.oy * a.speed))
    (ax, ay), (bx, by) = centre(rect), centre(paddle)
    if ty < tx:
        angle = max(-1.0, min(1.0, (ax - bx) / (0.5 * paddle.w))) * widest_angle
        a.ox, a.oy = unit(math.sin(angle), -math.cos(angle) if ay < by else math.cos(angle))
    elif tx < ty:
        angle = max(-1.0, min(1.0, (by - ay) / (0.5 * paddle.h))) * widest_angle
        a.ox, a.oy = unit(math.cos(angle) if ax > bx else -math.cos(angle), -math.sin(angle))
    else:
        a.ox = -a.ox
