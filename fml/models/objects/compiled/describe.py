"""The `hash` and `describe` of the compiled interface."""

from fml.models.objects.compiled.board import bit, centre_cell
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml_engine.contract.compiled.facts import FACTS, MAX_CONTACTS, MAX_PLACED, Facts, heading_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    """Covers the sprites, in any order, the score and the stocks."""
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
    for stock in range(model.stock_count):
        digest = mix(digest, world.stocks[stock])
    return digest


@kernel
def _place(facts: Facts, kind: int, cell: int) -> None:
    if cell >= 0 and facts.sprite_count < MAX_PLACED:
        facts.sprites[facts.sprite_count].type = kind
        facts.sprites[facts.sprite_count].cell = cell
        facts.sprite_count += 1


@entry()
def describe(context: Bytes, state: Bytes, out: Bytes) -> None:
    """A contact is a type that the avatar touched or bumped, placed at its cell, or one it shot."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    facts: Facts = out.view(FACTS)[0]
    facts.columns, facts.rows, facts.type_count = model.columns, model.rows, model.type_count
    facts.health = world.stocks[0]
    avatar = world.sprites[world.avatar]
    facts.avatar.type = -1 if world.header.avatar_cell < 0 else avatar.type
    facts.avatar.heading = heading_of(avatar.ox, avatar.oy)
    facts.avatar.x, facts.avatar.y = avatar.x * model.per_block, avatar.y * model.per_block
    facts.contact_count = 0
    for kind in range(model.type_count):
        facts.categories[kind], facts.resources[kind] = model.kinds[kind].category, 0
        facts.counts[kind] = world.counts[kind]
        if (world.met | world.shot) & bit(kind) and facts.contact_count < MAX_CONTACTS:
            facts.contacts[facts.contact_count].type = kind
            cell = world.header.avatar_cell if world.met & bit(kind) else world.shot_cell
            facts.contacts[facts.contact_count].cell = cell
            facts.contact_count += 1
    for stock in range(model.stock_count):
        if model.stock_types[stock] >= 0:
            facts.resources[model.stock_types[stock]] = world.stocks[stock]
    if not facts.brief:
        _list_sprites(model, world, facts)


@kernel
def _list_sprites(model: Model, world: World, facts: Facts) -> None:
    if not facts.scenery_key:
        facts.sprite_count = 0
        for cell in range(model.columns * model.rows):
            for kind in range(model.type_count if model.scenery[cell] else 0):
                if model.scenery[cell] & bit(kind):
                    _place(facts, kind, cell)
        facts.scenery_key, facts.scenery_count = 1, facts.sprite_count
    facts.sprite_count = facts.scenery_count
    for slot in range(1, world.slot_count):
        sprite = world.sprites[slot]
        if sprite.type >= 0:
            _place(facts, sprite.type, centre_cell(model, sprite))
