"""Read a raw feature: an `Attribute` of the sprites that a `Selector` finds.

Training and play both read their inputs here, so the two cannot differ.
"""

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.actors import actor_of, end_of, from_frame, in_frame, is_actor
from fml.models.objects.compiled.board import (
    bit,
    cell_of,
    direction_bits,
    overlap_at,
    scenery_at,
    vector_of,
)
from fml.models.objects.compiled.codes import AVATARS, NOWHERE, Attribute, Selector
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Model, Sprite, World, sprite_in
from fml.models.objects.compiled.paths import first_steps
from fml.models.objects.compiled.selectors import select
from fml_engine.contract.compiled.jit import kernel


@kernel
def read_history(world: World, sprite: Sprite, attribute: int) -> int:
    """Read an attribute from `LAST_MOVE`, whose directions are absolute here, to `CONTACTS_2`."""
    if attribute == Attribute.AGE.value:
        return world.header.tick - sprite.born_at
    if attribute == Attribute.IDLE.value:
        return world.header.tick - sprite.moved_at
    if attribute == Attribute.LAST_MOVE.value:
        return sprite.last_direction
    if attribute == Attribute.RUN.value:
        return sprite.run
    if attribute == Attribute.SINCE_CONTACT.value:
        return world.header.tick + 1 - sprite.met_at
    if attribute == Attribute.CHILDREN.value:
        return sprite.children + 0
    return sprite.contacts[attribute - Attribute.CONTACTS_0.value] + 0


@kernel
def read_timer(world: World, attribute: int, type_id: int) -> int:
    """Read an attribute from `BORN_SO_FAR` on. A time since no event is `NEVER`."""
    if attribute == Attribute.BORN_SO_FAR.value:
        return world.born_so_far[type_id]
    since = world.timers[attribute - Attribute.SINCE_BORN.value][type_id]
    return world.header.tick + 1 - since if since else codes.NEVER


@kernel
def _changed_sets(model: Model, before: int, after: int, first: int, end: int) -> int:
    """Return a mask of the sets from `first` on that have a member `before`, and none `after`."""
    changed = 0
    for index in range(first, end if before & ~after else 0):
        if before & model.sets[index] and not after & model.sets[index]:
            changed |= bit(index - first)
    return changed


@kernel
def _read_game(model: Model, world: World, attribute: int, among: int) -> int:
    if attribute == Attribute.ACTION.value:
        return bit(world.action)
    if attribute == Attribute.TICK.value:
        return world.header.tick
    if attribute == Attribute.RESOURCE.value:
        return world.resources[among]
    if attribute == Attribute.RESOURCE_CHANGE.value:
        return world.resources[among] - world.old_resources[among]
    if attribute >= Attribute.BORN_SO_FAR.value:
        return read_timer(world, attribute, among)
    if attribute == Attribute.PRESENT.value:
        return world.present
    if attribute == Attribute.GONE.value:
        return world.gone
    if attribute == Attribute.BORN.value:
        return world.born
    if attribute == Attribute.STOPPED.value:
        return world.stopped
    if attribute == Attribute.EMPTIED.value:
        return _changed_sets(model, world.present_before, world.present, 0, model.type_count)
    if attribute == Attribute.APPEARED.value:
        return _changed_sets(model, world.present, world.present_before, 0, model.type_count)
    return _changed_sets(model, world.present_before, world.present, AVATARS, model.set_count)


@kernel
def _read_all(model: Model, world: World, attribute: int, among: int) -> int:
    """Read the `COUNT` of all sprites of a type or a set, or what they have `MET`."""
    value, types = 0, model.sets[among]
    if attribute == Attribute.COUNT.value:
        for type_id in range(model.type_count):
            value += world.counts[type_id] if types & bit(type_id) else 0
        return value
    for index in range(end_of(world, types)):
        value |= world.actors[index].met if types & world.actors[index].mask else 0
    return value


@kernel
def _read_actor(viewer: Actor, actor: Actor, attribute: int) -> int:
    if attribute == Attribute.MET.value:
        return actor.met
    if attribute == Attribute.TOUCHING.value:
        return actor.touching
    if attribute == Attribute.TYPE.value:
        return actor.mask
    if attribute == Attribute.STOPPED_BY.value:
        return actor.stopped_by
    if attribute == Attribute.FATE.value:
        return actor.fate
    return in_frame(viewer, float(actor.dx), float(actor.dy))


@kernel
def _was_ahead(model: Model, world: World, actor: Actor) -> int:
    """Return the types of the actors that began the tick where one has tried to go."""
    types, x, y = 0, actor.old_x + actor.dx, actor.old_y + actor.dy
    for index in range(1, world.actor_count if actor.dx or actor.dy else 0):
        other = world.actors[index]
        if max(abs(other.old_x - x), abs(other.old_y - y)) < model.block and not other.newborn:
            types |= bit(other.type)
    return types


@kernel
def _turned(viewer: Actor, directions: int) -> int:
    """Return absolute directions in an actor's frame."""
    bits = 0
    for index in range(4):
        if directions & 1 << index:
            dx, dy = vector_of(1 << index)
            bits |= in_frame(viewer, float(dx), float(dy))
    return bits if bits else NOWHERE


