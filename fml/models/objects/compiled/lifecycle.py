"""What the effects of births and fates do."""

from fml.models.objects.compiled import board, codes
from fml.models.objects.compiled.actors import MAX_COUNT, wake
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, EDGE, NOBODY, Anchor, Change
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Birth, Effect, Model, World
from fml.models.objects.compiled.observed import claim, find_child
from fml.models.objects.compiled.places import birthplace
from fml_engine.contract.compiled.jit import kernel


@kernel
def bear(model: Model, world: World, actor: Actor, birth: Birth) -> None:
    """Add the child of a birth rule, unless it would be a second avatar or the world is full.

    It starts with its parent's heading.
    """
    keep_apart()
    if model.types[birth.child].category == AVATAR_CATEGORY and world.avatar != NOBODY:
        return
    has_parent, (x, y) = birth.anchor != Anchor.PLACE.value, birthplace(model, world, actor, birth)
    newborn = find_child(model, world, actor, birth) if world.conditioning else -1
    if newborn >= 0 and not has_parent:
        seen = world.observed.board.sprites[world.observed.newborns[newborn]]
        x, y = seen.x + 0, seen.y + 0
    slot = board.add_sprite(model, world, birth.child, x, y)
    if slot == NOBODY:
        return
    if world.conditioning:
        claim(world, slot, newborn)
    child, parent = world.board.sprites[slot], world.board.sprites[actor.slot]
    child.ox = child.oy = 0.0
    if has_parent:
        child.ox, child.oy, child.parent = parent.ox, parent.oy, actor.slot
        parent.children = min(parent.children + 1, MAX_COUNT)
    born = wake(model, world, slot)
    born.newborn, born.hitter = True, actor.slot if has_parent else NOBODY
    world.born |= bit(birth.child)


@kernel
def fate_of(effect: Effect) -> int:
    """Return an effect as the value of `Attribute.FATE`."""
    if effect.change == Change.NOTHING.value:
        return 0
    return EDGE if effect.change == Change.VANISH.value else bit(effect.type)


@kernel
def _note_shot(model: Model, world: World, actor: Actor) -> None:
    """Note for planners what the avatar's shots have hit."""
    shots = model.category_types[codes.SHOT_CATEGORY]
    if actor.slot != world.avatar and actor.met & shots and not bit(actor.type) & shots:
        world.shot |= bit(actor.type)
        world.shot_cell = max(0, board.centre_cell(model, world.board.sprites[actor.slot]))


@kernel
def apply_fate(model: Model, world: World, actor: Actor) -> bool:
    """Remove a sprite, or change its type and return True. Its own type only resets its history."""
    keep_apart()
    _note_shot(model, world, actor)
    if actor.fate == EDGE:
        world.gone |= bit(actor.type)
        board.remove_sprite(model, world, actor.slot)
        return False
    new_type = 0
    while bit(new_type) != actor.fate:
        new_type += 1
    info = model.types[new_type]
    if info.category == AVATAR_CATEGORY and world.avatar != NOBODY and world.avatar != actor.slot:
        return False
    board.end_life(world, actor.slot)
    board.begin_life(model, world, actor.slot, new_type)
    if actor.slot == world.avatar and info.action_count:
        world.header.action_count = info.action_count
        for index in range(info.action_count):
            world.header.actions[index] = info.actions[index]
    if new_type != actor.type:
        world.gone |= bit(actor.type)
        world.born |= bit(new_type)
    return True
