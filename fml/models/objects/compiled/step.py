"""One tick of an object model, in stages. Each stage reads what the earlier ones predicted.

The package `fml.models.objects` describes them. This module decides whom each stage asks, and in
which order; `moves` and `lifecycle` carry out the effects.
"""

import math

from fml.models.objects.compiled import actors, failures, lifecycle, moves
from fml.models.objects.compiled.board import (
    bit,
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
from fml.models.objects.compiled.layout import MODEL, WORLD, Actor, Model, World
from fml.models.objects.compiled.likelihood import amount_after, outcome_of
from fml.models.objects.compiled.observed import has_heir, match_sprites, survives
from fml.models.objects.compiled.places import displacement, find_obstacle
from fml.models.objects.compiled.predict import predict
from fml.models.objects.compiled.trees import find_leaf
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN, Header
from fml_engine.contract.compiled.jit import Bytes, entry, kernel

_GENERATIONS = 3  # rounds of births in a tick: a newborn can touch a sleeper that then bears
_STILL, _MOVING, _AVATAR = range(3)  # the order of fates


@kernel
def _if_legal(header: Header, action: int) -> int:
    """Return the action, or NIL if it is not legal."""
    for index in range(header.action_count):
        if header.actions[index] == action:
            return action
    return 0


@kernel
def _target(model: Model, actor: Actor, stage: int) -> int:
    """Return an actor's target in a stage, or 0."""
    return 0 if actor.slot == NOBODY else model.types[actor.type].targets[stage]


@kernel
def _move(model: Model, world: World, first: int, end: int) -> None:
    """Let some actors attempt their moves, and wrap. All choose first, so order is irrelevant."""
    for index in range(first, end):
        actor = world.actors[index]
        target = _target(model, actor, Stage.MOVE.value)
        if target and (model.types[actor.type].moves_at_birth or not actor.newborn):
            moves.choose_move(model, world, actor, predict(model, world, actor, target))
    for index in range(first, end):
        actor = world.actors[index]
        move_by(model, world, actor.slot, actor.dx, actor.dy)
        target, sprite = _target(model, actor, Stage.EDGE.value), world.board.sprites[actor.slot]
        if target and is_off_board(model, sprite):
            dx, dy = displacement(model, world, actor, predict(model, world, actor, target))
            place(model, world.board, actor.slot, sprite.x + dx, sprite.y + dy)


@kernel
def _is_stopped_first(model: Model, world: World, actor: Actor) -> bool:
    """Tell whether the unmoving things alone would stop a mover, which then pushes nothing."""
    target, touching, met = _target(model, actor, Stage.COLLISION.value), actor.touching, actor.met
    if not target:
        return False
    actor.touching, actor.met = touching & model.unmoving, met & model.unmoving
    info = model.targets[target]
    leaf = find_leaf(model, world, actor, info)
    actor.touching, actor.met = touching, met
    effect = model.effects[info.first_effect + model.leaf_entries[leaf.low].label]
    return leaf.low == leaf.high and effect.change == Change.STOP.value


@kernel
def _carry(model: Model, world: World) -> None:
    """Let each mover push or carry what it has come onto, and that in turn what it comes onto."""
    board, movers, turn = world.board, world.actor_count, 0
    while turn < movers + world.carried_count:
        carrier = world.actors[min(turn, movers - 1)]
        if turn >= movers:
            carrier = actors.actor_of(world, world.carried[turn - movers])
        is_due, turn = turn >= movers or not carrier.carried, turn + 1
        if not (is_due and (carrier.dx or carrier.dy) and model.carriers & bit(carrier.type)):
            continue
        pusher = carrier.hitter
        actors.meet(model, world, carrier, True, False)
        count = board.overlap_count
        for index in range(count):  # further queries would write over the list
            world.loads[index] = board.overlapping[index]
        if count and _is_stopped_first(model, world, carrier):
            continue
        for index in range(count):
            slot = world.loads[index]
            target = model.types[board.sprites[slot].type].targets[Stage.CARRY.value]
            if target:
                actor = actors.wake(model, world, slot)
                actor.hitter = carrier.slot
                is_free = not actor.carried and not (carrier.carried and slot == pusher)
                if is_free and predict(model, world, actor, target).change:
                    moves.carry(model, world, actor)


@kernel
def _collide(model: Model, world: World, actor: Actor) -> None:
    """Predict what an actor's contacts make of its place, and note where that leaves it."""
    target, effect = _target(model, actor, Stage.COLLISION.value), model.effects[0]
    if target and (actor.dx or actor.dy or actor.touching & ~model.types[actor.type].ground):
        effect = predict(model, world, actor, target)
    actor.has_collided = True
    if (effect.change or world.conditioning) and moves.collide(model, world, actor, effect):
        actors.meet(model, world, actor, True, True)


@kernel
def _settle(model: Model, world: World, first: int) -> None:
    """Settle the places and contacts of the actors from index `first` on.

    What was carried goes first, the last first, so that a stopped box can stop its pusher. Then
    comes what has run into an unmoving thing, then what touches anything, and then the
    rest: so each finds the earlier ones where they have stopped. A
    sleeper that is woken here wakes no others, unless it is displaced.
    """
    first_woken, turn = world.actor_count, first - (0 if first else world.carried_count)
    for sweep in range(3):
        while turn < world.actor_count:
            actor = world.actors[max(turn, 0)]
            if turn < 0:
                actor = actors.actor_of(world, world.carried[-1 - turn])
            if actor.slot != NOBODY and not actor.has_collided:
                if sweep == 0 or (actor.unsettled and world.stopped):
                    actors.meet(model, world, actor, turn < first_woken, False)
                things = actor.touching & ~model.types[actor.type].ground
                if sweep == 2 or turn < 0 or things & (-1 if sweep else model.unmoving):
                    _collide(model, world, actor)
            turn += 1
        turn = first
    for index in range(first, world.actor_count):
        actor = world.actors[index]
        if actor.unsettled and actor.slot != NOBODY:
            actors.meet(model, world, actor, False, True)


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
    for index in range(first, end + int(first == 0)):
        actor = world.actors[index if index < end else 0]
        info = model.types[actor.type] if index < end else model.world_births
        may_bear = index == end or (actor.slot != NOBODY and not actor.newborn)
        for rule in range(info.first_birth, info.first_birth + info.birth_count * may_bear):
            if predict(model, world, actor, model.births[rule].target).change:
                lifecycle.bear(model, world, actor, model.births[rule])


@kernel
def _choose_fates(model: Model, world: World, group: int) -> None:
    """Predict the fates of a group of actors. A newborn has one only if it meets something."""
    for index in range(0 if group == _AVATAR else 1, 1 if group == _AVATAR else world.actor_count):
        actor = world.actors[index]
        info, target = model.types[actor.type], _target(model, actor, Stage.FATE.value)
        if not target or (group != _AVATAR and info.still != (group == _STILL)):
            continue
        spared = world.distrusted and actor.met & model.sets[AVATARS]
        if not spared and (not actor.newborn or actor.met & ~info.ground):
            actor.fate = lifecycle.fate_of(predict(model, world, actor, target))
            world.fated |= actor.fate != 0


@kernel
def _apply_fates(model: Model, world: World, group: int) -> None:
    for index in range(0 if group == _AVATAR else 1, 1 if group == _AVATAR else world.actor_count):
        actor = world.actors[index]
        in_group = group == _AVATAR or model.types[actor.type].still == (group == _STILL)
        if actor.fate and in_group and lifecycle.apply_fate(model, world, actor):
            new_type = model.types[world.board.sprites[actor.slot].type]
            _turn(model, world, actor, new_type.targets[Stage.HEADING.value], True)


@kernel
def _has_event(model: Model, actor: Actor) -> bool:
    """Tell whether something that could give points has happened to an actor."""
    return actor.fate != 0 or actor.newborn or actor.met & ~model.types[actor.type].ground != 0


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
    world.draw = 0.0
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
        list_if_active(model, world, world.actors[index].slot)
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
    for group in range(3 if model.unstaged else 0):
        _choose_fates(model, world, group)

    first_other = 0 if model.unstaged else 1  # the others see where the avatar is going
    _move(model, world, 0, first_other)
    _move(model, world, first_other, world.actor_count)
    if model.carriers:
        _carry(model, world)
    _settle(model, world, 0)
    for index in range(world.actor_count):
        actor = world.actors[index]
        target = _target(model, actor, Stage.TURN.value)
        if actor.slot != NOBODY and model.types[actor.type].inertial:
            _accelerate(model, world, actor, target)
        elif target:
            _turn(model, world, actor, target, False)

    first = 0
    for _ in range(_GENERATIONS):
        end = world.actor_count
        _births(model, world, first, end)
        if world.actor_count == end:
            break
        for index in range(end, world.actor_count):
            actor = world.actors[index]
            _turn(model, world, actor, _target(model, actor, Stage.HEADING.value), True)
        _move(model, world, end, world.actor_count)
        _settle(model, world, end)
        first = end

    actors.count_contacts(model, world)
    health = world.old_resources[HEALTH]
    for group in range(3):
        for resource in range(model.resource_count if group == _AVATAR else 0):
            target = model.resource_targets[resource]
            if target and avatar.slot != NOBODY:
                amount = amount_after(world, resource, predict(model, world, avatar, target))
                if world.distrusted and model.steady_resources >> resource & 1:
                    amount = min(amount, world.resources[resource])
                world.resources[resource] = amount
        if not model.unstaged:
            _choose_fates(model, world, group)
        if group == _AVATAR and model.lethal_health and world.resources[HEALTH] <= 0 < health:
            avatar.fate = EDGE if avatar.slot != NOBODY else 0
        if world.fated or group == _AVATAR:
            _apply_fates(model, world, group)

    gain, asks_all = (
        0.0,
        model.recorder.enabled and not world.observed.gain and header.tick % 8 == 0,
    )
    for index in range(world.actor_count):
        actor = world.actors[index]
        target = _target(model, actor, Stage.SCORE.value)
        if target and (index == 0 or asks_all or _has_event(model, actor)):
            gain += predict(model, world, actor, target).x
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
