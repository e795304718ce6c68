"""The `hash` and `describe` of the compiled interface."""

from fml.models.objects.compiled.board import bit, centre_cell
from fml.models.objects.compiled.codes import HEALTH, NEVER, Attribute
from fml.models.objects.compiled.features import read_history, read_timer
from fml.models.objects.compiled.layout import MODEL, WORLD, Clock, Model, Sprite, World
from fml_engine.contract.compiled.facts import FACTS, MAX_CONTACTS, MAX_PLACED, Facts, heading_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def _folded(clock: Clock, value: int) -> int:
    """Return the least value that no tree can tell from a given one."""
    if value < clock.horizon or value == NEVER:
        return value
    return clock.horizon + ((value - clock.horizon) % clock.period if clock.period > 1 else 0)


@kernel
def _hash_sprite(model: Model, world: World, sprite: Sprite) -> int:
    info = model.types[sprite.type]
    digest = mix(mix(mix(1, sprite.type + 0), sprite.x + 0), sprite.y + 0)
    if not bit(sprite.type) & model.pushable:  # whose heading has no effect
        digest = mix(mix(digest, int(sprite.ox * 1024)), int(sprite.oy * 1024))
    if info.inertial:
        digest = mix(digest, int(sprite.speed * 16))
    if info.has_clocks:
        for attribute in range(Attribute.LAST_MOVE.value, Attribute.CONTACTS_2.value + 1):
            clock = info.clocks[attribute]
            if clock.horizon or clock.period > 1:
                digest = mix(digest, _folded(clock, read_history(world, sprite, attribute)))
    return digest >> 16


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    """Hash the sprites in any order, the score, the resources, and the clocks that trees read."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    header, sprites = world.header, 0
    for slot in range(1, world.board.slot_count):
        if world.board.sprites[slot].type >= 0:
            sprites += _hash_sprite(model, world, world.board.sprites[slot])
    digest = mix(mix(sprites, int(header.score * 1024)), 2 * header.outcome + header.done)
    for resource in range(model.resource_count):
        digest = mix(digest, world.resources[resource] + 0)
    for type_id in range(model.type_count if model.timed else 0):
        if model.timed & bit(type_id):
            for attribute in range(Attribute.BORN_SO_FAR.value, Attribute.SINCE_MET.value + 1):
                clock = model.types[type_id].clocks[attribute]
                if clock.horizon or clock.period > 1:
                    digest = mix(digest, _folded(clock, read_timer(world, attribute, type_id)))
    if model.stickiness and not world.likeliest:
        digest = mix(digest, world.played)
    return mix(digest, _folded(model.tick_clock, header.tick + 0))


@kernel
def _place(facts: Facts, type_id: int, cell: int) -> None:
    if cell >= 0 and facts.sprite_count < MAX_PLACED:
        facts.sprites[facts.sprite_count].type = type_id
        facts.sprites[facts.sprite_count].cell = cell
        facts.sprite_count += 1


@entry()
def describe(context: Bytes, state: Bytes, out: Bytes) -> None:
    """Fill in the `Facts` that planners read.

    A contact is a type that the avatar met, placed where it tried to go, or one that it shot.
    """
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    facts: Facts = out.view(FACTS)[0]
    facts.columns, facts.rows, facts.type_count = model.columns, model.rows, model.type_count
    facts.health = world.resources[HEALTH]
    avatar = world.board.sprites[world.avatar]
    facts.avatar.type = -1 if world.header.avatar_cell < 0 else avatar.type
    facts.avatar.heading = heading_of(avatar.ox, avatar.oy)
    per_block = 1 / model.block
    facts.avatar.x, facts.avatar.y = avatar.x * per_block, avatar.y * per_block
    facts.contact_count, met = 0, world.avatar_contacts
    if avatar.type >= 0:
        met &= ~model.types[avatar.type].ground
    for type_id in range(model.type_count):
        facts.categories[type_id], facts.resources[type_id] = model.types[type_id].category, 0
        facts.counts[type_id] = world.counts[type_id]
        if (met | world.shot) & bit(type_id) and facts.contact_count < MAX_CONTACTS:
            facts.contacts[facts.contact_count].type = type_id
            cell = world.contact_cell if met & bit(type_id) else world.shot_cell
            facts.contacts[facts.contact_count].cell = cell
            facts.contact_count += 1
    for resource in range(model.resource_count):
        if model.resource_types[resource] >= 0:
            facts.resources[model.resource_types[resource]] = world.resources[resource]
    if not facts.brief:
        _list_sprites(model, world, facts)


@kernel
def _list_sprites(model: Model, world: World, facts: Facts) -> None:
    """List the type and cell of every object. What cannot move is listed again only if it went."""
    board, key = world.board, 1
    for slot in range(1, board.slot_count if model.fixed else 0):
        sprite = board.sprites[slot]
        if sprite.type >= 0 and model.fixed & bit(sprite.type):
            key += mix(mix(mix(1, sprite.type + 0), sprite.x + 0), sprite.y + 0) >> 16
    if facts.scenery_key != key:
        facts.sprite_count = 0
        for cell in range(model.columns * model.rows):
            types, type_id = model.scenery[cell], 0
            while types >> type_id:
                if types & bit(type_id):
                    _place(facts, type_id, cell)
                type_id += 1
        _place_sprites(model, world, facts, model.fixed)
        facts.scenery_key, facts.scenery_count = key, facts.sprite_count
    facts.sprite_count = facts.scenery_count
    _place_sprites(model, world, facts, ~model.fixed)


@kernel
def _place_sprites(model: Model, world: World, facts: Facts, types: int) -> None:
    for slot in range(1, world.board.slot_count):
        sprite = world.board.sprites[slot]
        if sprite.type >= 0 and types & bit(sprite.type):
            _place(facts, sprite.type + 0, centre_cell(model, sprite))
