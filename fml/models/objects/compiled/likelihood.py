"""How well an effect explains what was observed after the tick.

Much of a tick is never seen: a move that was stopped, a push that failed, the last move of a
removed sprite, a shot that hit at once. So several effects may explain one observation, and a
training row has a likelihood for each. An effect that needs a later stage to undo it, as an
attempt to enter a wall does, counts in full only where something solid makes that plausible.
"""

import math

from fml.models.objects.compiled.actors import actor_of, impact_target, is_actor
from fml.models.objects.compiled.board import bit, direction_bits, overlap, overlap_at
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, EDGE, NOBODY, Anchor, Change, Stage
from fml.models.objects.compiled.headings import after_impact, heading_after, velocity_after
from fml.models.objects.compiled.layout import Actor, Birth, Effect, Model, TargetInfo, World
from fml.models.objects.compiled.observed import (
    ALMOST_ONE,
    HEADING_TOLERANCE,
    find_child,
    has_heir,
    heir_of,
    survives,
)
from fml.models.objects.compiled.places import birthplace, displacement, list_options
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN
from fml_engine.contract.compiled.jit import kernel

_DEFLECTED = 0.1  # a contact sent it a short way elsewhere, or it was stopped with the avatar
_SENT_NEARBY = 0.01  # the avatar stood still, and what hit it sent it a short way
_OBSTRUCTED = 0.7  # it was stopped by a solid thing that is no scenery, and so may be deadly
_HELD_UP = 0.5  # it was stopped by something that is not solid, or became what it was
CARRIED = 1.01  # it stayed, and was moved along: preferred where a move of its own fits too
_IDLE = 0.8  # it repeats no move, so staying is the simpler explanation
_VOID = 0.5  # it lost what it did not have, or was given the amount that it had
_ALREADY = 0.98  # it turned to a fixed heading that it had, so keeping that is simpler
_STRUCK = 0.99  # an impact hid a force: of equal fits, one without goes first
# Errors in pixels a tick that give a likelihood of 1/e: of the new velocity, and the old speed.
_ACROSS_ERROR, _ALONG_ERROR, _SPEED_ERROR = 0.05, 0.3, 0.6


@kernel
def _indicator(holds: bool) -> float:
    return 1.0 if holds else 0.0


@kernel
def _is_carried(model: Model, world: World, actor: Actor, dx: int, dy: int) -> bool:
    """Tell whether one of the latest observed overlaps moved by dx and dy, and note its type."""
    board = world.observed.board
    for index in range(board.overlap_count):
        other, slot = (
            board.sprites[board.overlapping[index]],
            world.observed.sources[board.overlapping[index]],
        )
        if slot != NOBODY and is_actor(world, slot):
            before = actor_of(world, slot)
            went_along = other.x - before.old_x == dx and other.y - before.old_y == dy
            if went_along and model.types[actor.type].carriers & bit(before.type):
                model.recorder.carried_by[actor.type] |= bit(before.type)
                return True
    return False


