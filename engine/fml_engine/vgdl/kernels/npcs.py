"""The turns of all sprites but avatars."""

from fml_engine.contract.compiled.generator import next_double, next_float, next_int
from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels.chasers import chase, wander
from fml_engine.vgdl.kernels.codes import RIGHT, UP, Behaviour
from fml_engine.vgdl.kernels.geometry import copy_rect, vector
from fml_engine.vgdl.kernels.level import Kind
from fml_engine.vgdl.kernels.life import create, remove
from fml_engine.vgdl.kernels.physics import drift, jump, push, random_direction
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, loose_at


@kernel
def prepare(kind: Kind, sprite: Sprite) -> None:
    """Begin a sprite's turn: remember its rectangle, and count towards its cooldown."""
    copy_rect(sprite.rect, sprite.previous)
    if sprite.idle < kind.cooldown:
        sprite.idle += 1


@kernel
def update_sprites(world: World) -> None:
    """Give every sprite its turn. A type sleeps while turns would change none of its sprites."""
    level = world.level
    for i in range(level.turn_count):
        roster = world.play.rosters[level.turns[i]]
        if not roster.awake:
            continue
        roster.awake = False
        kind = level.kinds[level.turns[i]]
        behaviour = kind.behaviour
        handle = roster.first
        while handle != NOBODY:
            sprite = loose_at(world, handle)
            prepare(kind, sprite)
            if behaviour == Behaviour.PLAIN:
                _live(world, sprite)
            elif behaviour <= Behaviour.SPREADER:
                _flicker(world, kind, sprite)
            elif behaviour <= Behaviour.WANDERER:
                _move_unguided(world, kind, sprite)
            elif behaviour <= Behaviour.CHOOSING_SPAWNER:
                _spawn(world, kind, sprite)
            else:
                chase(world, kind, sprite)
            if not _at_rest(kind, sprite):
                roster.awake = True
            handle = sprite.of_type.after


@kernel
def _at_rest(kind: Kind, sprite: Sprite) -> bool:
    if kind.behaviour != Behaviour.PLAIN or sprite.time_to_live >= 0 or sprite.idle < kind.cooldown:
        return False
    return not (kind.drifts and sprite.speed != 0 and (sprite.oriented or kind.continuous))


@inlined
def _live(world: World, sprite: Sprite) -> None:
    drift(world, sprite)
    if sprite.time_to_live > 0:
        sprite.time_to_live -= 1
    elif sprite.time_to_live == 0:
        remove(world, sprite)


@kernel
def _flicker(world: World, kind: Kind, sprite: Sprite) -> None:
    _live(world, sprite)
    if sprite.count > kind.limit:
        remove(world, sprite)
    sprite.count += 1
    if kind.behaviour == Behaviour.SPREADER and sprite.count == 2:
        origin = sprite.previous
        for direction in range(UP, RIGHT + 1):
            if next_double(world.play.header.generator) < kind.spreadprob:
                dx, dy = vector(direction)
                x, y = origin.x + dx * origin.w, origin.y + dy * origin.h
                create(world, kind.stypes.items[0], x, y, False)


@kernel
def _move_unguided(world: World, kind: Kind, sprite: Sprite) -> None:
    behaviour, generator = kind.behaviour, world.play.header.generator
    if behaviour == Behaviour.RANDOM_MISSILE and sprite.ox == -1 and sprite.oy == -1:
        sprite.ox, sprite.oy = vector(random_direction(world))
    drift(world, sprite)
    if behaviour == Behaviour.WANDERER:
        dx, dy = vector(wander(world, kind, sprite))
        push(world, sprite, dx, dy, sprite.speed)
    elif behaviour == Behaviour.WALKER:
        if kind.airsteering or sprite.rect.x == sprite.previous.x:
            rightward = sprite.ox > 0 if sprite.ox != 0 else next_int(generator, 2) == 1
            sprite.ox, sprite.oy = 1.0 if rightward else -1.0, 0.0
            push(world, sprite, sprite.ox, 0.0, kind.max_speed)
        sprite.speed = kind.max_speed
        sprite.grounded = False
    elif behaviour == Behaviour.WALKER_JUMPER:
        if sprite.grounded and next_double(generator) < kind.probability:
            jump(world, sprite)
        else:
            push(world, sprite, sprite.ox, sprite.oy, sprite.speed)
        sprite.grounded = False


@kernel
def _spawn(world: World, kind: Kind, sprite: Sprite) -> None:
    header = world.play.header
    if kind.behaviour == Behaviour.WANDERING_SPAWNER:
        dx, dy = vector(random_direction(world))
        push(world, sprite, dx, dy, sprite.speed)
    elif kind.behaviour == Behaviour.CHOOSING_SPAWNER:
        sprite.stype = sprite.choices[next_int(header.generator, kind.stypes.count)]
    if sprite.memory < 0:
        sprite.memory = header.tick
    if (
        next_float(header.generator) < kind.prob
        and (sprite.memory + header.tick) % kind.cooldown == 0
    ):
        single = sprite.stype >= 0
        for i in range(1 if single else kind.stypes.count):
            stype = sprite.stype if single else kind.stypes.items[i]
            child = create(world, stype, float(sprite.rect.x), float(sprite.rect.y), False)
            if child.handle == NOBODY:
                continue
            sprite.count += 1
            if kind.spawn_ox != 0 or kind.spawn_oy != 0:
                child.ox, child.oy = kind.spawn_ox, kind.spawn_oy
            elif child.ox == 0 and child.oy == 0:
                child.ox, child.oy = sprite.ox, sprite.oy
    _live(world, sprite)
    if 0 < kind.total <= sprite.count:
        remove(world, sprite)
