"""Where an effect would put a sprite, and a birth rule its child. Nothing is changed."""

from fml.models.objects.compiled.actors import from_frame, main_axis
from fml.models.objects.compiled.board import (
    bit,
    cell_at,
    cell_of,
    direction_bits,
    overlap_at,
    vector_of,
)
from fml.models.objects.compiled.codes import NOBODY, NOWHERE, Anchor, Change
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import (
    Actor,
    Birth,
    Effect,
    Model,
    World,
    sprite_in,
    type_info,
)
from fml.models.objects.compiled.paths import first_steps
from fml.models.objects.compiled.selectors import list_members, select_nearest
from fml_engine.contract.compiled.jit import kernel

_ANY_DIRECTION = NOWHERE - 1


@kernel
def _in_pixels(model: Model, actor: Actor, effect: Effect) -> tuple[int, int]:
    step = type_info(model, actor.type).step
    return from_frame(actor, int(effect.x * step), int(effect.y * step))


@kernel
def _directions(model: Model, world: World, actor: Actor, effect: Effect) -> int:
    """Return the absolute directions that a move chooses among. Without a goal, any will do."""
    if effect.change == Change.RANDOM.value:
        return _ANY_DIRECTION
    select_nearest(model, world, actor, effect.type)
    sprite, directions = world.board.sprites[actor.slot], 0
    for index in range(world.selected_count):
        goal = world.board.sprites[world.selected[index]]
        toward = direction_bits(goal.x - sprite.x, goal.y - sprite.y)
        if effect.change == Change.PATH.value:
            return first_steps(model, world, sprite, goal)
        directions |= (toward if effect.change == Change.TOWARD.value else ~toward) & _ANY_DIRECTION
    return directions if directions else _ANY_DIRECTION


@kernel
def _pick_sprite(model: Model, world: World, type_id: int) -> int:
    """Return the sprite of a type that `world.draw` chooses, or `NOBODY` if there is none."""
    keep_apart()
    list_members(model, world, type_id)
    index = int(world.draw * world.member_count)
    return world.members[index] + 0 if index < world.member_count else NOBODY


@kernel
def _overlapped(
    model: Model, world: World, actor: Actor, index: int, dx: int, dy: int
) -> tuple[int, int, int, int, int]:
    """Return the x, y, w, h and types of one thing that the latest `overlap_at` of an actor found.

    The sprites come first, and then the scenery under its four corners.
    """
    board, sprite = world.board, world.board.sprites[actor.slot]
    if index < board.overlap_count:
        other = board.sprites[board.overlapping[index]]
        return other.x + 0, other.y + 0, other.w + 0, other.h + 0, bit(other.type)
    x = cell_of(model, sprite.x + dx + (index & 1) * (sprite.w - 1)) * model.block
    y = cell_of(model, sprite.y + dy + (index >> 1 & 1) * (sprite.h - 1)) * model.block
    cell = cell_at(model, x, y)
    return x, y, model.block, model.block, model.scenery[cell] if cell >= 0 else 0


@kernel
def _snap(model: Model, world: World, actor: Actor, types: int) -> tuple[int, int]:
    """Return the offset to a thing of some types that an actor overlaps: the farthest ahead."""
    keep_apart()
    board, sprite = world.board, world.board.sprites[actor.slot]
    best, farthest = (0, 0), -(1 << 62)
    overlap_at(model, board, actor.slot, 0, 0)
    for index in range(board.overlap_count + 4):
        x, y, _, _, found = _overlapped(model, world, actor, index, 0, 0)
        if found & types and x * actor.dx + y * actor.dy > farthest:
            best, farthest = (x - sprite.x, y - sprite.y), x * actor.dx + y * actor.dy
    return best


@kernel
def find_obstacle(model: Model, world: World, actor: Actor) -> None:
    """Set `world.obstacle` to the nearest thing but the ground that an actor's move ran into."""
    board, sprite, things = (
        world.board,
        world.board.sprites[actor.slot],
        ~model.types[actor.type].ground,
    )
    dx, dy = actor.old_x + actor.dx - sprite.x, actor.old_y + actor.dy - sprite.y
    overlap_at(model, board, actor.slot, dx, dy)
    box, least = world.obstacle, (1 << 62, 0, 0)
    box[2] = 0
    for index in range(board.overlap_count + 4):
        x, y, w, h, found = _overlapped(model, world, actor, index, dx, dy)
        across, down = 2 * (x - actor.old_x) + w - sprite.w, 2 * (y - actor.old_y) + h - sprite.h
        if found & things and (across * across + down * down, x, y) < least:
            least, box[0], box[1], box[2], box[3] = (
                (across * across + down * down, x, y),
                x,
                y,
                w,
                h,
            )