@kernel
def of_attempt(model: Model, world: World, actor: Actor, dx: int, dy: int) -> float:
    """Return the likelihood of an attempt to move by dx and dy."""
    if not has_heir(world, actor):
        assumed = 0 if actor.newborn else world.observed.last_moves[actor.slot]
        return _indicator(assumed == 0 or assumed == direction_bits(dx, dy))
    sprite, heir = world.board.sprites[actor.slot], heir_of(world, actor)
    went_x, went_y = heir.x - sprite.x, heir.y - sprite.y
    if went_x == dx and went_y == dy:
        return 1.0
    info, stayed = model.types[actor.type], went_x == 0 and went_y == 0
    x, y, w, h = sprite.x + dx, sprite.y + dy, sprite.w + 0, sprite.h + 0
    met = overlap(model, world.observed.board, x, y, w, h, world.observed.heirs[actor.slot])
    if model.unstaged:
        return 0.0
    if not stayed and _is_carried(model, world, actor, went_x - dx, went_y - dy):
        return _DEFLECTED if dx or dy else CARRIED
    far = max(abs(went_x), abs(went_y)) > max(2 * info.step, model.block)
    if dx == 0 and dy == 0:
        is_hit = info.category == AVATAR_CATEGORY and met & info.solid & ~model.unmoving != 0
        return (1.0 if far else _SENT_NEARBY) if is_hit else 0.0
    met |= overlap_at(model, world.board, actor.slot, dx, dy)
    if met & info.solid:
        short = went_x * dy == went_y * dx and 0 <= went_x * dx + went_y * dy < dx * dx + dy * dy
        short |= (
            dx != 0 and dy != 0 and (went_x * went_y == 0) and (went_x == dx or went_y == dy)
        )  # it slid along
        is_wall = met & info.solid & (model.scenery_types | EDGE) != 0
        is_safe = is_wall or not info.targets[Stage.FATE.value]
        return (1.0 if is_safe or not stayed else _OBSTRUCTED) if short or far else _DEFLECTED
    if met & ~(model.unmoving & overlap_at(model, world.board, actor.slot, 0, 0)):
        return _HELD_UP if stayed else _DEFLECTED
    avatar = world.actors[0]
    if stayed and (avatar.dx or avatar.dy) and has_heir(world, avatar):
        after = heir_of(world, avatar)
        return _DEFLECTED if after.x == avatar.old_x and after.y == avatar.old_y else 0.0
    return 0.0


@kernel
def _of_jump(model: Model, world: World, actor: Actor, type_id: int) -> float:
    sprite, heir, board = world.board.sprites[actor.slot], heir_of(world, actor), world.board
    overlap(model, board, heir.x + 0, heir.y + 0, 1, 1, actor.slot)
    for index in range(board.overlap_count if heir.x != sprite.x or heir.y != sprite.y else 0):
        other = board.sprites[board.overlapping[index]]
        if model.sets[type_id] & bit(other.type) and other.x == heir.x and other.y == heir.y:
            return 1.0
    return 0.0


@kernel
def _is_plain_stop(effect: Effect) -> bool:
    return effect.change == Change.STOP.value and effect.x == 0 and effect.y == 0


@kernel
def _of_place(model: Model, world: World, actor: Actor, stage: int, effect: Effect) -> float:
    """Return the likelihood of an effect of the stages `MOVE` and `COLLISION`."""
    if not has_heir(world, actor) and stage == Stage.COLLISION.value:
        return _indicator(effect.change == Change.NOTHING.value or _is_plain_stop(effect))
    if has_heir(world, actor) and effect.change == Change.JUMP.value:
        return _of_jump(model, world, actor, effect.type)
    if stage == Stage.COLLISION.value:
        sprite, heir = world.board.sprites[actor.slot], heir_of(world, actor)
        dx, dy = displacement(model, world, actor, effect)
        is_plain = effect.change == Change.NOTHING.value or _is_plain_stop(effect)
        return _indicator(
            (dx != 0 or dy != 0 or is_plain) and heir.x == sprite.x + dx and heir.y == sprite.y + dy
        )
    list_options(model, world, actor, effect)
    total, is_fixed = 0.0, effect.change < Change.REPEAT.value
    for index in range(world.option_count):
        one = of_attempt(model, world, actor, world.options[index][0], world.options[index][1])
        total += one if is_fixed or one > _DEFLECTED else 0.0  # a walker has simply turned
    is_idle = effect.change == Change.REPEAT.value and not world.options[0][0] | world.options[0][1]
    return total / world.option_count * (_IDLE if is_idle else 1.0)


