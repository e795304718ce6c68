"""Effects that create sprites."""

from fml_engine.contract.compiled.generator import next_double
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import choose_members, count_living, count_subtypes
from fml_engine.vgdl.kernels.codes import AS_WRITTEN, MET, NO_TYPE, UNMET, UP, Behaviour, Effect
from fml_engine.vgdl.kernels.geometry import overlap, vector
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.life import create
from fml_engine.vgdl.kernels.resources import add_resource
from fml_engine.vgdl.kernels.sprite import Sprite
from fml_engine.vgdl.kernels.world import World, sprite_at

_SPAWN_ABOVE = Effect.spawnAbove.value  # the next three follow the order of the directions


@kernel
def run_spawning(world: World, rule: Rule, a: Sprite, b: Sprite) -> int:
    effect, stype, verdict = rule.effect, rule.stype, AS_WRITTEN
    origin, dx, dy = a.rect, 0.0, 0.0
    passes_draw = (
        effect > Effect.spawnBehind or next_double(world.play.header.generator) < rule.prob
    )
    if Effect.spawnIfHasMore <= effect <= Effect.spawnIfHasLess:
        surplus = a.held[rule.resource] - rule.limit
        if not passes_draw or (surplus < 0 if effect == Effect.spawnIfHasMore else surplus > 0):
            return UNMET
        verdict = MET
        if effect == Effect.spawnIfHasMore:
            add_resource(a, rule.resource, -rule.spend)
    elif not passes_draw:
        return verdict
    elif Effect.spawnAbove <= effect <= Effect.spawnBehind:
        behind = rule.step_back or effect == Effect.spawnBehind
        if behind and overlap(b.previous, b.rect):
            return verdict
        origin = b.previous if behind else b.rect
        if effect != Effect.spawnBehind:
            dx, dy = vector(UP + effect - _SPAWN_ABOVE)
    elif effect == Effect.cloneSprite:
        stype = world.level.kinds[a.type].number
    elif effect == Effect.spawnIfCounterSubTypes:
        verdict = MET
        subtypes = count_subtypes(world, rule.counted_type) // 2
        if count_living(world, rule.counted_type) != rule.limit or subtypes != rule.sub_types_num:
            stype, verdict = rule.other_type, UNMET
    elif effect == Effect.updateSpawnType:
        _update_spawn_type(world, rule, b)
        return verdict
    block = world.level.block
    create(world, stype, origin.x + dx * block, origin.y + dy * block, False)
    return verdict


@kernel
def _update_spawn_type(world: World, rule: Rule, b: Sprite) -> None:
    spawners = choose_members(world, rule.other_type)
    for i in range(spawners.count):
        spawner = sprite_at(world, spawners.items[i])
        kind = world.level.kinds[spawner.type]
        spawns = Behaviour.SPAWNER <= kind.behaviour <= Behaviour.WANDERING_SPAWNER
        if kind.behaviour == Behaviour.CHOOSING_SPAWNER:
            for choice in range(kind.stypes.count):
                if spawner.choices[choice] == b.type:
                    spawner.choices[choice] = rule.stype
                    break
        elif spawns and spawner.stype != NO_TYPE:
            spawner.stype = rule.stype
