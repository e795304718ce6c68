"""One tick of an object model, in stages. Each stage reads what the earlier ones predicted.

The package `fml.models.objects` describes them. This module decides whom each stage asks, and in
which order; `collisions` does so for its two, and `moves` and `lifecycle` carry out the effects.
"""

import math

from fml.models.objects.compiled import actors, collisions, failures, lifecycle, moves
from fml.models.objects.compiled.actors import target_of
from fml.models.objects.compiled.board import (
    cell_at,
    end_tick,
    is_off_board,
    list_if_active,
    move_by,
    place,
)
from fml.models.objects.compiled.candidates import draw_unknowns, pack, unpack
from fml.models.objects.compiled.codes import AVATARS, EDGE, HEALTH, NOBODY, Change, Stage
from fml.models.objects.compiled.curiosity import note_novelty, reward_novelty
from fml.models.objects.compiled.layout import (
    MODEL,
    WORLD,
    Actor,
    Model,
    TypeInfo,
    World,
    actor_at,
    sprite_in,
    type_info,
)
from fml.models.objects.compiled.likelihood import amount_after, outcome_of
from fml.models.objects.compiled.observed import has_heir, match_sprites, survives
from fml.models.objects.compiled.places import displacement, find_obstacle
from fml.models.objects.compiled.predict import predict
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN, Header
from fml_engine.contract.compiled.jit import Bytes, entry, kernel

_GENERATIONS = 3  # rounds of births in a tick: a newborn can touch a sleeper that then bears


@kernel
def _if_legal(header: Header, action: int) -> int:
    """Return the action, or NIL if it is not legal."""
    for index in range(header.action_count):
        if header.actions[index] == action:
            return action
    return 0


@kernel
def _move(model: Model, world: World, first: int, end: int) -> None:
    """Let some actors attempt their moves, and wrap. All choose first, so order is irrelevant."""
    moving, wrapping = model.asked[Stage.MOVE.value], model.asked[Stage.EDGE.value]
    end = min(end, actors.end_of(world, moving | wrapping))
    for index in range(first, end):
        actor = actor_at(world, index)
        if actor.mask & moving and (not actor.newborn or model.types[actor.type].moves_at_birth):
            target = target_of(model, actor, Stage.MOVE.value)
            moves.choose_move(model, world, actor, predict(model, world, actor, target))
    for index in range(first, end):
        actor = actor_at(world, index)
        move_by(model, world, actor.slot, actor.dx, actor.dy)
        sprite = sprite_in(world.board, actor.slot)
        if actor.mask & wrapping and is_off_board(model, sprite):
            target = target_of(model, actor, Stage.EDGE.value)
            dx, dy = displacement(model, world, actor, predict(model, world, actor, target))
            place(model, world.board, actor.slot, sprite.x + dx, sprite.y + dy)


@kernel
def _turn(model: Model, world: World, actor: Actor, target: int, is_new: bool) -> None:
    """Predict a heading: the next one of a sprite, or the first of one that `is_new`."""
    effect = predict(model, world, actor, target) if target else model.effects[0]
    seen = world.conditioning and (
        has_heir(world, actor) if is_new else survives(world, actor.slot)
    )
    moves.turn(world, actor, effect, seen)


@kernel
def _accelerate(model: Model, world: World, actor: Actor, target: int) -> None:
    """Predict the force on an inertial actor, and then any impact."""
    impact_target, force = actors.impact_target(model, actor), world.force
    if impact_target:
        find_obstacle(model, world, actor)
    effect = predict(model, world, actor, target) if target else model.effects[0]
    force.change, force.x, force.y = effect.change, effect.x, effect.y
    force.kx, force.ky = effect.kx, effect.ky
    impact = predict(model, world, actor, impact_target) if impact_target else model.effects[0]
    moves.accelerate(
        model, world, actor, impact, world.conditioning and survives(world, actor.slot)
    )


@kernel
def _births(model: Model, world: World, first: int, end: int) -> None:
    """Ask the birth rules of some actors and, in the first round, those without a parent."""
    bearing = model.asked[Stage.BIRTH.value]
    for index in range(first, min(end, actors.end_of(world, bearing))):
        actor = actor_at(world, index)
        if actor.mask & bearing and not actor.newborn:
            _ask_births(model, world, actor, type_info(model, actor.type))
    if first == 0:
        _ask_births(model, world, world.actors[0], model.world_births)