@kernel
def _side_of_corner(model: Model, world: World, actor: Actor, solid: int) -> int:
    """Follow a slanted move pixel by pixel, and return the direction in which it first hits."""
    length, last_x = max(abs(actor.dx), abs(actor.dy)), 0
    for part in range(1, length + 1):
        x, y = int(actor.dx * part / length), int(actor.dy * part / length)
        if overlap_at(model, world.board, actor.slot, x, y) & solid:
            if overlap_at(model, world.board, actor.slot, last_x, y) & solid:
                return in_frame(actor, 0.0, float(actor.dy))
            return in_frame(actor, float(actor.dx), 0.0)
        last_x = x
    return NOWHERE


@kernel
def _blocked(model: Model, world: World, actor: Actor) -> int:
    keep_apart()
    solid, bits, own = model.types[actor.type].solid, 0, sprite_in(world.board, actor.slot)
    for index in range(4):
        forward, side = vector_of(1 << index)
        x, y = from_frame(actor, forward, side)
        reach = max(1, x * actor.dx + y * actor.dy)
        if solid & world.present:
            types = overlap_at(model, world.board, actor.slot, x * reach, y * reach)
        else:
            types = scenery_at(model, own.x + x * reach, own.y + y * reach, own.w + 0, own.h + 0)
        bits |= int(types & solid != 0) << index
    if not bits and actor.stopped_by and actor.dx and actor.dy:
        return _side_of_corner(model, world, actor, solid)
    return bits if bits else NOWHERE


@kernel
def _read_sprite(model: Model, world: World, viewer: Actor, slot: int, attribute: int) -> int:
    own, sprite = sprite_in(world.board, viewer.slot), sprite_in(world.board, slot)
    if attribute <= Attribute.FATE.value or attribute == Attribute.MOVE.value:
        if is_actor(world, slot):
            return _read_actor(viewer, actor_of(world, slot), attribute)
        if attribute == Attribute.TYPE.value:
            return bit(sprite.type)
        return NOWHERE if attribute == Attribute.MOVE.value else 0
    if Attribute.AGE.value <= attribute <= Attribute.CONTACTS_2.value:
        return read_history(world, sprite, attribute)
    if attribute == Attribute.HEADING.value:
        return in_frame(viewer, sprite.ox, sprite.oy)
    if attribute == Attribute.LAST_MOVE.value:
        return _turned(viewer, sprite.last_direction + 0)
    if attribute == Attribute.COMPASS.value:
        return direction_bits(sprite.ox, sprite.oy)
    if attribute == Attribute.AGES.value:
        return bit(max(0, min(world.header.tick - sprite.born_at, codes.OLDEST)))
    if attribute == Attribute.BLOCKED.value:
        return _blocked(model, world, viewer)
    if attribute == Attribute.PATH.value:
        return _turned(viewer, first_steps(model, world, own, sprite))
    dx, dy = sprite.x - own.x, sprite.y - own.y
    if attribute == Attribute.DIRECTION.value:
        return in_frame(viewer, float(dx), float(dy))
    if attribute <= Attribute.VELOCITY_Y.value:
        share = sprite.ox if attribute == Attribute.VELOCITY_X.value else sprite.oy
        return round(10 * sprite.speed * (1.0 if attribute == Attribute.SPEED.value else share))
    if attribute <= Attribute.ROW.value:
        across = attribute == Attribute.X.value or attribute == Attribute.COLUMN.value
        pixel = sprite.x + 0 if across else sprite.y + 0
        return pixel if attribute <= Attribute.Y.value else cell_of(model, pixel)
    if attribute == Attribute.DISTANCE.value:
        return cell_of(model, 10 * (abs(dx) + abs(dy)))
    return cell_of(model, 10 * (dx if attribute == Attribute.OFFSET_X.value else dy))


@kernel
def read(model: Model, world: World, actor: Actor, raw: int) -> int:
    """Return the value of a raw feature, as seen from an actor.

    A selection is kept for the next call, so clear `world.selection` before the first.
    """
    keep_apart()
    attribute, selector = raw & 63, raw >> codes.SELECTOR_SHIFT & 15
    direction, among = raw >> codes.DIRECTION_SHIFT & 31, raw >> codes.FILTER_SHIFT
    if selector == Selector.GAME.value:
        return _read_game(model, world, attribute, among)
    if selector == Selector.SELF.value:
        if direction:
            return _was_ahead(model, world, actor)
        if attribute <= Attribute.FATE.value:
            return _read_actor(actor, actor, attribute)
        return _read_sprite(model, world, actor, actor.slot, attribute)
    counting = attribute == Attribute.COUNT.value
    if selector == Selector.ALL.value:
        return _read_all(model, world, attribute, among)
    if world.selection != raw >> codes.SELECTOR_SHIFT:
        world.selection = raw >> codes.SELECTOR_SHIFT
        world.selected_types = select(model, world, actor, selector, direction, among)
    if attribute == Attribute.TYPE.value and selector >= Selector.PARENT.value:
        return world.selected_types
    if counting:
        return world.selected_count
    is_mask = attribute < Attribute.AGE.value
    value = 0 if is_mask else codes.NEVER
    for index in range(world.selected_count):
        one = _read_sprite(model, world, actor, world.selected[index], attribute)
        value = value | one if is_mask else min(value, one)
    return value
