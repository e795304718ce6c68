"""One tick of an object model, in stages. Each stage reads what the earlier ones predicted.

Moves and pushes, carrying, contacts, turns, births, fates, resources, score, outcome. The
package `fml.models.objects` describes them.
"""

import math

from fml.models.objects.compiled import actors, lifecycle, moves
from fml.models.objects.compiled.board import bit, end_tick, list_if_active
from fml.models.objects.compiled.candidates import draw_unknowns, pack, unpack
from fml.models.objects.compiled.codes import HEALTH, NOBODY, VANISH, Event
from fml.models.objects.compiled.curiosity import reward_novelty
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml.models.objects.compiled.predict import add_reward, predict
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, Header
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def _if_legal(header: Header, action: int) -> int:
    """Return the action, or NIL if it is not legal."""
    for index in range(header.action_count):
        if header.actions[index] == action:
            return action
    return 0


@kernel
def _change_resources(model: Model, world: World) -> None:
    """Predict the change of each resource, and kill the avatar if its health runs out."""
    actor, health = world.actors[0], world.resources[HEALTH]
    for resource in range(model.resource_count if actor.slot != NOBODY else 0):
        target = model.resource_targets[resource]
        if target:
            change = predict(model, world, actor, target, model.recorder.resource_changes[resource])
            amount = world.resources[resource] + change
            world.resources[resource] = amount if resource == HEALTH else max(amount, 0)
            if change:
                event = Event.RESOURCE_ROSE.value if change > 0 else Event.RESOURCE_FELL.value
                add_reward(model, world, event, 0, bit(resource))
    drained = model.lethal_health and world.resources[HEALTH] <= 0 < health
    if drained and world.avatar == actor.slot:
        actor.type = world.sprites[actor.slot].type
        lifecycle.apply_fate(model, world, actor, VANISH)


@kernel
def _reward_contacts(model: Model, world: World) -> None:
    avatar = world.actors[0]
    add_reward(model, world, Event.TICK.value, 0, 1)
    add_reward(model, world, Event.AVATAR_TOUCHING.value, 0, avatar.touching)
    add_reward(model, world, Event.AVATAR_BUMPED.value, 0, avatar.bumped)
    for index in range(1, world.actor_count):
        actor = world.actors[index]
        if actor.pushed:
            add_reward(model, world, Event.PUSHED_TOUCHING.value, actor.type, actor.touching)


@kernel
def _check_evidence(model: Model, world: World) -> None:
    """Set the evidence to 0 after a contact that training never saw.

    A win also gets 0 if any step since the last observation had.
    """
    header = world.header
    for index in range(world.actor_count):
        actor = world.actors[index]
        if (index == 0 or actor.pushed) and actor.touching & ~model.types[actor.type].contacts:
            header.evidence, world.weakest_leaf = 0.0, -1
    world.unsupported |= header.evidence == 0
    if world.unsupported and header.outcome == WIN:
        header.evidence = 0.0


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    """Advance a state by one tick, in place."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    header = world.header
    if header.done:
        return
    if world.candidate_count:
        unpack(state, world)
        if not world.likeliest:
            draw_unknowns(world)
    world.action = header.last_action = _if_legal(header, action)
    world.present_before = world.present
    world.gone = world.born = world.reached = world.struck = world.shot = 0
    header.evidence = math.inf

    actors.wake_active(model, world)
    if model.unstaged:
        lifecycle.predict_fates(model, world)
    else:
        moves.move_avatar(model, world)
    moves.move_others(model, world)
    moves.carry_avatar(model, world)
    actors.find_blocked_movers(model, world)
    actors.find_avatar_bumps(model, world)
    actors.find_contacts(model, world, 0)
    moves.turn_all(model, world)
    first_newborn = world.actor_count
    lifecycle.predict_births(model, world)
    actors.find_contacts(model, world, first_newborn)
    if not model.unstaged:
        lifecycle.predict_fates(model, world)
    lifecycle.apply_fates(model, world)
    _change_resources(model, world)
    _reward_contacts(model, world)
    avatar = world.actors[0]
    header.outcome = predict(model, world, avatar, model.ending_target, model.recorder.outcome)

    world.avatar_contacts = avatar.touching | avatar.bumped
    _check_evidence(model, world)
    header.done = header.outcome != NO_OUTCOME
    if model.curiosity.enabled and not world.conditioning:
        reward_novelty(model, world)
    world.first_active = NOBODY
    for index in range(world.actor_count - 1, -1, -1):
        list_if_active(model, world, world.actors[index].slot)
    end_tick(model, world)
    if world.candidate_count:
        pack(state, world)
