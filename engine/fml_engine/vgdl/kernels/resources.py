"""Effects on resources, health and the score."""

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import choose_exact_type
from fml_engine.vgdl.kernels.codes import (
    AS_BEFORE,
    AS_WRITTEN,
    MET,
    NO_TYPE,
    NO_VICTIM,
    OTHERWISE,
    UNMET,
    Effect,
)
from fml_engine.vgdl.kernels.geometry import bounded
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.life import kill, remove
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, fail, sprite_at


@kernel
def add_resource(sprite: Sprite, slot: int, amount: int) -> None:
    sprite.held[slot] = max(0, bounded(sprite.held[slot] + amount))


@kernel
def run_resources(world: World, rule: Rule, a: Sprite, b: Sprite) -> int:
    effect = rule.effect
    if effect <= Effect.collectResourceIfHeld:
        return _collect(world, rule, a, b)
    if effect == Effect.changeResource:
        if a.held[rule.resource] + rule.amount > world.level.resource_limits[rule.resource]:
            return UNMET
        add_resource(a, rule.resource, rule.amount)
        if rule.kill_resource:
            remove(world, b)
        return MET
    if effect == Effect.subtractHealthPoints:
        return _hurt(world, rule, a)
    if effect == Effect.removeScore:
        stype = a.type if rule.stype == NO_TYPE else rule.stype
        if world.level.kinds[stype].is_avatar:
            player = sprite_at(world, world.play.player)
            if player.handle == a.handle or (rule.stype != NO_TYPE and player.type == stype):
                world.play.header.score = 0.0
            if rule.kill_second and world.play.rosters[stype].count:
                remove(world, b)
        return AS_WRITTEN
    health, limit = a.health + rule.amount, world.level.kinds[a.type].limit_health_points
    if effect == Effect.addHealthPoints and health >= limit:
        return UNMET
    a.health = bounded(min(health, limit))
    if rule.kill_second and b.handle != NOBODY:
        kill(world, b)
    return MET


@kernel
def _collect(world: World, rule: Rule, a: Sprite, b: Sprite) -> int:
    kind = world.level.kinds[a.type]
    if kind.resource < 0:
        return AS_BEFORE
    room = world.level.resource_limits[kind.resource] - b.held[kind.resource]
    if rule.effect == Effect.collectResource:
        if room <= 0:
            return UNMET
        add_resource(b, kind.resource, min(kind.value, room))
        if rule.kill_resource:
            remove(world, a)
        return MET
    if b.held[rule.resource] < rule.amount:
        return UNMET
    if rule.kill_resource:
        kill(world, a)
    if kind.value > room:
        return UNMET
    add_resource(b, kind.resource, kind.value)
    return MET


@kernel
def _hurt(world: World, rule: Rule, victim: Sprite) -> int:
    if rule.stype != NO_TYPE:
        kind = world.level.kinds[rule.stype]
        for i in range(kind.family_count):
            if world.play.rosters[kind.family[i]].count:
                victim = sprite_at(world, choose_exact_type(world, kind.family[i] + 0).items[0])
    if victim.handle == NOBODY:
        fail(world, NO_VICTIM, rule.line)
        return UNMET
    victim.health = bounded(victim.health - rule.amount)
    if victim.health > rule.limit:
        return MET
    kill(world, victim)
    return OTHERWISE