@kernel
def _approach(model: Model, world: World, actor: Actor) -> tuple[int, int]:
    """Return the least retreat from an obstacle along a straight move; of any other, all of it."""
    keep_apart()
    sprite, solid = world.board.sprites[actor.slot], model.types[actor.type].solid
    back_x, back_y = actor.old_x - sprite.x, actor.old_y - sprite.y
    x, y = vector_of(direction_bits(back_x, back_y))
    for length in range(0 if back_x and back_y else abs(back_x + back_y)):
        if not overlap_at(model, world.board, actor.slot, x * length, y * length) & solid:
            return x * length, y * length
    return back_x, back_y


@kernel
def displacement(model: Model, world: World, actor: Actor, effect: Effect) -> tuple[int, int]:
    """Return the dx and dy of an effect that has no directions to choose among."""
    sprite, change = sprite_in(world.board, actor.slot), effect.change
    step = type_info(model, actor.type).step
    if change == Change.STEP.value:
        return _in_pixels(model, actor, effect)
    if change == Change.STOP.value:
        dx, dy = _in_pixels(model, actor, effect)
        return actor.old_x + dx - sprite.x, actor.old_y + dy - sprite.y
    if change == Change.ALONG.value or change == Change.COAST.value:
        length = int(sprite.speed + 0.0) if change == Change.COAST.value else int(effect.x * step)
        return int(sprite.ox * length), int(sprite.oy * length)
    if change == Change.REPEAT.value:
        dx, dy = vector_of(sprite.last_direction + 0)
        return dx * step, dy * step
    if change == Change.APPROACH.value:
        return _approach(model, world, actor)
    if change == Change.SNAP.value:
        return _snap(model, world, actor, model.sets[effect.type])
    if change == Change.JUMP.value:
        slot = _pick_sprite(model, world, effect.type)
        goal = world.board.sprites[actor.slot if slot == NOBODY else slot]
        return goal.x - sprite.x, goal.y - sprite.y
    if change == Change.WRAP.value:
        right, bottom = model.width - sprite.w, model.height - sprite.h
        dx = int(sprite.x > right) - int(sprite.x < 0)
        dy = int(sprite.y > bottom) - int(sprite.y < 0)
        if dx == 0 and dy == 0:
            dx, dy = (
                main_axis(float(actor.dx), float(actor.dy))
                if actor.dx or actor.dy
                else (actor.fx, actor.fy)
            )
        if dx:
            return (0 if dx > 0 else right) - sprite.x, 0
        return 0, (0 if dy > 0 else bottom) - sprite.y
    return 0, 0


@kernel
def list_options(model: Model, world: World, actor: Actor, effect: Effect) -> None:
    """Fill `world.options` with the equally likely displacements of a move."""
    options, count, step = world.options, 0, type_info(model, actor.type).step
    if Change.RANDOM.value <= effect.change <= Change.PATH.value:
        directions = _directions(model, world, actor, effect)
        options[0][0] = options[0][1] = 0
        for index in range(4):
            if directions & 1 << index:
                dx, dy = vector_of(1 << index)
                options[count][0], options[count][1] = dx * step, dy * step
                count += 1
    else:
        options[0][0], options[0][1] = displacement(model, world, actor, effect)
    world.option_count = max(count, 1)


@kernel
def birthplace(model: Model, world: World, actor: Actor, birth: Birth) -> tuple[int, int]:
    """Return the x and y at which a birth rule puts the child of an actor."""
    parent = world.board.sprites[actor.slot]
    if birth.anchor == Anchor.NEW.value:
        return parent.x + birth.x, parent.y + birth.y
    if birth.anchor == Anchor.OLD.value:
        return actor.old_x, actor.old_y
    if birth.anchor == Anchor.AHEAD.value:
        return int(parent.x + parent.ox * model.block), int(parent.y + parent.oy * model.block)
    if world.born_so_far[birth.child]:
        return world.birthplaces[birth.child][0] + 0, world.birthplaces[birth.child][1] + 0
    return birth.x, birth.y
