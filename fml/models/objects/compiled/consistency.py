"""Tell whether a predicted label is consistent with what was observed after the tick."""

from fml.models.objects.compiled.board import bit, overlap
from fml.models.objects.compiled.codes import STAY, Anchor, MoveKind, StageCode
from fml.models.objects.compiled.effects import birthplace, destination, heading_after
from fml.models.objects.compiled.layout import Actor, Birth, Model, TargetInfo, World
from fml_engine.contract.compiled.jit import kernel

_HEADING_TOLERANCE = 1e-3


@kernel
def _was_born(model: Model, world: World, actor: Actor, birth: Birth) -> bool:
    """Tell whether a rule's child appeared in its place. One without a parent may be anywhere."""
    x, y = birthplace(model, world, actor, birth)
    for slot in range(1, world.observed.slot_count):
        sprite = world.observed.sprites[slot]
        is_child = sprite.type == birth.child and sprite.born_at > world.header.tick
        if is_child and (birth.anchor == Anchor.PLACE.value or (sprite.x == x and sprite.y == y)):
            return True
    return False


@kernel
def _move_is_consistent(model: Model, world: World, actor: Actor, label: int) -> bool:
    sprite, observed = world.sprites[actor.slot], world.observed.sprites[actor.slot]
    stayed, move = observed.x == sprite.x and observed.y == sprite.y, model.moves[label]
    if label == 0:
        return stayed
    if move.kind == MoveKind.JUMP.value:
        under = overlap(model, world, actor.slot, observed.x, observed.y)
        return not stayed and under & bit(move.onto) != 0
    x, y = destination(model, world, actor, move)
    return observed.x == x and observed.y == y


@kernel
def is_consistent(model: Model, world: World, actor: Actor, info: TargetInfo, label: int) -> bool:
    """Tell whether a label could have led to `world.observed`.

    Any label could where the effect is not observed, as with the last move of a removed sprite.
    """
    if info.stage == StageCode.ENDING.value:
        return label == world.observed.ending
    if info.stage == StageCode.RESOURCE.value:
        return world.resources[info.subject] + label == world.observed.resources[info.subject]
    if info.stage == StageCode.BIRTH.value:
        return (label != 0) == _was_born(model, world, actor, model.births[info.subject])
    observed = world.observed.sprites[actor.slot]
    survived = observed.type >= 0 and observed.born_at <= world.header.tick
    if info.stage == StageCode.FATE.value:
        return (label == STAY) == survived
    if info.stage == StageCode.CARRY.value or not survived:
        return True
    if info.stage == StageCode.TURN.value:
        ox, oy = heading_after(world, actor, label)
        return abs(ox - observed.ox) + abs(oy - observed.oy) < _HEADING_TOLERANCE
    return _move_is_consistent(model, world, actor, label)
