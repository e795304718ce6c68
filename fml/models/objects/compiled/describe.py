"""The `hash` and `describe` of the compiled interface."""

from fml.models.objects.compiled.board import bit, centre_cell
from fml.models.objects.compiled.codes import HEALTH
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml_engine.contract.compiled.facts import FACTS, MAX_CONTACTS, MAX_PLACED, Facts, heading_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    """Hash the sprites, in any order, the score and the resources."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    sprites = 0
    for slot in range(1, world.slot_count):
        sprite = world.sprites[slot]
        if sprite.type >= 0:
            place = mix(mix(mix(1, sprite.type), sprite.x), sprite.y)
            if not bit(sprite.type) & model.pushable:  # whose heading has no effect
                place = mix(mix(place, int(sprite.ox * 1024)), int(sprite.oy * 1024))
            sprites += place >> 16
    digest = mix(sprites, int(world.header.score * 1024))
    for resource in range(model.resource_count):
        digest = mix(digest, world.resources[resource])
    return digest


@kernel
def _place(facts: Facts, type_id: int, cell: int) -> None:
    if cell >= 0 and facts.sprite_count < MAX_PLACED:
        facts.sprites[facts.sprite_count].type = type_id
        facts.sprites[facts.sprite_count].cell = cell
        facts.sprite_count += 1


@entry()
def describe(context: Bytes, state: Bytes, out: Bytes) -> None:
    """Fill in the `Facts` that planners read.

    A contact is a type that the avatar touched or bumped, placed at its cell, or one that it shot.
    """
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    facts: Facts = out.view(FACTS)[0]
    facts.columns, facts.rows, facts.type_count = model.columns, model.rows, model.type_count
    facts.health = world.resources[HEALTH]
    avatar = world.sprites[world.avatar]
    facts.avatar.type = -1 if world.header.avatar_cell < 0 else avatar.type
    facts.avatar.heading = heading_of(avatar.ox, avatar.oy)
    facts.avatar.x, facts.avatar.y = avatar.x * model.per_block, avatar.y * model.per_block
    facts.contact_count, met = 0, world.avatar_contacts
    for type_id in range(model.type_count):
        facts.categories[type_id], facts.resources[type_id] = model.types[type_id].category, 0
        facts.counts[type_id] = world.counts[type_id]
        if (met | world.shot) & bit(type_id) and facts.contact_count < MAX_CONTACTS:
            facts.contacts[facts.contact_count].type = type_id
            cell = world.header.avatar_cell if met & bit(type_id) else world.shot_cell
            facts.contacts[facts.contact_count].cell = cell
            facts.contact_count += 1
    for resource in range(model.resource_count):
        if model.resource_types[resource] >= 0:
            facts.resources[model.resource_types[resource]] = world.resources[resource]
    if not facts.brief:
        _list_sprites(model, world, facts)


@kernel
def _list_sprites(model: Model, world: World, facts: Facts) -> None:
    """List the type and cell of every object. The scenery is listed once, and then kept."""
    if not facts.scenery_key:
        facts.sprite_count = 0
        for cell in range(model.columns * model.rows):
            for type_id in range(model.type_count if model.scenery[cell] else 0):
                if model.scenery[cell] & bit(type_id):
                    _place(facts, type_id, cell)
        facts.scenery_key, facts.scenery_count = 1, facts.sprite_count
    facts.sprite_count = facts.scenery_count
    for slot in range(1, world.slot_count):
        sprite = world.sprites[slot]
        if sprite.type >= 0:
            _place(facts, sprite.type, centre_cell(model, sprite))
