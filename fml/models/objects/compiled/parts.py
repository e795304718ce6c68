"""The sprites that take part in a tick. All others cost nothing."""

from fml.models.objects.compiled.board import bit, overlap
from fml.models.objects.compiled.codes import NOBODY, SHOT_CATEGORY, Frame
from fml.models.objects.compiled.layout import Model, Part, World
from fml.models.objects.compiled.probes import look
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel

UP, LEFT, DOWN, RIGHT, USE = 1, 2, 3, 4, 5  # as actions


@kernel
def direction_of(action: int) -> tuple[int, int]:
    return int(action == RIGHT) - int(action == LEFT), int(action == DOWN) - int(action == UP)


@kernel
def has_part(world: World, slot: int) -> bool:
    index = world.sprites[slot].part
    return index < world.part_count and world.parts[index].slot == slot


@kernel
def wake(model: Model, world: World, slot: int) -> Part:
    """Return a sprite's part in this tick, giving it one if it has none yet."""
    sprite = world.sprites[slot]
    if has_part(world, slot):
        return world.parts[sprite.part]
    sprite.part = world.part_count
    world.part_count += 1
    part = world.parts[sprite.part]
    part.slot, part.type, part.old_x, part.old_y = slot, sprite.type, sprite.x, sprite.y
    part.choice = part.fate = part.touching = part.bumped = part.blocked = 0
    part.pushed = False
    frame = model.kinds[sprite.type].frame
    fx, fy = direction_of(world.action if frame == Frame.ACTION.value else 0)
    if fx == 0 and fy == 0:
        if frame == Frame.ABSOLUTE.value:
            fx = 1
        elif abs(sprite.oy) > abs(sprite.ox):
            fy = 1 if sprite.oy > 0 else -1
        else:
            fx = -1 if sprite.ox < 0 else 1
    part.fx, part.fy = part.blow_x, part.blow_y = fx, fy
    return part


@kernel
def wake_active(model: Model, world: World) -> None:
    world.part_count = 0
    wake(model, world, world.avatar)
    slot = world.first_active
    while slot != NOBODY:
        wake(model, world, slot)
        slot = world.sprites[slot].next_listed
    # A lesson also shows a bystander, or "vanishes" would fit as well as "vanishes if touched".
    if model.lesson.teaching:
        slot = next_int(model.lesson.generator, world.slot_count)
        if world.sprites[slot].type >= 0 and model.kinds[world.sprites[slot].type].responsive:
            wake(model, world, slot)


@kernel
def meet(model: Model, world: World, first: int) -> None:
    """Find what the parts from `first` on touch, and wake whatever can respond to that."""
    callers = world.part_count
    index = first
    while index < world.part_count:
        part = world.parts[index]
        sprite = world.sprites[part.slot]
        if part.slot != NOBODY:
            part.touching = overlap(model, world, part.slot, sprite.x, sprite.y)
            if index == 0 or part.pushed:
                world.reached |= part.touching
            if part.pushed or model.kinds[part.type].category == SHOT_CATEGORY:
                world.struck |= part.touching | bit(part.type)
            for found in range(world.found_count if index < callers else 0):
                other = world.found[found]
                if model.kinds[world.sprites[other].type].responsive or other == world.avatar:
                    touched = wake(model, world, other)
                    touched.touching |= bit(part.type)
                    if part.choice > 0 and touched.choice <= 0:
                        touched.blow_x, touched.blow_y = part.fx, part.fy
        index += 1


@kernel
def note_aim(model: Model, world: World) -> None:
    """Tell the things that the avatar failed to enter, or faces with USE, and tell the avatar.

    A shot that hits at once is never seen, so its victim has only this to go by.
    """
    part = world.parts[0]
    sprite = world.sprites[part.slot]
    using = world.action == USE and (sprite.ox != 0 or sprite.oy != 0)
    stayed = sprite.x == part.old_x and sprite.y == part.old_y
    if part.slot == NOBODY or not (using or (stayed and UP <= world.action <= RIGHT)):
        return
    types = look(model, world, part, 1, 0)
    part.bumped = 0 if using else types
    _bump_found(model, world, part)


@kernel
def note_butts(model: Model, world: World) -> None:
    """A missile that is stopped never overlaps what stops it, yet either may change."""
    for index in range(1, world.part_count):
        part = world.parts[index]
        if part.choice <= 0 and model.kinds[part.type].butts:
            part.blocked = look(model, world, part, 1, 0)
            _bump_found(model, world, part)


@kernel
def _bump_found(model: Model, world: World, part: Part) -> None:
    for found in range(world.found_count):
        other = world.found[found]
        if model.kinds[world.sprites[other].type].responsive and other != world.avatar:
            bumped = wake(model, world, other)
            bumped.bumped |= bit(part.type)
            bumped.blow_x, bumped.blow_y = part.fx, part.fy
