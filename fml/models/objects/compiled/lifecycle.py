"""The middle stages of a step: births, then fates."""

from fml.models.objects.compiled import board, codes, layout
from fml.models.objects.compiled.actors import wake
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, BECOME, NOBODY, STAY, VANISH, Event
from fml.models.objects.compiled.effects import birthplace
from fml.models.objects.compiled.layout import Actor, Birth, Model, TypeInfo, World
from fml.models.objects.compiled.predict import add_reward, predict
from fml_engine.contract.compiled.jit import kernel


@kernel
def _spawn(model: Model, world: World, actor: Actor, birth: Birth) -> None:
    """Add the child of a birth rule, unless it would be a second avatar or the world is full."""
    parent, child = world.sprites[actor.slot], model.types[birth.child]
    if child.category == AVATAR_CATEGORY and world.avatar != NOBODY:
        return
    x, y = birthplace(model, world, actor, birth)
    slot = board.add_sprite(model, world, birth.child, x, y)
    if slot != NOBODY:
        sprite = world.sprites[slot]
        sprite.ox = parent.ox if birth.inherits_heading else child.ox
        sprite.oy = parent.oy if birth.inherits_heading else child.oy
        wake(model, world, slot)
        world.born |= bit(birth.child)
        add_reward(model, world, Event.BORN.value, birth.child, 1)


@kernel
def _offer_births(model: Model, world: World, actor: Actor, info: TypeInfo, true_bits: int) -> None:
    """Predict each birth rule of one parent. Bit i of `true_bits` is the true label of rule i."""
    for index in range(info.birth_count):
        birth = model.births[info.first_birth + index]
        if predict(model, world, actor, birth.target, true_bits >> index & 1):
            _spawn(model, world, actor, birth)


@kernel
def predict_births(model: Model, world: World) -> None:
    """Predict and add the children of all actors, then those that have no parent."""
    true_effects = model.recorder.true_effects
    for index in range(world.actor_count):
        actor = world.actors[index]
        info = model.types[actor.type]
        if info.birth_count and actor.slot != NOBODY:
            _offer_births(model, world, actor, info, true_effects[actor.slot][layout.BIRTHS_EFFECT])
    true_bits = true_effects[NOBODY][layout.BIRTHS_EFFECT]
    _offer_births(model, world, world.actors[0], model.world_births, true_bits)


@kernel
def apply_fate(model: Model, world: World, actor: Actor, fate: int) -> None:
    """Remove a sprite or change its type. Becoming the same type only resets its history."""
    new_type, was_avatar = fate - BECOME, actor.slot == world.avatar
    avatar_elsewhere = fate >= BECOME and not was_avatar and world.avatar != NOBODY
    if avatar_elsewhere and model.types[new_type].category == AVATAR_CATEGORY:
        return
    if new_type != actor.type:
        world.gone |= bit(actor.type)
        add_reward(model, world, Event.GONE_TOUCHING.value, actor.type, actor.touching)
    if fate == VANISH:
        add_reward(model, world, Event.VANISHED.value, actor.type, 1)
        if was_avatar:
            add_reward(model, world, Event.AVATAR_GONE_TOUCHING.value, 0, actor.touching)
        board.remove_sprite(model, world, actor.slot)
        return
    board.end_life(world, actor.slot)
    board.begin_life(model, world, actor.slot, new_type)
    info, sprite = model.types[new_type], world.sprites[actor.slot]
    if actor.slot == world.avatar and info.action_count:
        world.header.action_count = info.action_count
        for index in range(info.action_count):
            world.header.actions[index] = info.actions[index]
    if info.recoils:
        sprite.ox, sprite.oy = actor.impact_x, actor.impact_y
    elif not info.inherits_heading:
        sprite.ox, sprite.oy = info.ox, info.oy
    if new_type != actor.type:
        world.born |= bit(new_type)
        add_reward(model, world, Event.BECAME.value, actor.type, bit(new_type))


@kernel
def predict_fates(model: Model, world: World) -> None:
    """Predict each actor's fate. Newborns are skipped: one that dies at once is never observed."""
    for index in range(world.actor_count):
        actor = world.actors[index]
        target = model.types[actor.type].fate_target
        newborn = world.sprites[actor.slot].born_at > world.header.tick
        if target and actor.slot != NOBODY and not newborn:
            true_label = model.recorder.true_effects[actor.slot][layout.FATE_EFFECT]
            actor.fate = predict(model, world, actor, target, true_label)


@kernel
def apply_fates(model: Model, world: World) -> None:
    """Apply the predicted fates, and note for planners what the avatar's shots hit."""
    shots = model.category_types[codes.SHOT_CATEGORY]
    for index in range(world.actor_count):
        actor = world.actors[index]
        if actor.fate == STAY:
            continue
        aimed_at = actor.bumped & model.category_types[AVATAR_CATEGORY]
        if index and (actor.touching & shots or aimed_at) and not bit(actor.type) & shots:
            world.shot |= bit(actor.type)
            world.shot_cell = max(0, board.centre_cell(model, world.sprites[actor.slot]))
        apply_fate(model, world, actor, actor.fate)
