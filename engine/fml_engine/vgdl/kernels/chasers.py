"""Sprites that wander, chase or flee. Directions are given as actions."""

import math

from fml_engine.contract.compiled.generator import next_double, next_int
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import add_members, choose_exact_type, count_members
from fml_engine.vgdl.kernels.codes import DOWN, LEFT, NIL, NO_TARGET, RIGHT, UP, Behaviour
from fml_engine.vgdl.kernels.geometry import length, vector
from fml_engine.vgdl.kernels.level import Kind
from fml_engine.vgdl.kernels.life import set_target
from fml_engine.vgdl.kernels.physics import drift, push, random_direction
from fml_engine.vgdl.kernels.routes import route, route_key
from fml_engine.vgdl.kernels.sprite import NOBODY, Rect, Sprite
from fml_engine.vgdl.kernels.world import Handles, World, append, fail, sprite_at

_NO_SPOT = -1


@kernel
def wander(world: World, kind: Kind, sprite: Sprite) -> int:
    if sprite.count < kind.cons:
        sprite.count += 1
    else:
        sprite.heading = random_direction(world)
        sprite.count = 0
    return sprite.heading + 0


@kernel
def chase(world: World, kind: Kind, sprite: Sprite) -> None:
    behaviour = kind.behaviour
    strays = kind.erratic and next_double(world.play.header.generator) < kind.epsilon
    drift(world, sprite)
    direction = NIL
    if strays:
        direction = random_direction(world)
    elif behaviour == Behaviour.LOCKING_CHASER and not _covers_target(world, sprite):
        direction = _follow_target(world, sprite)
    else:
        targets = _candidates(world, kind)
        if not kind.random_target:
            _keep_nearest(world, kind, sprite, targets)
        if behaviour == Behaviour.LOCKING_CHASER:
            found = _lock_on(world, kind, sprite, targets)
            direction = _follow_target(world, sprite) if found else random_direction(world)
        elif behaviour == Behaviour.PATH_CHASER and targets.count:
            goal = route_key(world.level, sprite_at(world, targets.items[0]).rect)
            direction = route(world.level, route_key(world.level, sprite.rect), goal)
            sprite.count = kind.cons
        else:
            direction = _draw_step(world, kind, sprite.rect, targets)
            if direction == NIL and behaviour == Behaviour.ALTERNATE_CHASER:
                direction = random_direction(world)
            elif direction == NIL:
                direction = wander(world, kind, sprite)
    dx, dy = vector(direction)
    push(world, sprite, dx, dy, sprite.speed)


@kernel
def _candidates(world: World, kind: Kind) -> Handles:
    stypes, alternates = kind.stypes, kind.behaviour >= Behaviour.ALTERNATE_CHASER
    stype = stypes.items[0]
    for i in range(stypes.count if stypes.count > 1 else 0):
        if count_members(world, stypes.items[i]):
            stype = stypes.items[next_int(world.play.header.generator, stypes.count)]
            break
    candidates = choose_exact_type(world, stype)
    if alternates or candidates.count == 0:
        add_members(world, stype, candidates)
    return candidates


@kernel
def _distance(kind: Kind, dx: float, dy: float) -> float:
    return length(dx, dy) if kind.continuous else abs(dx) + abs(dy)


@kernel
def _keep_nearest(world: World, kind: Kind, sprite: Sprite, targets: Handles) -> None:
    count, least = targets.count, math.inf
    targets.count = 0
    for i in range(count):
        handle = targets.items[i]
        rect = sprite_at(world, handle).rect
        dx, dy = float(rect.x - sprite.rect.x), float(rect.y - sprite.rect.y)
        if kind.behaviour == Behaviour.SIGHT_CHASER and not _in_sight(sprite, dx, dy):
            continue
        distance = _distance(kind, dx, dy)
        if distance < least:
            least, targets.count = distance, 0
        if distance == least:
            append(targets, handle)


@kernel
def _in_sight(sprite: Sprite, dx: float, dy: float) -> bool:
    if sprite.heading == UP or sprite.heading == DOWN:
        return dx == 0 and (dy <= 0 if sprite.heading == UP else dy >= 0)
    return sprite.heading != NIL and dy == 0 and (dx <= 0 if sprite.heading == LEFT else dx >= 0)


@kernel
def _draw_step(world: World, kind: Kind, origin: Rect, targets: Handles) -> int:
    """Draw a direction that leads towards a target, or away if fleeing; NIL if none does."""
    options, count = world.scratch.options, 0
    for i in range(targets.count):
        rect = sprite_at(world, targets.items[i]).rect
        dx, dy = float(rect.x - origin.x), float(rect.y - origin.y)
        distance = _distance(kind, dx, dy)
        if kind.max_distance != -1 and distance > kind.max_distance:
            continue
        for direction in range(UP, RIGHT + 1):
            ux, uy = vector(direction)
            after = _distance(kind, dx - ux, dy - uy)
            if after > distance if kind.fleeing else after < distance:
                options[count] = direction
                count += 1
    return options[next_int(world.play.header.generator, count)] if count else NIL


@kernel
def _covers_target(world: World, sprite: Sprite) -> bool:
    """Tell whether a chaser lies over the whole of its target, or has none."""
    if sprite.target == NOBODY:
        return True
    a, b = sprite.rect, sprite_at(world, sprite.target).rect
    return a.x <= b.x and a.y <= b.y and b.x + b.w <= a.x + a.w and b.y + b.h <= a.y + a.h


@kernel
def _lock_on(world: World, kind: Kind, sprite: Sprite, targets: Handles) -> bool:
    if targets.count == 0:
        if kind.random_target:
            fail(world, NO_TARGET, kind.line)
        return False
    pick = next_int(world.play.header.generator, targets.count) if kind.random_target else 0
    set_target(world, sprite, targets.items[pick])
    return True


@kernel
def _follow_target(world: World, sprite: Sprite) -> int:
    level = world.level
    start = route_key(level, sprite.rect)
    goal = route_key(level, sprite_at(world, sprite.target).rect)
    direction = route(level, start, goal)
    if direction == NIL and sprite.memory != _NO_SPOT:
        return route(level, start, sprite.memory + 0)
    sprite.memory = goal
    return direction
