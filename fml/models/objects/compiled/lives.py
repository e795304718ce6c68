"""The middle stages of a step: births, then fates."""

from fml.models.objects.compiled.ask import ask, pay
from fml.models.objects.compiled.board import (
    add_sprite,
    begin_life,
    bit,
    centre_cell,
    end_life,
    remove_sprite,
)
from fml.models.objects.compiled.codes import (
    AVATAR_CATEGORY,
    BECOME,
    NOBODY,
    SHOT_CATEGORY,
    STAY,
    VANISH,
    Event,
)
from fml.models.objects.compiled.effects import birthplace
from fml.models.objects.compiled.layout import (
    BIRTHS_ANSWER,
    FATE_ANSWER,
    Birth,
    Kind,
    Model,
    Part,
    World,
)
from fml.models.objects.compiled.parts import wake
from fml_engine.contract.compiled.jit import kernel


@kernel
def _bear(model: Model, world: World, part: Part, birth: Birth) -> None:
    parent, child = world.sprites[part.slot], model.kinds[birth.child]
    if child.category == AVATAR_CATEGORY and world.avatar != NOBODY:
        return
    x, y = birthplace(model, world, part, birth)
    slot = add_sprite(model, world, birth.child, x, y)
    if slot != NOBODY:
        sprite = world.sprites[slot]
        sprite.ox = parent.ox if birth.inherits_heading else child.ox
        sprite.oy = parent.oy if birth.inherits_heading else child.oy
        wake(model, world, slot)
        world.born |= bit(birth.child)
        pay(model, world, Event.BORN.value, birth.child, 1)


@kernel
def _offer_births(model: Model, world: World, part: Part, kind: Kind, truths: int) -> None:
    for index in range(kind.birth_count):
        birth = model.births[kind.first_birth + index]
        if ask(model, world, part, birth.question, truths >> index & 1):
            _bear(model, world, part, birth)


@kernel
def give_births(model: Model, world: World) -> None:
    answers = model.lesson.answers
    for index in range(world.part_count):
        part = world.parts[index]
        kind = model.kinds[part.type]
        if kind.birth_count and part.slot != NOBODY:
            _offer_births(model, world, part, kind, answers[part.slot][BIRTHS_ANSWER])
    _offer_births(model, world, world.parts[0], model.world_births, answers[NOBODY][BIRTHS_ANSWER])


@kernel
def meet_fate(model: Model, world: World, part: Part, fate: int) -> None:
    """Remove a sprite or change its type. Becoming its own type only renews its history."""
    new_type, was_avatar = fate - BECOME, part.slot == world.avatar
    twin = fate >= BECOME and not was_avatar and world.avatar != NOBODY
    if twin and model.kinds[new_type].category == AVATAR_CATEGORY:
        return
    if new_type != part.type:
        world.gone |= bit(part.type)
        pay(model, world, Event.GONE_TOUCHING.value, part.type, part.touching)
    if fate == VANISH:
        pay(model, world, Event.VANISHED.value, part.type, 1)
        if was_avatar:
            pay(model, world, Event.AVATAR_GONE_TOUCHING.value, 0, part.touching)
        remove_sprite(model, world, part.slot)
        return
    end_life(world, part.slot)
    begin_life(model, world, part.slot, new_type)
    kind, sprite = model.kinds[new_type], world.sprites[part.slot]
    if part.slot == world.avatar and kind.action_count:
        world.header.action_count = kind.action_count
        for index in range(kind.action_count):
            world.header.actions[index] = kind.actions[index]
    if kind.recoils:
        sprite.ox, sprite.oy = part.blow_x, part.blow_y
    elif not kind.inherits_heading:
        sprite.ox, sprite.oy = kind.ox, kind.oy
    if new_type != part.type:
        world.born |= bit(new_type)
        pay(model, world, Event.BECAME.value, part.type, bit(new_type))


@kernel
def choose_fates(model: Model, world: World) -> None:
    """The newborn are spared: none is seen to die."""
    for index in range(world.part_count):
        part = world.parts[index]
        question = model.kinds[part.type].fate_question
        newborn = world.sprites[part.slot].born_at > world.header.tick
        if question and part.slot != NOBODY and not newborn:
            truth = model.lesson.answers[part.slot][FATE_ANSWER]
            part.fate = ask(model, world, part, question, truth)


@kernel
def meet_fates(model: Model, world: World) -> None:
    shots = model.category_types[SHOT_CATEGORY]
    for index in range(world.part_count):
        part = world.parts[index]
        if part.fate == STAY:
            continue
        aimed_at = part.bumped & model.category_types[AVATAR_CATEGORY]
        if index and (part.touching & shots or aimed_at) and not bit(part.type) & shots:
            world.shot |= bit(part.type)
            world.shot_cell = max(0, centre_cell(model, world.sprites[part.slot]))
        meet_fate(model, world, part, part.fate)
