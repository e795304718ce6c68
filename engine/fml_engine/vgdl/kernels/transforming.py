"""Effects that replace a sprite with one of another type."""

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import choose_exact_type, count_members
from fml_engine.vgdl.kernels.codes import AS_WRITTEN, MET, NO_TYPE, OTHERWISE, UNMET, Effect
from fml_engine.vgdl.kernels.geometry import copy_rect
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.life import create, kill, remove
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, sprite_at


@kernel
def run_transforming(world: World, rule: Rule, a: Sprite, b: Sprite) -> int:
    effect, stype, verdict = rule.effect, rule.stype, AS_WRITTEN
    if effect == Effect.transformTo:
        if a.disabled:
            return verdict
    elif effect == Effect.transformIfCount:
        verdict = MET
        if not rule.geq <= count_members(world, rule.counted_type) <= rule.leq:
            if rule.other_type == NO_TYPE:
                return UNMET
            stype, verdict = rule.other_type, OTHERWISE
    elif effect == Effect.transformToRandomChild:
        kind = world.level.kinds[stype]
        if kind.family_count == 1:
            return verdict
        pick = next_int(world.play.header.generator, kind.family_count - 1)
        stype = kind.family[pick if pick < kind.ranks[stype] else pick + 1] + 0
    else:
        olds = choose_exact_type(world, stype)
        for i in range(olds.count):
            _replace(world, rule, sprite_at(world, olds.items[i]), rule.other_type, b)
        if effect == Effect.transformToAll:
            return verdict
    new = _replace(world, rule, a, stype, b)
    if rule.take_orientation and new.handle != NOBODY:
        new.oriented, new.ox, new.oy = True, -b.ox, -b.oy
    return verdict


@kernel
def _replace(world: World, rule: Rule, old: Sprite, stype: int, second: Sprite) -> Sprite:
    level, effect = world.level, rule.effect
    forced = Effect.transformToAll <= effect <= Effect.transformIfCount
    new = create(world, stype, float(old.rect.x), float(old.rect.y), forced)
    if new.handle == NOBODY:
        return new
    singleton = effect == Effect.transformToSingleton
    undecided = singleton or (new.ox == 0 and new.oy == 0)
    if rule.force_orientation or (new.oriented and old.oriented and undecided):
        new.ox, new.oy = old.ox, old.oy
    copy_rect(old.previous, new.previous)
    for slot in range(level.resource_count):
        new.held[slot] = max(0, old.held[slot])
    if not singleton:
        new.health = old.health
    if level.kinds[stype].is_avatar and level.kinds[old.type].is_avatar:
        world.play.loose_types |= level.kinds[sprite_at(world, world.play.player).type].bit
        world.play.player = new.handle
        remove(world, old)
    else:
        kill(world, old)
    if rule.kill_second:
        remove(world, second)
    return new
