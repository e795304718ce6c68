"""Applying a rule: its effect, then its score and counters."""

from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels.bouncing import run_bouncing
from fml_engine.vgdl.kernels.census import choose_members
from fml_engine.vgdl.kernels.codes import AS_BEFORE, AS_WRITTEN, Effect
from fml_engine.vgdl.kernels.killing import run_killing
from fml_engine.vgdl.kernels.level import Payment, Rule
from fml_engine.vgdl.kernels.moving import run_moving
from fml_engine.vgdl.kernels.resources import run_resources
from fml_engine.vgdl.kernels.spawning import run_spawning
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.timers import queue_timer
from fml_engine.vgdl.kernels.transforming import run_transforming
from fml_engine.vgdl.kernels.world import World, sprite_at


@kernel
def apply(world: World, rule: Rule, a: Sprite, b: Sprite) -> None:
    """Apply a rule to its first and second sprite, either of which may be the blank one."""
    effect, verdict = rule.effect, AS_WRITTEN
    world.play.rosters[a.type].awake = True
    if (rule.needs_first and a.handle == NOBODY) or (rule.needs_second and b.handle == NOBODY):
        world.play.log_entries += 1
        verdict = AS_BEFORE
    elif effect < Effect.transformTo:
        verdict = run_killing(world, rule, a, b)
    elif effect < Effect.stepBack:
        verdict = run_transforming(world, rule, a, b)
    elif effect < Effect.bounceDirection:
        run_moving(world, rule, a, b)
    elif effect < Effect.spawn:
        run_bouncing(world, rule, a, b)
    elif effect < Effect.collectResource:
        verdict = run_spawning(world, rule, a, b)
    elif effect < Effect.shieldFrom:
        verdict = run_resources(world, rule, a, b)
    elif effect == Effect.shieldFrom:
        _shield(world, rule, a)
    elif effect == Effect.addTimer:
        queue_timer(world, world.level.rules[rule.number + 1], world.play.header.tick + rule.timer)
    elif effect == Effect.halfSpeed:
        a.speed *= 0.5
    elif effect == Effect.waterPhysics:
        a.submerged = True
    else:
        _set_speeds(world, rule)
    if not rule.pays:
        return
    last_verdict = world.level.verdicts_at + rule.number
    if verdict != AS_BEFORE:
        world.marks.of[last_verdict] = verdict
    pay(world, rule.payments[world.marks.of[last_verdict]])


@inlined
def pay(world: World, payment: Payment) -> None:
    world.play.header.score += payment.score
    for i in range(world.level.counter_count):
        world.play.counters[i] += payment.counters[i]


@kernel
def is_shielded(world: World, number: int) -> bool:
    return world.scratch.shielding and world.scratch.shields[number] != 0


@kernel
def _shield(world: World, rule: Rule, a: Sprite) -> None:
    level, scratch = world.level, world.scratch
    scratch.effort += level.pair_pass_count
    for number in range(level.pair_pass_count):
        run = level.pair_passes[number]
        named = run.first == a.type and run.second == rule.stype
        shields = named and level.rules[run.rule].effect == rule.ftype
        scratch.shields[number] = 1 if shields or is_shielded(world, number) else 0
    scratch.shielding = True


@kernel
def _set_speeds(world: World, rule: Rule) -> None:
    members = choose_members(world, rule.stype)
    for i in range(members.count):
        sprite = sprite_at(world, members.items[i])
        world.play.rosters[sprite.type].awake = True
        if rule.effect == Effect.setSpeedForAll:
            sprite.speed = rule.value
        elif rule.effect == Effect.increaseSpeedToAll:
            sprite.speed += rule.value
        else:
            sprite.speed = max(0.0, sprite.speed - rule.value)
