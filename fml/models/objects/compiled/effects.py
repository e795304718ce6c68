"""What an answer would do to a sprite. Nothing here changes the world."""

import math

from fml.models.objects.compiled.codes import Anchor, Gait, Turn
from fml.models.objects.compiled.layout import Birth, Model, Move, Part, World
from fml.models.objects.compiled.parts import direction_of
from fml_engine.contract.compiled.jit import kernel


@kernel
def destination(model: Model, world: World, part: Part, move: Move) -> tuple[int, int]:
    """Return where a step or a wrap ends."""
    sprite = world.sprites[part.slot]
    x, y = int(sprite.x), int(sprite.y)
    if move.gait == Gait.STEP.value:
        step = model.kinds[part.type].step
        forward, side = int(move.forward * step), int(move.side * step)
        x += forward * part.fx + side * abs(part.fy)
        y += forward * part.fy + side * abs(part.fx)
    elif part.fx:
        x = 0 if part.fx > 0 else model.width - sprite.w
    else:
        y = 0 if part.fy > 0 else model.height - sprite.h
    return x, y


@kernel
def heading_after(world: World, part: Part, turn: int) -> tuple[float, float]:
    sprite = world.sprites[part.slot]
    if turn == Turn.TO_FORWARD.value:
        return float(part.fx), float(part.fy)
    if turn == Turn.REVERSE.value:
        return -sprite.ox, -sprite.oy
    if turn >= Turn.UP.value:
        x, y = direction_of(turn - Turn.UP.value + 1)
        return float(x), float(y)
    if turn == Turn.TO_MOVE.value:
        dx, dy = float(sprite.x - part.old_x), float(sprite.y - part.old_y)
        length = math.sqrt(dx * dx + dy * dy)
        if length:
            return dx / length, dy / length
    return sprite.ox, sprite.oy


@kernel
def birthplace(model: Model, world: World, part: Part, birth: Birth) -> tuple[int, int]:
    parent = world.sprites[part.slot]
    x, y = int(birth.x), int(birth.y)
    if birth.anchor == Anchor.NEW.value:
        x, y = parent.x + x, parent.y + y
    elif birth.anchor == Anchor.OLD.value:
        x, y = part.old_x, part.old_y
    elif birth.anchor == Anchor.AHEAD.value:
        x, y = int(parent.x + parent.ox * model.block), int(parent.y + parent.oy * model.block)
    elif world.born_so_far[birth.child]:
        x, y = world.birthplaces[birth.child][0], world.birthplaces[birth.child][1]
    return x, y
