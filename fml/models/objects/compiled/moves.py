"""What the effects of the first stages do: moves, being carried, collisions and turns."""

import math

from fml.models.objects.compiled.actors import actor_of, main_axis
from fml.models.objects.compiled.board import bit, move_by, overlap_at, place
from fml.models.objects.compiled.codes import AVATARS, EDGE, Change
from fml.models.objects.compiled.headings import after_impact, heading_after, velocity_after
from fml.models.objects.compiled.inference import NEGLIGIBLE
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Effect, Model, World
from fml.models.objects.compiled.likelihood import fit_velocity, of_attempt
from fml.models.objects.compiled.observed import has_heir, has_turned, heir_of
from fml.models.objects.compiled.places import displacement, list_options
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import kernel


@kernel
def _arrives(world: World, actor: Actor, dx: int, dy: int) -> bool:
    sprite, heir = world.board.sprites[actor.slot], heir_of(world, actor)
    return heir.x == sprite.x + dx and heir.y == sprite.y + dy


@kernel
def _explaining_option(model: Model, world: World, actor: Actor) -> int:
    """Draw one of `world.options` by how well it explains the observation.

    Of those that stop it, scenery goes first. Other solid things go last: they may be solid only
    because nothing survives them.
    """
    keep_apart()
    weights, most, total = world.option_weights, 0.0, 0.0
    for index in range(world.option_count):
        dx, dy = world.options[index][0], world.options[index][1]
        weights[index] = of_attempt(model, world, actor, dx, dy)
        if weights[index] and has_heir(world, actor) and not _arrives(world, actor, dx, dy):
            met = overlap_at(model, world.board, actor.slot, dx, dy) & model.types[actor.type].solid
            weights[index] *= 1.0 if met & (model.scenery_types | EDGE) else 0.01 if met else 0.2
        most = max(most, weights[index])
    for index in range(world.option_count):
        weights[index] *= weights[index] >= NEGLIGIBLE * most
        total += weights[index]
    left = world.draw * total
    for index in range(world.option_count):
        left -= weights[index]
        if left < 0:
            return index
    return 0


@kernel
def _likeliest_option(model: Model, world: World, actor: Actor) -> int:
    """Return a blocked option if there are several, as they end alike.

    Else return the first free one; but none that meets the avatar, if another does not.
    """
    keep_apart()
    blocked, last_blocked, best, least = 0, 0, 0, 3
    for index in range(world.option_count):
        dx, dy = world.options[index][0], world.options[index][1]
        met = overlap_at(model, world.board, actor.slot, dx, dy)
        rank = 1 if met & model.walls else 2 if met & model.sets[AVATARS] else 0
        if rank == 1:
            blocked, last_blocked = blocked + 1, index
        if rank < least:
            best, least = index, rank
    return last_blocked if blocked > 1 else best


@kernel
def _draw_exit(world: World, effect: Effect) -> None:
    if effect.change == Change.JUMP.value:
        world.draw = 0.0 if world.likeliest else next_float(world.header.generator)


@kernel
def choose_move(model: Model, world: World, actor: Actor, effect: Effect) -> None:
    """Set the move that an actor will attempt."""
    if effect.change == Change.NOTHING.value:
        return
    if not Change.RANDOM.value <= effect.change <= Change.PATH.value:
        _draw_exit(world, effect)
        actor.dx, actor.dy = displacement(model, world, actor, effect)
        return
    list_options(model, world, actor, effect)
    index = 0
    if world.option_count > 1:
        if world.conditioning:
            index = _explaining_option(model, world, actor)
        elif world.likeliest:
            index = _likeliest_option(model, world, actor)
        else:
            index = int(next_float(world.header.generator) * world.option_count)
    actor.dx, actor.dy = world.options[index][0], world.options[index][1]


@kernel
def carry(model: Model, world: World, actor: Actor) -> None:
    """Move an actor along with its hitter."""
    carrier = actor_of(world, actor.hitter)
    move_by(model, world, actor.slot, carrier.dx, carrier.dy)
    actor.dx, actor.dy, actor.carried = actor.dx + carrier.dx, actor.dy + carrier.dy, True
    if model.pushable & bit(actor.type):
        actor.fx, actor.fy = main_axis(float(carrier.dx), float(carrier.dy))
    world.carried[world.carried_count] = actor.slot
    world.carried_count += 1


@kernel
def collide(model: Model, world: World, actor: Actor, effect: Effect) -> bool:
    """Put an actor where a collision leaves it, or where it was observed. Tell whether it moved."""
    sprite, dx, dy = world.board.sprites[actor.slot], 0, 0
    if world.conditioning and has_heir(world, actor):
        dx, dy = heir_of(world, actor).x - sprite.x, heir_of(world, actor).y - sprite.y
        world.unexplained |= (dx != 0 or dy != 0) and effect.change == Change.NOTHING.value
    elif effect.change != Change.NOTHING.value:
        _draw_exit(world, effect)
        dx, dy = displacement(model, world, actor, effect)
    if (dx or dy) and Change.STOP.value <= effect.change <= Change.APPROACH.value:
        actor.stopped_by = actor.touching
        world.stopped |= bit(actor.type)
    if dx or dy:
        place(model, world.board, actor.slot, sprite.x + dx, sprite.y + dy)
    return dx != 0 or dy != 0


@kernel
def turn(world: World, actor: Actor, effect: Effect, is_observed: bool) -> None:
    """Give an actor its new heading: the observed one, if there is any."""
    sprite = world.board.sprites[actor.slot]
    if is_observed:
        heir = heir_of(world, actor)
        world.unexplained |= effect.change == Change.NOTHING.value and has_turned(sprite, heir)
        sprite.ox, sprite.oy = heir.ox, heir.oy
    elif effect.change != Change.NOTHING.value:
        sprite.ox, sprite.oy = heading_after(world, actor, effect)


@kernel
def accelerate(model: Model, world: World, actor: Actor, impact: Effect, is_observed: bool) -> None:
    """Apply `world.force` and then an impact to a velocity. What was observed goes first."""
    sprite = world.board.sprites[actor.slot]
    x, y = velocity_after(sprite, world.force)
    x, y = after_impact(world, actor, impact, x, y)
    length = math.sqrt(x * x + y * y)
    speed = min(length, model.types[actor.type].top_speed)
    if is_observed:
        fit, fitted = fit_velocity(model, world, actor, world.force, impact)
        sprite.ox, sprite.oy = heir_of(world, actor).ox, heir_of(world, actor).oy
        sprite.speed = fitted if fit else speed
    elif world.force.change or impact.change:
        sprite.ox, sprite.oy = (x / length, y / length) if length else (0.0, 0.0)
        sprite.speed = speed
