"""Reading a state: its hash, its facts and its observation. None of them needs the scratch."""

from typing import Annotated

from fml_engine.contract.compiled.facts import FACTS, Facts, heading_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, kernel
from fml_engine.contract.compiled.objects import ObjectRecord
from fml_engine.vgdl.kernels.codes import Behaviour
from fml_engine.vgdl.kernels.geometry import centre_cell, trunc
from fml_engine.vgdl.kernels.sprite import FIRST_LOOSE, GONE, MAX_HANDLES, NOBODY, SPRITE, Sprite
from fml_engine.vgdl.kernels.world import World, offset_of, record_at, sprite_at, world_of

_SPRITE_BYTES, _HELD_AT = SPRITE.itemsize, offset_of(SPRITE, "held")
_HASH_MASK = (1 << 62) - 1
_HASH_SCALE = 65_536.0  # reals count to this precision


class Scene:
    objects: Annotated[
        list[ObjectRecord], ObjectRecord, MAX_HANDLES
    ]  # [count_objects], in ascending id


SCENE = dtype_of(Scene)


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    """Ids play no part, so two boxes that have swapped places make the same position."""
    world = world_of(context, state)
    level, play, header = world.level, world.play, world.play.header
    total = 0
    handle = play.oldest
    while handle != NOBODY:
        sprite = world.pool.sprites[handle - FIRST_LOOSE]
        total = (total + _hash_sprite(world, sprite)) & _HASH_MASK
        handle = sprite.of_age.after
    digest = mix(mix(total, play.gone_digest), trunc(header.score))
    digest = mix(digest, 8 * int(header.outcome) + 2 * header.done + play.gate_closed)
    for i in range(level.counter_count):
        digest = mix(digest, play.counters[i])
    for i in range(play.timer_count):
        timer = world.timers.queue[i]
        digest = mix(mix(digest, timer.due - header.tick), timer.rule + 0)
    return digest


@kernel
def _hash_sprite(world: World, sprite: Sprite) -> int:
    kind, rect = world.level.kinds[sprite.type], sprite.rect
    wait = max(0, kind.cooldown - 1 - sprite.idle)
    pausing = sprite.fresh and sprite.speed != 0 and kind.drifts and not kind.is_avatar
    flags = 16 * pausing + 8 * sprite.submerged + 4 * sprite.oriented
    flags += 2 * sprite.grounded + sprite.disabled
    digest = mix(1, flags * 256 + int(sprite.type))
    for whole in (rect.x, rect.y, rect.w, rect.h, sprite.health, sprite.time_to_live, sprite.count):
        digest = mix(digest, whole + 0)
    for real in (sprite.ox, sprite.oy, sprite.speed, sprite.rotation):
        digest = mix(digest, trunc(real * _HASH_SCALE))
    digest = mix(mix(digest, wait * 8 + sprite.heading), sprite.stype + 0)
    if kind.behaviour == Behaviour.LOCKING_CHASER:
        digest = mix(digest, sprite.memory + 0)
    for slot in range(world.level.resource_count):
        digest = mix(digest, sprite.held[slot] + 0)
    return digest


@entry()
def describe(context: Bytes, state: Bytes, buffer: Bytes) -> None:
    _fill_facts(world_of(context, state), record_at(buffer, 0, FACTS))


@kernel
def _fill_facts(world: World, facts: Facts) -> None:
    level, play = world.level, world.play
    player = sprite_at(world, play.player)
    facts.columns, facts.rows, facts.health = level.columns, level.rows, player.health
    facts.avatar.type = -1 if play.player == NOBODY else player.type + 0
    facts.avatar.heading = heading_of(player.ox, player.oy)
    facts.avatar.x, facts.avatar.y = player.rect.x / level.block, player.rect.y / level.block
    facts.type_count, facts.contact_count = level.type_count, play.contact_count
    for i in range(play.contact_count):
        facts.contacts[i] = play.contacts[i]
    for stype in range(level.type_count):
        kind, roster = level.kinds[stype], play.rosters[stype]
        facts.categories[stype], facts.resources[stype] = kind.category, 0
        facts.counts[stype] = 0 if kind.hidden else roster.count - roster.disabled
    for slot in range(level.resource_count):
        facts.resources[level.resource_types[slot]] = player.held[slot]
    if not facts.brief:
        if facts.scenery_key != play.gone_digest + 1:
            _list_fixed(world, facts)
        _list_loose(world, facts)


@kernel
def _list_fixed(world: World, facts: Facts) -> None:
    level, count = world.level, 0
    for stype in range(level.type_count):
        kind = level.kinds[stype]
        for fixed in range(kind.first_fixed, kind.first_fixed if kind.hidden else kind.end_fixed):
            if not world.marks.of[fixed] & GONE:
                placed = facts.sprites[count]
                placed.type, placed.cell = stype, level.fixed[fixed].cell
                count += 1
    facts.scenery_key, facts.scenery_count = world.play.gone_digest + 1, count


@kernel
def _list_loose(world: World, facts: Facts) -> None:
    level, count, handle = world.level, facts.scenery_count + 0, world.play.oldest
    while handle != NOBODY:
        sprite = world.pool.sprites[handle - FIRST_LOOSE]
        cell = centre_cell(level, sprite.rect)
        if cell >= 0 and not sprite.disabled and not level.kinds[sprite.type].hidden:
            facts.sprites[count].type, facts.sprites[count].cell = sprite.type, cell
            count += 1
        handle = sprite.of_age.after
    facts.sprite_count = count


@entry()
def count_objects(context: Bytes, state: Bytes, hidden: bool) -> int:
    world = world_of(context, state)
    count = 0
    for stype in range(world.level.type_count):
        if hidden or not world.level.kinds[stype].hidden:
            count += world.play.rosters[stype].count - world.play.rosters[stype].disabled
    return count


@entry()
def fill_scene(
    context: Bytes, state: Bytes, hidden: bool, buffer: Bytes
) -> tuple[int, int, float, bool, bool, int, int, int, int]:
    """List the objects in ascending id, in a buffer with room for `count_objects` of them.

    Return what Python would be slow to read: tick, last action, score, done, truncated, outcome,
    and the player's type, health and the offset of its resources (0 without a player).
    """
    world = world_of(context, state)
    level, header = world.level, world.play.header
    scene: Scene = record_at(buffer, 0, SCENE)
    count, age, loose = 0, 0, world.play.oldest
    while age < level.fixed_count or loose != NOBODY:
        sprite = level.fixed[level.fixed_by_age[age]]
        if age < level.fixed_count and (loose == NOBODY or sprite.id < sprite_at(world, loose).id):
            age += 1
            absent = world.marks.of[sprite.handle] & GONE != 0
        else:
            sprite = sprite_at(world, loose)
            loose, absent = sprite.of_age.after, sprite.disabled
        concealed = level.kinds[sprite.type].hidden
        if not absent and (hidden or not concealed):
            seen, rect = scene.objects[count], sprite.rect
            seen.id, seen.type, seen.hidden = sprite.id, sprite.type, concealed
            seen.x, seen.y, seen.w, seen.h = rect.x, rect.y, rect.w, rect.h
            seen.ox, seen.oy = sprite.ox, sprite.oy
            count += 1
    player = sprite_at(world, world.play.player)
    held_at = level.pool_at + (int(player.handle) - FIRST_LOOSE) * _SPRITE_BYTES + _HELD_AT
    return (
        header.tick,
        header.last_action,
        header.score,
        header.done,
        header.truncated,
        header.outcome,
        player.type,
        player.health,
        0 if player.handle == NOBODY else held_at,
    )
