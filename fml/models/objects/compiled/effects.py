"""Compute what a predicted label would do to a sprite, without changing the world."""

import math

from fml.models.objects.compiled.actors import action_vector
from fml.models.objects.compiled.codes import Anchor, MoveKind, Turn
from fml.models.objects.compiled.layout import Actor, Birth, Model, Move, World
from fml_engine.contract.compiled.jit import kernel


@kernel
def destination(model: Model, world: World, actor: Actor, move: Move) -> tuple[int, int]:
    """Return the x and y at which a step or a wrap ends."""
    sprite = world.sprites[actor.slot]
    x, y = int(sprite.x), int(sprite.y)
    if move.kind == MoveKind.STEP.value:
        step = model.types[actor.type].step
        forward, side = int(move.forward * step), int(move.side * step)
        x += forward * actor.fx + side * abs(actor.fy)
        y += forward * actor.fy + side * abs(actor.fx)
    elif actor.fx:
        x = 0 if actor.fx > 0 else model.width - sprite.w
    else:
        y = 0 if actor.fy > 0 else model.height - sprite.h
    return x, y


@kernel
def heading_after(world: World, actor: Actor, turn: int) -> tuple[float, float]:
    """Return the ox and oy that a `Turn` gives."""
    sprite = world.sprites[actor.slot]
    if turn == Turn.TO_FORWARD.value:
        return float(actor.fx), float(actor.fy)
    if turn == Turn.REVERSE.value:
        return -sprite.ox, -sprite.oy
    if turn >= Turn.UP.value:
        x, y = action_vector(turn - Turn.UP.value + 1)
        return float(x), float(y)
    if turn == Turn.TO_MOVE.value:
        dx, dy = float(sprite.x - actor.old_x), float(sprite.y - actor.old_y)
        length = math.sqrt(dx * dx + dy * dy)
        if length:
            return dx / length, dy / length
    return sprite.ox, sprite.oy


@kernel
def birthplace(model: Model, world: World, actor: Actor, birth: Birth) -> tuple[int, int]:
    """Return the x and y at which a birth rule puts the child of an actor."""
    parent = world.sprites[actor.slot]
    x, y = int(birth.x), int(birth.y)
    if birth.anchor == Anchor.NEW.value:
        x, y = parent.x + x, parent.y + y
    elif birth.anchor == Anchor.OLD.value:
        x, y = actor.old_x, actor.old_y
    elif birth.anchor == Anchor.AHEAD.value:
        x, y = int(parent.x + parent.ox * model.block), int(parent.y + parent.oy * model.block)
    elif world.born_so_far[birth.child]:
        x, y = world.birthplaces[birth.child][0], world.birthplaces[birth.child][1]
    return x, y
