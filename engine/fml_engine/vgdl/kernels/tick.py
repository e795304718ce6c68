"""Starting a level, and playing one tick of it."""

from typing import Annotated

from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, i64, kernel
from fml_engine.vgdl.kernels.avatars import update_avatar
from fml_engine.vgdl.kernels.codes import TOO_CROWDED
from fml_engine.vgdl.kernels.endings import check_endings
from fml_engine.vgdl.kernels.geometry import centre_cell
from fml_engine.vgdl.kernels.index import arm_around, update_index
from fml_engine.vgdl.kernels.life import clean_up, create
from fml_engine.vgdl.kernels.limits import MAX_EFFORT, MAX_LOG_ENTRIES, MAX_SLOTS
from fml_engine.vgdl.kernels.npcs import update_sprites
from fml_engine.vgdl.kernels.pair_rules import run_pair_rules
from fml_engine.vgdl.kernels.solo_rules import run_edge_rules, run_timers
from fml_engine.vgdl.kernels.sprite import NOBODY, SPRITE
from fml_engine.vgdl.kernels.world import World, fail, record_at, sprite_at, world_of

_SPRITE_BYTES = SPRITE.itemsize


class Birth:
    id: i64
    type: i64
    x: i64  # pixels
    y: i64


class InitialSprites:
    """The loose sprites that a level places."""

    player_id: i64
    count: i64
    births: Annotated[list[Birth], Birth, MAX_SLOTS]  # [count], in ascending id


INITIAL_SPRITES = dtype_of(InitialSprites)


@entry()
def start(context: Bytes, state: Bytes, initial_buffer: Bytes) -> None:
    """Complete a state in which the fixed sprites are already counted."""
    world = world_of(context, state)
    initial: InitialSprites = record_at(initial_buffer, 0, INITIAL_SPRITES)
    for i in range(initial.count):
        birth = initial.births[i]
        world.play.next_id = birth.id
        sprite = create(world, birth.type, float(birth.x), float(birth.y), True)
        if birth.id == initial.player_id:
            world.play.player = sprite.handle
    update_index(world)
    for handle in range(1, world.level.fixed_count + 1):
        arm_around(world, world.level.fixed[handle])
    _publish(world)


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    """Play one tick: the avatar, other sprites, timers, edge rules, pair rules, terminations."""
    world = world_of(context, state)
    play, scratch = world.play, world.scratch
    if play.header.done:
        return
    scratch.effort = scratch.kills = 0
    scratch.shielding = False
    scratch.moved.count = scratch.doomed.count = play.contact_count = 0
    update_avatar(world, action)
    update_sprites(world)
    if play.timer_count:
        run_timers(world)
    run_edge_rules(world)
    run_pair_rules(world)
    # A tick that overran the population cap is the last one anyway, as in the reference.
    if scratch.effort >= MAX_EFFORT and play.log_entries <= MAX_LOG_ENTRIES:
        fail(world, TOO_CROWDED, 0)
    clean_up(world)
    check_endings(world)
    play.header.tick += 1
    _publish(world)


@kernel
def _publish(world: World) -> None:
    """Fill in the parts of the header that the engine itself does not work with."""
    level, header = world.level, world.play.header
    header.used = level.pool_at + world.play.slot_count * _SPRITE_BYTES
    player = sprite_at(world, world.play.player)
    absent = player.handle == NOBODY
    header.avatar_cell = -1 if absent or player.disabled else centre_cell(level, player.rect)
    actions = level.kinds[player.type].actions
    header.action_count = 0 if absent or header.done else actions.count
    for i in range(actions.count):
        header.actions[i] = actions.items[i]