@kernel
def _ask_births(model: Model, world: World, actor: Actor, info: TypeInfo) -> None:
    for rule in range(info.first_birth, info.first_birth + info.birth_count):
        if predict(model, world, actor, model.births[rule].target).change:
            lifecycle.bear(model, world, actor, model.births[rule])


@kernel
def _choose_fates(model: Model, world: World, types: int, first: int, end: int) -> None:
    """Predict the fates of some actors. A newborn has one only if it meets something."""
    types &= model.asked[Stage.FATE.value]
    for index in range(first, min(end, actors.end_of(world, types))):
        actor = actor_at(world, index)
        if not actor.mask & types or (world.distrusted and actor.met & model.sets[AVATARS]):
            continue
        info = type_info(model, actor.type)
        if not actor.newborn or actor.met & ~info.ground:
            effect = predict(model, world, actor, info.targets[Stage.FATE.value])
            actor.fate = lifecycle.fate_of(effect)
            world.fated |= actor.fate != 0


@kernel
def _apply_fates(model: Model, world: World, types: int, first: int, end: int) -> None:
    for index in range(first, end):
        actor = actor_at(world, index)
        if actor.fate and actor.mask & types and lifecycle.apply_fate(model, world, actor):
            new_type = model.types[world.board.sprites[actor.slot].type]
            _turn(model, world, actor, new_type.targets[Stage.HEADING.value], True)


@kernel
def _settle_fates(model: Model, world: World, types: int) -> None:
    """Decide and apply the fates of the actors of some types, the avatar left out."""
    if types & world.acting & model.asked[Stage.FATE.value]:
        if not model.unstaged:
            _choose_fates(model, world, types, 1, world.actor_count)
        if world.fated:
            _apply_fates(model, world, types, 1, world.actor_count)


@kernel
def _settle_avatar(model: Model, world: World) -> None:
    """Decide and apply the avatar's resources, and then its fate."""
    avatar = world.actors[0]
    for resource in range(model.resource_count):
        target = model.resource_targets[resource]
        if target:
            amount = amount_after(world, resource, predict(model, world, avatar, target))
            if world.distrusted and model.steady_resources >> resource & 1:
                amount = min(amount, world.resources[resource])
            world.resources[resource] = amount
    if not model.unstaged:
        _choose_fates(model, world, avatar.mask, 0, 1)
    if model.lethal_health and world.resources[HEALTH] <= 0 < world.old_resources[HEALTH]:
        avatar.fate = EDGE
    if avatar.fate:
        _apply_fates(model, world, avatar.mask, 0, 1)


@kernel
def _has_event(model: Model, actor: Actor) -> bool:
    """Tell whether something that could give points has happened to an actor."""
    return actor.fate != 0 or actor.newborn or actor.met & ~type_info(model, actor.type).ground != 0


@kernel
def _check_evidence(model: Model, world: World) -> None:
    """Set the evidence to 0 after a contact of the avatar, or of a load, that training never saw.

    A win also gets 0 if the avatar has had such a contact since the last observation.
    """
    header = world.header
    for turn in range(1 + world.carried_count):
        actor = world.actors[0] if turn == 0 else actors.actor_of(world, world.carried[turn - 1])
        if actor.met & ~model.types[actor.type].contacts:
            header.evidence, world.weakest_leaf = 0.0, -1
            world.unsupported |= turn == 0
    if world.unsupported and header.outcome == WIN:
        header.evidence = 0.0


@kernel
def _begin(state: Bytes, model: Model, world: World, action: int) -> None:
    if world.candidate_count:
        unpack(state, world)
        if not (world.likeliest or world.conditioning):
            draw_unknowns(world)
    world.action = world.header.last_action = _if_legal(world.header, action)
    world.action = world.action or model.first_action
    is_drawn = model.stickiness > 0 and not (world.likeliest or world.conditioning)
    if is_drawn and next_float(world.header.generator) < model.stickiness:
        world.action = world.played
    world.played = world.action
    world.present_before, world.header.evidence = world.present, math.inf
    world.gone = world.born = world.stopped = world.shot = world.carried_count = 0
    world.draw, world.listed_set = 0.0, -1
    world.distrusted = world.surprised = world.fated = False
    world.contradicted = world.unexplained = False
    for resource in range(model.resource_count):
        world.old_resources[resource] = world.resources[resource]
    if world.conditioning:
        world.log_likelihood = 0.0
        match_sprites(model, world)
    if world.conditioning or world.planning:
        world.situation = failures.situation_of(model, world)
    if world.planning and not world.conditioning:
        failures.distrust(model, world)
    actors.wake_active(model, world)
    if model.recorder.enabled and not world.trial:
        actors.wake_bystander(model, world)


