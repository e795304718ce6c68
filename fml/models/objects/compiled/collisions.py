"""The stages of a step between the moves and the turns: being carried, and collisions."""

from fml.models.objects.compiled import actors, moves
from fml.models.objects.compiled.actors import target_of
from fml.models.objects.compiled.codes import Change, Stage
from fml.models.objects.compiled.layout import Actor, Model, World, actor_at, type_info
from fml.models.objects.compiled.predict import predict
from fml.models.objects.compiled.trees import find_leaf
from fml_engine.contract.compiled.jit import kernel


@kernel
def _is_stopped_first(model: Model, world: World, actor: Actor) -> bool:
    """Tell whether the unmoving things alone would stop a mover, which then pushes nothing."""
    target, touching, met = (
        target_of(model, actor, Stage.COLLISION.value),
        actor.touching,
        actor.met,
    )
    if not target:
        return False
    actor.touching, actor.met = touching & model.unmoving, met & model.unmoving
    info = model.targets[target]
    leaf = find_leaf(model, world, actor, info)
    actor.touching, actor.met = touching, met
    effect = model.effects[info.first_effect + model.leaf_entries[leaf.low].label]
    return leaf.low == leaf.high and effect.change == Change.STOP.value


@kernel
def carry_all(model: Model, world: World) -> None:
    """Let each mover push or carry what it has come onto, and that in turn what it comes onto."""
    board, movers, turn = world.board, actors.end_of(world, model.carriers), 0
    while turn < movers + world.carried_count:
        carrier = actor_at(world, min(turn, movers - 1))
        if turn >= movers:
            carrier = actors.actor_of(world, world.carried[turn - movers])
        is_due, turn = turn >= movers or not carrier.carried, turn + 1
        if not (model.carriers & carrier.mask and is_due and (carrier.dx or carrier.dy)):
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
def _things(model: Model, actor: Actor) -> int:
    """Return the types that an actor touches, but for its ground."""
    return actor.touching & ~type_info(model, actor.type).ground


@kernel
def _collide(model: Model, world: World, actor: Actor) -> None:
    """Predict what an actor's contacts make of its place, and note where that leaves it."""
    target, effect = target_of(model, actor, Stage.COLLISION.value), model.effects[0]
    if target and (actor.dx or actor.dy or _things(model, actor)):
        effect = predict(model, world, actor, target)
    actor.has_collided = True
    if (effect.change or world.conditioning) and moves.collide(model, world, actor, effect):
        world.rearranged |= actor.unsettled
        actors.meet(model, world, actor, True, True)
        world.rearranged |= actor.unsettled


@kernel
def _must_meet_again(world: World, actor: Actor) -> bool:
    """Tell whether that could change anything. A mover becomes the hitter of what it meets."""
    return actor.unsettled and (world.rearranged or actor.dx != 0 or actor.dy != 0)


@kernel
def settle(model: Model, world: World, first: int) -> None:
    """Settle the places and contacts of the actors from index `first` on.

    What was carried goes first, the last first, so that a stopped box can stop its pusher. Then
    comes what has run into an unmoving thing, then what touches anything, and then the
    rest: so each finds the earlier ones where they have stopped. A
    sleeper that is woken here wakes no others, unless it is displaced.
    """
    first_woken, turn = world.actor_count, first - (0 if first else world.carried_count)
    count, world.rearranged = 0, first > 0
    while turn < world.actor_count:
        actor = actor_at(world, turn) if turn >= 0 else actors.actor_of(world, world.carried[~turn])
        if actor.mask and not actor.has_collided:
            actors.meet(model, world, actor, turn < first_woken, False)
            collides = actor.mask & model.asked[Stage.COLLISION.value] != 0 or world.conditioning
            if collides or actor.unsettled or turn < 0:
                if turn < 0 or _things(model, actor) & model.unmoving:
                    _collide(model, world, actor)
                else:
                    world.waiting[count] = turn
                    count += 1
        turn += 1
    for sweep in range(1, 3):
        position = 0
        while position < count + world.actor_count - turn:  # which takes in the newly woken
            index = world.waiting[position] + 0 if position < count else turn + position - count
            actor, position = actor_at(world, index), position + 1
            if not actor.has_collided:
                if world.stopped and _must_meet_again(world, actor):
                    actors.meet(model, world, actor, index < first_woken, False)
                if sweep == 2 or _things(model, actor):
                    _collide(model, world, actor)
    if world.rearranged or world.stopped or world.carried_count:
        for index in range(first, world.actor_count):
            actor = actor_at(world, index)
            if actor.mask and _must_meet_again(world, actor):
                actors.meet(model, world, actor, False, True)
