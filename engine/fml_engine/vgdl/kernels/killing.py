"""Effects that kill."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import choose_exact_type
from fml_engine.vgdl.kernels.codes import AS_WRITTEN, MET, UNMET, Effect
from fml_engine.vgdl.kernels.geometry import bearing, length
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.life import kill
from fml_engine.vgdl.kernels.resources import add_resource
from fml_engine.vgdl.kernels.sprite import DOOMED, Sprite
from fml_engine.vgdl.kernels.world import World, marks_of, sprite_at


@kernel
def run_killing(world: World, rule: Rule, a: Sprite, b: Sprite) -> int:
    effect = rule.effect
    if effect == Effect.killAll:
        victims = choose_exact_type(world, rule.stype)
        for i in range(victims.count):
            kill(world, sprite_at(world, victims.items[i]))
        return AS_WRITTEN
    dies = effect <= Effect.killBoth or _kill_condition_holds(world, rule, a, b)
    if dies:
        kill(world, a)
        if effect == Effect.killBoth:
            kill(world, b)
        elif rule.subtract:
            add_resource(b, rule.resource, -rule.limit)
    if Effect.killIfOtherHasMore <= effect <= Effect.killIfNotFrontal:
        return MET if dies else UNMET
    return AS_WRITTEN


@kernel
def _kill_condition_holds(world: World, rule: Rule, a: Sprite, b: Sprite) -> bool:
    effect = rule.effect
    if effect == Effect.killIfOtherHasMore:
        return b.held[rule.resource] >= rule.limit
    if effect == Effect.killIfHasLess:
        return a.held[rule.resource] <= rule.limit
    if effect == Effect.killIfHasMore:
        return a.held[rule.resource] >= rule.limit
    if effect == Effect.killIfFromAbove:
        return a.previous.y > b.previous.y + b.rect.h // 2 and b.rect.y > b.previous.y
    if effect <= Effect.killIfNotFrontal:
        (ax, ay), (bx, by) = bearing(a), bearing(b)
        frontal = ax + bx == 0 and ay + by == 0
        return (ax == 0 and ay == 0) or frontal == (effect == Effect.killIfFrontal)
    if effect == Effect.killIfAlive:
        return not marks_of(world, b) & DOOMED
    if effect == Effect.killIfScoreNegative:
        return world.play.header.score < 0
    if effect == Effect.killIfNotUpright:
        angle = a.rotation + math.tau
        return angle < 0 or not 4.4 < angle % math.tau < 5.0
    speed = length(a.ox - b.ox, a.oy - b.oy)
    if world.level.kinds[a.type].is_static:
        speed = b.speed
    elif world.level.kinds[b.type].is_static:
        speed = a.speed
    return speed < rule.limspeed if effect == Effect.killIfSlow else speed > rule.limspeed
