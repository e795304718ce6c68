"""Match the sprites of a world with those that were observed after its tick.

A sprite's heir is what stands for it afterwards: itself if it survived, the new sprite that it
turned into, or `NOBODY`. Each new sprite is explained once, by a change of type or by a birth.
"""

from fml.models.objects.compiled.board import bit, overlap_at
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, NOBODY, Anchor
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Birth, Model, Sprite, World
from fml.models.objects.compiled.places import birthplace
from fml_engine.contract.compiled.jit import kernel

_ANYWHERE = 1 << 40  # pixels
_CREEPING = 2  # pixels a tick; a faster sprite that stays has some other reason
_FASTEST = 128  # pixels a tick
ALMOST_ONE = 0.999
HEADING_TOLERANCE = 1e-3


@kernel
def heir_of(world: World, actor: Actor) -> Sprite:
    return world.observed.board.sprites[world.observed.heirs[actor.slot]]


@kernel
def has_heir(world: World, actor: Actor) -> bool:
    return world.observed.heirs[actor.slot] != NOBODY


@kernel
def survives(world: World, slot: int) -> bool:
    """Tell whether a sprite from before the tick was observed after it, under the same id."""
    board = world.observed.board
    return board.sprites[slot].type >= 0 and board.sprites[slot].born_at <= world.header.tick


@kernel
def has_turned(sprite: Sprite, heir: Sprite) -> bool:
    return abs(sprite.ox - heir.ox) + abs(sprite.oy - heir.oy) >= HEADING_TOLERANCE


@kernel
def _nearest_newborn(world: World, types: int, x: int, y: int, reach: int) -> int:
    """Return the index of the nearest unexplained newborn of some types within reach, or -1."""
    observed, best = world.observed, -1
    for index in range(observed.newborn_count):
        sprite = observed.board.sprites[observed.newborns[index]]
        if observed.newborns[index] != NOBODY and types & bit(sprite.type):
            distance = max(abs(sprite.x - x), abs(sprite.y - y))
            if distance <= reach:
                best, reach = index, distance - 1
    return best


@kernel
def claim(world: World, slot: int, newborn: int) -> None:
    """Make an unexplained newborn, or nothing for -1, the heir of the sprite in a slot."""
    observed = world.observed
    observed.heirs[slot] = observed.newborns[newborn] if newborn >= 0 else NOBODY
    if newborn >= 0:
        observed.sources[observed.newborns[newborn]], observed.newborns[newborn] = slot, NOBODY


@kernel
def find_child(model: Model, world: World, actor: Actor, birth: Birth) -> int:
    """Return the newborn that a birth rule explains, or -1. One without a parent is anywhere."""
    x, y = birthplace(model, world, actor, birth)
    child = model.types[birth.child]
    reach = max(child.step, int(child.speed)) if child.moves_at_birth else 0
    reach = _ANYWHERE if birth.anchor == Anchor.PLACE.value else reach
    return _nearest_newborn(world, bit(birth.child), x, y, reach)


@kernel
def _correct_speed(model: Model, world: World, slot: int) -> None:
    """Give a sprite the nearest speed that explains its observed move, unless it was obstructed."""
    sprite, after = world.board.sprites[slot], world.observed.board.sprites[slot]
    dx, dy, whole = after.x - sprite.x, after.y - sprite.y, int(sprite.speed + 0.0)
    x, y = int(sprite.ox * whole), int(sprite.oy * whole)
    if (dx == 0 and dy == 0 and whole > _CREEPING) or (dx == x and dy == y):
        return
    if overlap_at(model, world.board, slot, x, y) & model.types[sprite.type].solid:
        return
    best = -1
    for length in range(_FASTEST):
        fits = int(sprite.ox * length) == dx and int(sprite.oy * length) == dy
        if fits and (best < 0 or abs(length - whole) < abs(best - whole)):
            best = length
    if best >= 0:
        sprite.speed = min(max(sprite.speed, best), best + ALMOST_ONE)


@kernel
def match_sprites(model: Model, world: World) -> None:
    """Find each sprite's heir. Changes of type on the spot go before those after a move."""
    keep_apart()
    board, observed = world.board, world.observed
    observed.newborn_count = observed.heirs[NOBODY] = 0
    for slot in range(1, observed.board.slot_count):
        sprite, observed.sources[slot] = observed.board.sprites[slot], slot
        if sprite.type >= 0 and sprite.born_at > world.header.tick:
            observed.sources[slot] = NOBODY
            observed.newborns[observed.newborn_count] = slot
            observed.newborn_count += 1
    for slot in range(1, board.slot_count):
        lives = board.sprites[slot].type >= 0 and survives(world, slot)
        observed.heirs[slot] = slot if lives else NOBODY
        if lives and model.types[board.sprites[slot].type].inertial:
            _correct_speed(model, world, slot)
    for sweep in range(2 if observed.newborn_count else 0):
        for slot in range(1, board.slot_count):
            sprite = board.sprites[slot]
            if sprite.type >= 0 and observed.heirs[slot] == NOBODY:
                info, reach = model.types[sprite.type], 0
                if sweep and info.category == AVATAR_CATEGORY:
                    reach = _ANYWHERE
                elif sweep and not info.still:
                    reach = max(model.block, info.step)
                x, y = sprite.x + 0, sprite.y + 0
                claim(world, slot, _nearest_newborn(world, info.successors, x, y, reach))
