"""Tell whether an answer agrees with what was observed after the tick."""

from fml.models.objects.compiled.board import bit, overlap
from fml.models.objects.compiled.codes import STAY, Anchor, Gait, Topic
from fml.models.objects.compiled.effects import birthplace, destination, heading_after
from fml.models.objects.compiled.layout import Birth, Model, Part, Question, World
from fml_engine.contract.compiled.jit import kernel

_HEADING_TOLERANCE = 1e-3


@kernel
def _was_born(model: Model, world: World, part: Part, birth: Birth) -> bool:
    """A child without a parent may have appeared anywhere."""
    x, y = birthplace(model, world, part, birth)
    for slot in range(1, world.observed.slot_count):
        seen = world.observed.sprites[slot]
        is_child = seen.type == birth.child and seen.born_at > world.header.tick
        if is_child and (birth.anchor == Anchor.PLACE.value or (seen.x == x and seen.y == y)):
            return True
    return False


@kernel
def _move_agrees(model: Model, world: World, part: Part, label: int) -> bool:
    sprite, seen = world.sprites[part.slot], world.observed.sprites[part.slot]
    stayed, move = seen.x == sprite.x and seen.y == sprite.y, model.moves[label]
    if label == 0:
        return stayed
    if move.gait == Gait.JUMP.value:
        under = overlap(model, world, part.slot, seen.x, seen.y)
        return not stayed and under & bit(move.target) != 0
    x, y = destination(model, world, part, move)
    return seen.x == x and seen.y == y


@kernel
def agrees(model: Model, world: World, part: Part, asked: Question, label: int) -> bool:
    """Any answer agrees with what was not observed, such as the last move of a removed sprite."""
    if asked.topic == Topic.ENDING.value:
        return label == world.observed.ending
    if asked.topic == Topic.STOCK.value:
        return world.stocks[asked.subject] + label == world.observed.stocks[asked.subject]
    if asked.topic == Topic.BIRTH.value:
        return (label != 0) == _was_born(model, world, part, model.births[asked.subject])
    seen = world.observed.sprites[part.slot]
    survived = seen.type >= 0 and seen.born_at <= world.header.tick
    if asked.topic == Topic.FATE.value:
        return (label == STAY) == survived
    if asked.topic == Topic.CARRY.value or not survived:
        return True
    if asked.topic == Topic.TURN.value:
        ox, oy = heading_after(world, part, label)
        return abs(ox - seen.ox) + abs(oy - seen.oy) < _HEADING_TOLERANCE
    return _move_agrees(model, world, part, label)