@kernel
def _of_carrying(model: Model, world: World, actor: Actor, follows: bool) -> float:
    sprite, carrier = world.board.sprites[actor.slot], actor_of(world, actor.hitter)
    info, heir = model.types[actor.type], heir_of(world, actor)
    known = info.carriers & bit(carrier.type) != 0
    if not has_heir(world, actor):
        return _indicator(known or not follows)
    if heir.x == sprite.x + carrier.dx and heir.y == sprite.y + carrier.dy:
        return _indicator(follows or (heir.x == actor.old_x and heir.y == actor.old_y))
    if not follows:
        return 1.0
    met = overlap_at(model, world.board, actor.slot, carrier.dx, carrier.dy)
    at_rest = sprite.x == actor.old_x and sprite.y == actor.old_y
    return _indicator(known and at_rest and met & info.solid & ~bit(carrier.type) != 0)


@kernel
def fit_velocity(
    model: Model, world: World, actor: Actor, force: Effect, impact: Effect
) -> tuple[float, float]:
    """Return the likelihood of a force and then an impact, and the new speed that they imply.

    The old speed is not observed, so it is adjusted a little to give the observed heading. In
    training, the length of the next move bounds the new speed too.
    """
    sprite, heir = world.board.sprites[actor.slot], heir_of(world, actor)
    kept_x, kept_y = after_impact(world, actor, impact, force.kx * sprite.ox, force.ky * sprite.oy)
    x, y = velocity_after(sprite, force)
    x, y = after_impact(world, actor, impact, x, y)
    if heir.ox == 0 and heir.oy == 0:
        return math.exp(-(x * x + y * y) / _ALONG_ERROR**2), 0.0
    along, across = x * heir.ox + y * heir.oy, x * heir.oy - y * heir.ox
    gain, turning = kept_x * heir.ox + kept_y * heir.oy, kept_x * heir.oy - kept_y * heir.ox
    shift = -across * turning / (turning**2 + (_ACROSS_ERROR / _SPEED_ERROR) ** 2)
    along, across = along + shift * gain, across + shift * turning
    error = (across / _ACROSS_ERROR) ** 2 + (shift / _SPEED_ERROR) ** 2
    low = high = world.observed.speeds[world.observed.heirs[actor.slot]] + 0.0
    if low < 0:
        low, high = 0.0, math.inf
    elif int(heir.ox * low) == int(heir.ox * (low + 1)) and int(heir.oy * low) == int(
        heir.oy * (low + 1)
    ):
        high += 1
    along = min(along, model.types[actor.type].top_speed)
    if along == 0:
        return 0.0, 0.0
    speed = min(max(along, low), high + ALMOST_ONE)
    error += ((speed - along) / _ALONG_ERROR) ** 2
    return math.exp(-error) if error < 6 else 0.0, speed


@kernel
def _of_force(model: Model, world: World, actor: Actor, force: Effect) -> float:
    """Return the likelihood of a force, with whichever impact suits it best."""
    most, target = (
        fit_velocity(model, world, actor, force, model.effects[0])[0],
        impact_target(model, actor),
    )
    info = model.targets[target]
    for index in range(info.first_effect + 1, info.first_effect + info.effect_count):
        most = max(
            most, _STRUCK * fit_velocity(model, world, actor, force, model.effects[index])[0]
        )
    return most


@kernel
def _of_birth(model: Model, world: World, actor: Actor, birth: Birth, bears: bool) -> float:
    if find_child(model, world, actor, birth) >= 0:
        return _indicator(bears)
    child = model.types[birth.child]
    if not bears:
        return 1.0
    if birth.anchor == Anchor.PLACE.value or child.category == AVATAR_CATEGORY or model.unstaged:
        return 0.0
    x, y = birthplace(model, world, actor, birth)
    met = overlap(model, world.board, x, y, child.w, child.h, actor.slot)
    return _indicator(child.targets[Stage.FATE.value] != 0 and met & child.solid != 0)


@kernel
def _of_fate(world: World, actor: Actor, effect: Effect) -> float:
    """A change into its own type may show as a new id, or not at all."""
    if not has_heir(world, actor):
        return _indicator(effect.change == Change.VANISH.value)
    new_type = heir_of(world, actor).type
    becomes_it = effect.change == Change.BECOME.value and effect.type == new_type
    if actor.newborn or survives(world, actor.slot):
        return _HELD_UP if becomes_it else _indicator(effect.change == Change.NOTHING.value)
    return _indicator(becomes_it)


