"""The player's turn."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.codes import DOWN, LEFT, NIL, RIGHT, UP, USE, Behaviour
from fml_engine.vgdl.kernels.geometry import bearing, bounded, overlap, unit, vector
from fml_engine.vgdl.kernels.level import Kind
from fml_engine.vgdl.kernels.life import create
from fml_engine.vgdl.kernels.npcs import prepare
from fml_engine.vgdl.kernels.physics import MOVED, drift, jump, push
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, sprite_at

_CAR_SPEED = 5.0
_TICKS_BETWEEN_BLOCKS = 5


@kernel
def update_avatar(world: World, wanted: int) -> None:
    sprite = sprite_at(world, world.play.player)
    kind = world.level.kinds[sprite.type]
    action = NIL
    for i in range(kind.actions.count if sprite.handle != NOBODY else 0):
        if kind.actions.items[i] == wanted:
            action = wanted
    world.play.header.last_action = action
    if sprite.handle == NOBODY or sprite.disabled:
        return
    prepare(kind, sprite)
    behaviour = kind.behaviour
    if Behaviour.MISSILE_AVATAR <= behaviour <= Behaviour.TURNING_AVATAR:
        _run(world, kind, sprite, action)
        return
    if kind.continuous:
        drift(world, sprite)
    if behaviour <= Behaviour.BIRD_AVATAR:
        _walk(world, kind, sprite, action)
    elif behaviour <= Behaviour.SPACESHIP_AVATAR:
        _steer(world, kind, sprite, action)
    else:
        _hop(world, kind, sprite, action)


@kernel
def _walk(world: World, kind: Kind, sprite: Sprite, action: int) -> None:
    behaviour = kind.behaviour
    if behaviour == Behaviour.SHOOT_ONLY_AVATAR:
        for weapon in range(kind.stypes.count):
            if weapon < kind.actions.count and kind.actions.items[weapon] == action:
                _shoot(world, kind, sprite, weapon, weapon + 1)
        return
    dx, dy = vector(action)
    result = push(world, sprite, dx, dy, sprite.speed)
    if behaviour == Behaviour.MOVING_AVATAR:
        return
    if behaviour == Behaviour.FLAK_AVATAR:
        if action == USE:
            _shoot_flak(world, kind, sprite)
        return
    if result == MOVED and not kind.continuous:
        sprite.ox, sprite.oy = bearing(sprite)
    if action == USE:
        for _ in range(2 if behaviour == Behaviour.AIMED_AVATAR else 1):
            _shoot(world, kind, sprite, 0, kind.stypes.count)
    if behaviour == Behaviour.AIMED_AVATAR:
        angle = dy * kind.angle_diff
        cos, sin = math.cos(angle), math.sin(angle)
        sprite.ox, sprite.oy = sprite.ox * cos - sprite.oy * sin, sprite.ox * sin + sprite.oy * cos
        sprite.rotation = math.atan2(sprite.oy, sprite.ox)
        _thrust(world, sprite, action)
    elif behaviour == Behaviour.BIRD_AVATAR:
        forward = 1.0 if abs(sprite.ox) < 0.5 else 0.0
        if action == USE:
            sprite.oy = 0.0
            push(world, sprite, 0.0, -kind.jump_strength, sprite.speed)
        push(world, sprite, forward, 0.0, sprite.speed)
        sprite.rotation = math.atan2(sprite.oy, sprite.ox)


@kernel
def _run(world: World, kind: Kind, sprite: Sprite, action: int) -> None:
    behaviour = kind.behaviour
    dx, dy = vector(action)
    may_turn = behaviour != Behaviour.MISSILE_AVATAR
    if behaviour == Behaviour.TURNING_AVATAR:
        may_turn = dx * sprite.ox + dy * sprite.oy == 0
    if may_turn and UP <= action <= RIGHT:
        sprite.ox, sprite.oy = dx, dy
    drift(world, sprite)
    if action == USE:
        _shoot(world, kind, sprite, 0, kind.stypes.count)
    if behaviour == Behaviour.TURNING_AVATAR and not overlap(sprite.rect, sprite.previous):
        create(world, sprite.stype + 0, float(sprite.previous.x), float(sprite.previous.y), False)


@kernel
def _steer(world: World, kind: Kind, sprite: Sprite, action: int) -> None:
    if action == USE:
        for _ in range(2):
            _shoot(world, kind, sprite, 0, kind.stypes.count)
    sprite.rotation += vector(action)[0] * kind.angle_diff
    if kind.behaviour == Behaviour.CAR_AVATAR:
        if action == UP or action == DOWN:  # noqa: SIM109
            sprite.heading = action
        facing = kind.facing if sprite.heading == NIL else 1.0 if sprite.heading == DOWN else 0.0
        angle = sprite.rotation + facing * math.pi
        push(world, sprite, math.cos(angle), math.sin(angle), _CAR_SPEED)
    elif action == UP or kind.behaviour == Behaviour.SPACESHIP_AVATAR:
        _thrust(world, sprite, action)


@kernel
def _thrust(world: World, sprite: Sprite, action: int) -> None:
    if action == UP or action == DOWN:  # noqa: SIM109
        angle = sprite.rotation if action == UP else sprite.rotation + math.pi
        push(world, sprite, math.cos(angle), math.sin(angle), sprite.speed)


@kernel
def _hop(world: World, kind: Kind, sprite: Sprite, action: int) -> None:
    dx, dy = vector(action)
    if UP <= action <= RIGHT:
        dx = dx * kind.ground_speedup_factor if sprite.grounded else dx / kind.air_slowdown_factor
        push(world, sprite, dx, dy, sprite.speed)
    if action == USE and sprite.grounded:
        jump(world, sprite)
    tick = world.play.header.tick
    if action == UP and sprite.count + _TICKS_BETWEEN_BLOCKS <= tick:
        push(world, sprite, 0.0, 1.0, -1.0)
        dx, dy = vector(sprite.heading + 0)
        x = sprite.rect.x + dx * sprite.previous.w * 1.2
        y = sprite.rect.y + dy * sprite.previous.h
        for i in range(kind.stypes.count):
            create(world, kind.stypes.items[i], x, y, False)
        sprite.count = tick
    if action == LEFT or action == RIGHT:  # noqa: SIM109
        sprite.heading = action
    sprite.grounded = False


@kernel
def _shoot(world: World, kind: Kind, sprite: Sprite, first: int, end: int) -> None:
    """Fire the first loaded weapon of a range."""
    for weapon in range(first, end):
        needs_ammo = weapon < kind.ammo.count
        if needs_ammo and sprite.held[kind.ammo.items[weapon]] <= 0:
            continue
        dx, dy = unit(sprite.ox, sprite.oy)
        if kind.behaviour == Behaviour.SPACESHIP_AVATAR:
            dx, dy = math.cos(sprite.rotation), math.sin(sprite.rotation)
        x, y = sprite.rect.x + dx * sprite.previous.w, sprite.rect.y + dy * sprite.previous.h
        shot = create(world, kind.stypes.items[weapon], x, y, False)
        if shot.handle != NOBODY:
            shot.shot = True
            if shot.oriented:
                shot.ox, shot.oy = dx, dy
            if needs_ammo:
                sprite.held[kind.ammo.items[weapon]] -= 1
        return


@kernel
def _shoot_flak(world: World, kind: Kind, sprite: Sprite) -> None:
    ammo = kind.ammo.items[0]
    if kind.ammo.count and sprite.held[ammo] <= max(kind.min_ammo, 0):
        return
    shot = create(world, kind.stypes.items[0], float(sprite.rect.x), float(sprite.rect.y), False)
    if shot.handle != NOBODY:
        shot.shot = True
        if kind.ammo.count:
            sprite.held[ammo] = bounded(sprite.held[ammo] - kind.ammo_cost)
