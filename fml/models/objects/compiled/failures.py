"""Remember the steps of the avatar that the model keeps getting wrong, so that planners shun them.

A situation is the avatar's type, place, heading and steady resources, the action, and the types
one step that way. Once a situation has twice led to a surprise, a planner's copy distrusts it:
the step gains nothing and changes nothing that the avatar meets. If the avatar did not arrive
either, the action counts as NIL. The rules stay as they were fitted. A state and its copies share
this memory.
"""

from fml.models.objects.compiled.actors import action_vector
from fml.models.objects.compiled.board import overlap_at
from fml.models.objects.compiled.codes import NOBODY
from fml.models.objects.compiled.layout import FAILURE_BINS, Failure, Model, World
from fml.models.objects.compiled.observed import has_heir, heir_of
from fml_engine.contract.compiled.facts import heading_of
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel

_PATIENCE = 2  # surprises


@kernel
def situation_of(model: Model, world: World) -> int:
    if world.avatar == NOBODY:
        return 0
    avatar, (dx, dy) = world.board.sprites[world.avatar], action_vector(world.action)
    step = model.types[avatar.type].step
    ahead = overlap_at(model, world.board, world.avatar, dx * step, dy * step)
    situation = mix(mix(mix(mix(1, ahead), avatar.type + 0), avatar.x + 0), avatar.y + 0)
    situation = mix(mix(situation, world.action), heading_of(avatar.ox, avatar.oy))
    for resource in range(model.resource_count):
        if model.steady_resources >> resource & 1:
            situation = mix(situation, world.resources[resource] + 0)
    return situation


@kernel
def _failure(model: Model, world: World) -> Failure:
    return model.failures[world.situation % FAILURE_BINS]


@kernel
def distrust(model: Model, world: World) -> None:
    """Set `world.distrusted` if this step has failed before, and drop a move that did."""
    failure = _failure(model, world)
    world.distrusted = failure.situation == world.situation and failure.count >= _PATIENCE
    if world.distrusted and not failure.arrived:
        world.action = 0


@kernel
def note_result(model: Model, world: World) -> None:
    """Count the surprise of a conditioned step. A step that went as predicted is trusted again."""
    failure, avatar = _failure(model, world), world.actors[0]
    if not world.surprised or not has_heir(world, avatar):
        if failure.situation == world.situation:
            model.corrections += failure.count >= _PATIENCE
            failure.count = 0
        return
    if failure.situation != world.situation:
        failure.situation, failure.count = world.situation, 0
    failure.count += 1
    heir = heir_of(world, avatar)
    arrived = heir.x == avatar.old_x + avatar.dx and heir.y == avatar.old_y + avatar.dy
    failure.arrived = arrived and (avatar.dx != 0 or avatar.dy != 0)
    model.corrections += failure.count == _PATIENCE
