"""The birth and death of sprites."""

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.cells import is_piled, leave_pile, unlink
from fml_engine.vgdl.kernels.census import count_members
from fml_engine.vgdl.kernels.codes import WALL, Behaviour
from fml_engine.vgdl.kernels.geometry import copy_rect, trunc
from fml_engine.vgdl.kernels.level import MASK_BITS
from fml_engine.vgdl.kernels.limits import MAX_POPULATION, MAX_SLOTS
from fml_engine.vgdl.kernels.physics import note_move
from fml_engine.vgdl.kernels.sprite import DOOMED, FIRST_LOOSE, GONE, NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, append, marks_of, set_marks, sprite_at


@kernel
def create(world: World, stype: int, x: float, y: float, forced: bool) -> Sprite:
    """Return a new loose sprite, or the blank one if refused. `forced` overrides singletons."""
    level, play = world.level, world.play
    kind, roster = level.kinds[stype], play.rosters[stype]
    full = play.population > MAX_POPULATION or (play.slot_count == MAX_SLOTS and not play.free)
    if full or kind.behaviour == Behaviour.UNDEFINED:
        play.log_entries += 1
        return level.fixed[NOBODY]
    for i in range(0 if forced else kind.singletons.count):
        if count_members(world, kind.singletons.items[i]):
            return level.fixed[NOBODY]

    if play.free == NOBODY:
        slot = play.slot_count + 0
        play.slot_count += 1
    else:
        slot = play.free - FIRST_LOOSE
        play.free = world.pool.sprites[slot].of_type.after
    world.pool.sprites[slot] = kind.template
    sprite = world.pool.sprites[slot]
    sprite.handle, sprite.id = FIRST_LOOSE + slot, play.next_id
    play.next_id += 1
    play.population += 1
    _enrol(world, sprite)

    sprite.rect.x, sprite.rect.y = trunc(x), trunc(y)
    copy_rect(sprite.rect, sprite.previous)
    # The reference builds a type's first sprite and copies the later ones, losing some details.
    if not roster.born:
        roster.born = True
        play.log_entries += kind.log_entries
        sprite.previous.w = sprite.previous.h = level.block
    elif kind.behaviour == Behaviour.TURNING_AVATAR:
        sprite.stype = WALL
    note_move(world, sprite)
    return sprite


@kernel
def _enrol(world: World, sprite: Sprite) -> None:
    play, sprites, roster = world.play, world.pool.sprites, world.play.rosters[sprite.type]
    roster.count += 1
    sprite.of_type.before, sprite.of_age.before = roster.last, play.newest
    if roster.last == NOBODY:
        roster.first = sprite.handle
    else:
        sprites[roster.last - FIRST_LOOSE].of_type.after = sprite.handle
    if play.newest == NOBODY:
        play.oldest = sprite.handle
    else:
        sprites[play.newest - FIRST_LOOSE].of_age.after = sprite.handle
    roster.last = play.newest = sprite.handle


@kernel
def remove(world: World, sprite: Sprite) -> None:
    """Put a sprite on the kill list, even an avatar."""
    if sprite.handle == NOBODY:
        return
    world.scratch.kills += 1
    marks = marks_of(world, sprite)
    if not marks & DOOMED:
        set_marks(world, sprite, marks | DOOMED)
        append(world.scratch.doomed, sprite.handle)


@kernel
def kill(world: World, sprite: Sprite) -> None:
    """Disable an avatar, and remove anything else."""
    if not world.level.kinds[sprite.type].is_avatar:
        remove(world, sprite)
    elif not sprite.disabled:
        sprite.disabled = True
        world.play.rosters[sprite.type].disabled += 1


@kernel
def clean_up(world: World) -> None:
    """Take the sprites on the kill list out of the game, at the end of a tick."""
    play, doomed = world.play, world.scratch.doomed
    play.population -= world.scratch.kills
    for i in range(doomed.count):
        sprite = sprite_at(world, doomed.items[i])
        play.rosters[sprite.type].count -= 1
        if sprite.handle >= FIRST_LOOSE:
            _release(world, sprite)
        else:
            world.marks.of[sprite.handle] = GONE
            play.gone_digest ^= mix(mix(1, sprite.id + 0), sprite.id + 0)


@kernel
def _release(world: World, sprite: Sprite) -> None:
    play, sprites, roster = world.play, world.pool.sprites, world.play.rosters[sprite.type]
    if is_piled(sprite):
        leave_pile(world, sprite)
    unlink(world, sprite)
    if sprite.disabled:
        roster.disabled -= 1
    if play.player == sprite.handle:
        play.player = NOBODY

    before, after = sprite.of_type.before, sprite.of_type.after
    if before == NOBODY:
        roster.first = after
    else:
        sprites[before - FIRST_LOOSE].of_type.after = after
    if after == NOBODY:
        roster.last = before
    else:
        sprites[after - FIRST_LOOSE].of_type.before = before
    if roster.first == NOBODY and world.level.type_count <= MASK_BITS:
        play.loose_types &= ~world.level.kinds[sprite.type].bit

    before, after = sprite.of_age.before, sprite.of_age.after
    if before == NOBODY:
        play.oldest = after
    else:
        sprites[before - FIRST_LOOSE].of_age.after = after
    if after == NOBODY:
        play.newest = before
    else:
        sprites[after - FIRST_LOOSE].of_age.before = before

    set_target(world, sprite, NOBODY)
    sprite.buried = True
    _free_if_unchased(world, sprite)


@kernel
def set_target(world: World, chaser: Sprite, handle: int) -> None:
    if handle >= FIRST_LOOSE:
        sprite_at(world, handle).chaser_count += 1
    if chaser.target >= FIRST_LOOSE:
        former = sprite_at(world, chaser.target)
        former.chaser_count -= 1
        _free_if_unchased(world, former)
    chaser.target = handle


@kernel
def _free_if_unchased(world: World, sprite: Sprite) -> None:
    if sprite.buried and sprite.chaser_count == 0:
        sprite.of_type.after = world.play.free
        world.play.free = sprite.handle