@kernel
def _of_wrap(model: Model, world: World, actor: Actor, effect: Effect) -> float:
    dx, dy = displacement(model, world, actor, effect)
    sprite, heir = world.board.sprites[actor.slot], heir_of(world, actor)
    if not has_heir(world, actor):
        return 1.0
    has_left = max(abs(heir.x - sprite.x), abs(heir.y - sprite.y)) > 2 * model.block
    if effect.change == Change.NOTHING.value:
        return _indicator(not has_left)
    if heir.x == sprite.x + dx and heir.y == sprite.y + dy:
        return 1.0
    met = overlap_at(model, world.board, actor.slot, dx, dy)
    return _indicator(met & model.types[actor.type].solid != 0)


@kernel
def amount_after(world: World, resource: int, effect: Effect) -> int:
    """Return what an effect leaves of a resource. Only health can fall below 0."""
    if effect.change == Change.SET.value:
        return int(effect.x)
    amount = world.resources[resource] + int(effect.x)
    return max(amount, min(0, world.resources[resource])) if resource else amount


@kernel
def outcome_of(effect: Effect) -> int:
    if effect.change == Change.NOTHING.value:
        return NO_OUTCOME
    return WIN if effect.change == Change.WIN.value else LOSS


@kernel
def is_observed(world: World, actor: Actor, stage: int) -> bool:
    """Tell whether the observation says anything of a stage's effect on an actor."""
    if Stage.TURN.value <= stage <= Stage.IMPACT.value:
        return survives(world, actor.slot)
    unseen_if_removed = stage <= Stage.CARRY.value or stage == Stage.HEADING.value
    return has_heir(world, actor) or not unseen_if_removed


@kernel
def likelihood(model: Model, world: World, actor: Actor, info: TargetInfo, label: int) -> float:
    """Return the likelihood of a label of a target. The score is judged for the whole tick."""
    stage, effect = info.stage, model.effects[info.first_effect + label]
    if stage == Stage.MOVE.value or stage == Stage.COLLISION.value:
        return _of_place(model, world, actor, stage, effect)
    if stage == Stage.EDGE.value:
        return _of_wrap(model, world, actor, effect)
    if stage == Stage.CARRY.value:
        return _of_carrying(model, world, actor, label != 0)
    if stage == Stage.BIRTH.value:
        return _of_birth(model, world, actor, model.births[info.subject], label != 0)
    if stage == Stage.FATE.value:
        return _of_fate(world, actor, effect)
    if stage == Stage.RESOURCE.value:
        amount = amount_after(world, info.subject, effect)
        is_void = label != 0 and amount == world.resources[info.subject]
        fits = amount == world.observed.resources[info.subject]
        return _indicator(fits) * (_VOID if is_void else 1.0)
    if stage == Stage.ENDING.value:
        return _indicator(outcome_of(effect) == world.observed.ending)
    if stage == Stage.SCORE.value or not is_observed(world, actor, stage):
        return 1.0
    if stage == Stage.TURN.value and model.types[actor.type].inertial:
        return _of_force(model, world, actor, effect)
    if stage == Stage.IMPACT.value:
        return fit_velocity(model, world, actor, world.force, effect)[0]
    heir, (ox, oy) = heir_of(world, actor), heading_after(world, actor, effect)
    sprite, fits = (
        world.board.sprites[actor.slot],
        abs(ox - heir.ox) + abs(oy - heir.oy) < HEADING_TOLERANCE,
    )
    is_idle = stage == Stage.TURN.value and ox == sprite.ox and oy == sprite.oy
    return _indicator(fits) * (_ALREADY if is_idle and effect.change == Change.FACE.value else 1.0)
