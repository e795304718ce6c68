"""The actors, which are the sprites that take part in a tick, and their contacts.

The avatar and the sprites of active types always act. Any other sprite sleeps, and costs nothing,
until an actor touches it or bumps into it.
"""

from fml.models.objects.compiled.board import bit, overlap
from fml.models.objects.compiled.codes import NOBODY, SHOT_CATEGORY, Frame
from fml.models.objects.compiled.layout import Actor, Model, World
from fml.models.objects.compiled.raw_features import look
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel

UP, LEFT, DOWN, RIGHT, USE = 1, 2, 3, 4, 5  # as actions


@kernel
def action_vector(action: int) -> tuple[int, int]:
    """Return an action's unit vector, with y downwards; (0, 0) for NIL and USE."""
    return int(action == RIGHT) - int(action == LEFT), int(action == DOWN) - int(action == UP)


@kernel
def is_actor(world: World, slot: int) -> bool:
    index = world.sprites[slot].actor
    return index < world.actor_count and world.actors[index].slot == slot


@kernel
def wake(model: Model, world: World, slot: int) -> Actor:
    """Return the actor of a sprite in this tick, making one if it has none yet."""
    sprite = world.sprites[slot]
    if is_actor(world, slot):
        return world.actors[sprite.actor]
    sprite.actor = world.actor_count
    world.actor_count += 1
    actor = world.actors[sprite.actor]
    actor.slot, actor.type, actor.old_x, actor.old_y = slot, sprite.type, sprite.x, sprite.y
    actor.move = actor.fate = actor.touching = actor.bumped = actor.blocked = 0
    actor.pushed = False
    frame = model.types[sprite.type].frame
    fx, fy = action_vector(world.action if frame == Frame.ACTION.value else 0)
    if fx == 0 and fy == 0:
        if frame == Frame.ABSOLUTE.value:
            fx = 1
        elif abs(sprite.oy) > abs(sprite.ox):
            fy = 1 if sprite.oy > 0 else -1
        else:
            fx = -1 if sprite.ox < 0 else 1
    actor.fx, actor.fy = actor.impact_x, actor.impact_y = fx, fy
    return actor


@kernel
def wake_active(model: Model, world: World) -> None:
    """Begin a tick's list of actors: the avatar, then the sprites of active types."""
    world.actor_count = 0
    wake(model, world, world.avatar)
    slot = world.first_active
    while slot != NOBODY:
        wake(model, world, slot)
        slot = world.sprites[slot].next_listed
    # Record a random bystander too, or "vanishes" would fit as well as "vanishes if touched".
    if model.recorder.teacher_forcing:
        slot = next_int(model.recorder.generator, world.slot_count)
        if world.sprites[slot].type >= 0 and model.types[world.sprites[slot].type].responsive:
            wake(model, world, slot)


@kernel
def find_contacts(model: Model, world: World, first: int) -> None:
    """Find what the actors from index `first` on touch, and wake whatever can respond to that.

    Those that are woken here wake no others.
    """
    first_woken = world.actor_count
    index = first
    while index < world.actor_count:
        actor = world.actors[index]
        sprite = world.sprites[actor.slot]
        if actor.slot != NOBODY:
            actor.touching = overlap(model, world, actor.slot, sprite.x, sprite.y)
            if index == 0 or actor.pushed:
                world.reached |= actor.touching
            if actor.pushed or model.types[actor.type].category == SHOT_CATEGORY:
                world.struck |= actor.touching | bit(actor.type)
            for place in range(world.overlap_count if index < first_woken else 0):
                other = world.overlapping[place]
                if model.types[world.sprites[other].type].responsive or other == world.avatar:
                    touched = wake(model, world, other)
                    touched.touching |= bit(actor.type)
                    if actor.move > 0 and touched.move <= 0:
                        touched.impact_x, touched.impact_y = actor.fx, actor.fy
        index += 1


@kernel
def find_avatar_bumps(model: Model, world: World) -> None:
    """Mark as bumped what the avatar failed to enter, or faces with USE.

    A shot that hits at once is never observed, so this is all that predicts its victim's fate.
    """
    actor = world.actors[0]
    sprite = world.sprites[actor.slot]
    using = world.action == USE and (sprite.ox != 0 or sprite.oy != 0)
    stayed = sprite.x == actor.old_x and sprite.y == actor.old_y
    if actor.slot == NOBODY or not (using or (stayed and UP <= world.action <= RIGHT)):
        return
    types = look(model, world, actor, 1, 0)
    actor.bumped = 0 if using else types
    _bump_overlapping(model, world, actor)


@kernel
def find_blocked_movers(model: Model, world: World) -> None:
    """Find what blocks each stopped mover, and mark that as bumped.

    A missile that is stopped never overlaps its obstacle, yet either of the two may change.
    """
    for index in range(1, world.actor_count):
        actor = world.actors[index]
        if actor.move <= 0 and model.types[actor.type].has_bump_effects:
            actor.blocked = look(model, world, actor, 1, 0)
            _bump_overlapping(model, world, actor)


@kernel
def _bump_overlapping(model: Model, world: World, actor: Actor) -> None:
    """Wake the responsive sprites of the latest `overlap`, and mark them as bumped by an actor."""
    for place in range(world.overlap_count):
        other = world.overlapping[place]
        if model.types[world.sprites[other].type].responsive and other != world.avatar:
            bumped = wake(model, world, other)
            bumped.bumped |= bit(actor.type)
            bumped.impact_x, bumped.impact_y = actor.fx, actor.fy