@kernel
def _finish(state: Bytes, model: Model, world: World) -> None:
    header = world.header
    avatar, half = world.actors[0], model.block // 2
    x, y = avatar.old_x + avatar.dx + half, avatar.old_y + avatar.dy + half
    world.avatar_contacts, world.contact_cell = avatar.met, max(0, cell_at(model, x, y))
    _check_evidence(model, world)
    header.done = header.outcome != NO_OUTCOME
    if world.conditioning and not world.trial:
        failures.note_result(model, world)
        world.contradicted |= header.outcome != world.observed.ending
        note_novelty(model, world)
    elif model.curiosity.seeking and not (world.conditioning or world.likeliest):
        reward_novelty(model, world)
    world.first_active = NOBODY
    for index in range(world.actor_count - 1, -1, -1):
        list_if_active(model, world, actor_at(world, index).slot)
    end_tick(model, world)
    if world.candidate_count and not world.conditioning:  # or its scratch space is still needed
        pack(state, world)


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    """Advance a state by one tick, in place."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    header, avatar = world.header, world.actors[0]
    if header.done:
        return
    _begin(state, model, world, action)
    if model.unstaged:
        _choose_fates(model, world, model.still, 1, world.actor_count)
        _choose_fates(model, world, ~model.still, 1, world.actor_count)
        _choose_fates(model, world, avatar.mask, 0, 1)

    first_other = 0 if model.unstaged else 1  # the others see where the avatar is going
    _move(model, world, 0, first_other)
    _move(model, world, first_other, world.actor_count)
    if model.carriers:
        collisions.carry_all(model, world)
    collisions.settle(model, world, 0)
    for index in range(actors.end_of(world, model.asked[Stage.TURN.value])):
        actor = world.actors[index]
        if not actor.mask & model.asked[Stage.TURN.value]:
            continue
        target = target_of(model, actor, Stage.TURN.value)
        if type_info(model, actor.type).inertial:
            _accelerate(model, world, actor, target)
        else:
            _turn(model, world, actor, target, False)

    first = 0
    for _ in range(_GENERATIONS):
        end = world.actor_count
        _births(model, world, first, end)
        if world.actor_count == end:
            break
        for index in range(end, world.actor_count):
            actor = world.actors[index]
            _turn(model, world, actor, target_of(model, actor, Stage.HEADING.value), True)
        _move(model, world, end, world.actor_count)
        collisions.settle(model, world, end)
        first = end

    actors.count_contacts(model, world)
    _settle_fates(model, world, model.still)
    _settle_fates(model, world, ~model.still)
    if avatar.slot != NOBODY:
        _settle_avatar(model, world)

    gain, asks_all = (
        0.0,
        model.recorder.enabled and not world.observed.gain and header.tick % 8 == 0,
    )
    scoring = model.asked[Stage.SCORE.value]
    for index in range(actors.end_of(world, scoring)):
        actor = world.actors[index]
        if actor.mask & scoring and (index == 0 or asks_all or _has_event(model, actor)):
            gain += predict(model, world, actor, target_of(model, actor, Stage.SCORE.value)).x
    header.score += min(gain, 0.0) if world.distrusted else gain
    world.surprised |= world.conditioning and gain > max(world.observed.gain, 0.0)
    world.contradicted |= world.conditioning and abs(gain - world.observed.gain) > 1e-6

    ending = model.effects[0]
    if model.ending_target:
        ending = predict(model, world, avatar, model.ending_target)
    header.outcome = outcome_of(ending)
    if world.distrusted and ending.change == Change.WIN.value:
        header.outcome = NO_OUTCOME
    if model.needs_avatar and avatar.fate == EDGE:
        header.outcome = LOSS
    _finish(state, model, world)
