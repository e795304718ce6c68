"""The actors, which are the sprites that take part in a tick, and their contacts.

The avatar and the sprites of active types always act. Any other sprite sleeps, and costs nothing,
until an actor touches it.
"""

from fml.models.objects.compiled import codes, layout
from fml.models.objects.compiled.board import bit, direction_bits, overlap_at
from fml.models.objects.compiled.codes import NOBODY, Frame
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Model, World, actor_at, sprite_in, type_info
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import inlined, kernel

UP, LEFT, DOWN, RIGHT, USE = 1, 2, 3, 4, 5  # as actions
MAX_COUNT = 255  # of a sprite's contacts, or children
_FIRST_BYSTANDERS = 30  # of each type


@kernel
def action_vector(action: int) -> tuple[int, int]:
    """Return an action's unit vector, with y downwards; (0, 0) for NIL and USE."""
    return int(action == RIGHT) - int(action == LEFT), int(action == DOWN) - int(action == UP)


@kernel
def main_axis(x: float, y: float) -> tuple[int, int]:
    """Return the unit vector along an axis that is closest to a vector; right for zero."""
    if abs(y) > abs(x):
        return 0, 1 if y > 0 else -1
    return -1 if x < 0 else 1, 0


@kernel
def in_frame(actor: Actor, dx: float, dy: float) -> int:
    """Return the direction bits of a vector in an actor's frame.

    The side of a horizontal frame is down, and that of a vertical one is right.
    """
    return direction_bits(dx * actor.fx + dy * actor.fy, dx * abs(actor.fy) + dy * abs(actor.fx))


@kernel
def from_frame(actor: Actor, forward: int, side: int) -> tuple[int, int]:
    """Return the x and y of a vector that is given in an actor's frame."""
    return forward * actor.fx + side * abs(actor.fy), forward * actor.fy + side * abs(actor.fx)


@kernel
def is_actor(world: World, slot: int) -> bool:
    index = sprite_in(world.board, slot).actor
    return index < world.actor_count and world.actors[index].slot == slot


@kernel
def actor_of(world: World, slot: int) -> Actor:
    """Return the actor of a sprite that has one."""
    return world.actors[sprite_in(world.board, slot).actor]


@kernel
def target_of(model: Model, actor: Actor, stage: int) -> int:
    """Return an actor's target in a stage, or 0."""
    return type_info(model, actor.type).targets[stage]


@kernel
def impact_target(model: Model, actor: Actor) -> int:
    """Return the target of an actor's impact; 0 if it has none, or has met only the ground."""
    info = model.types[actor.type]
    return info.targets[codes.Stage.IMPACT.value] if actor.met & ~info.ground else 0


@kernel
def wake(model: Model, world: World, slot: int) -> Actor:
    """Return the actor of a sprite in this tick, making one if it has none yet."""
    return actor_of(world, slot) if is_actor(world, slot) else _add_actor(model, world, slot)


@inlined
def _add_actor(model: Model, world: World, slot: int) -> Actor:
    sprite, actor = sprite_in(world.board, slot), actor_at(world, world.actor_count)
    sprite.actor, type_id = world.actor_count, sprite.type + 0
    world.actor_count += 1
    actor.slot, actor.type, actor.old_x, actor.old_y = slot, type_id, sprite.x, sprite.y
    actor.mask = bit(type_id) if slot != NOBODY else 0
    world.acting |= actor.mask
    actor.dx = actor.dy = actor.met = actor.touching = actor.stopped_by = actor.fate = 0
    actor.hitter = actor.partner = NOBODY
    actor.carried = actor.has_collided = actor.newborn = False
    actor.unsettled, actor.fate_probability = True, 1.0
    frame, fx, fy = type_info(model, type_id).frame, 1, 0
    if frame == Frame.ACTION.value and UP <= world.action <= RIGHT:
        fx, fy = action_vector(world.action)
    elif frame != Frame.ABSOLUTE.value:
        fx, fy = main_axis(sprite.ox, sprite.oy)
    actor.fx, actor.fy = fx, fy
    return actor


@kernel
def wake_active(model: Model, world: World) -> None:
    """Begin a tick's list of actors: the avatar, then the sprites of active types."""
    world.actor_count = 0
    _add_actor(model, world, world.avatar)
    slot, world.acting = world.first_active, 0
    while slot != NOBODY:
        _add_actor(model, world, slot)
        slot = sprite_in(world.board, slot).next_listed + 0


@kernel
def end_of(world: World, types: int) -> int:
    """Return an index from which on no actor is of these types."""
    return world.actor_count if world.acting & types else 1


@kernel
def wake_bystander(model: Model, world: World) -> None:
    """Wake a random sleeper for training, or "vanishes" would fit as well as "if touched".

    One is also woken of each type that has hardly had any, so that a first case makes a rule.
    """
    recorder, count, scarce = model.recorder, world.board.slot_count, 0
    for type_id in range(model.type_count):
        if model.types[type_id].responsive and recorder.bystanders[type_id] < _FIRST_BYSTANDERS:
            scarce |= bit(type_id) & world.present
    first = next_int(recorder.generator, count)
    for turn in range(count if scarce else 1):
        slot = (first + turn) % count
        type_id = world.board.sprites[slot].type + 0
        if type_id >= 0 and model.types[type_id].responsive and (scarce & bit(type_id) or not turn):
            wake(model, world, slot)
            recorder.bystanders[type_id] += 1
            scarce &= ~bit(type_id)


@kernel
def meet(model: Model, world: World, actor: Actor, wakes: bool, is_final: bool) -> None:
    """Note what an actor overlaps now, on both sides. If it `wakes`, sleepers become actors."""
    actor.touching = overlap_at(model, world.board, actor.slot, 0, 0)
    actor.met |= actor.touching
    actor.unsettled = world.board.overlap_count > 0
    if actor.unsettled:
        _touch(model, world, actor, wakes, is_final)


@kernel
def _touch(model: Model, world: World, actor: Actor, wakes: bool, is_final: bool) -> None:
    keep_apart()
    board, sprite = world.board, sprite_in(world.board, actor.slot)
    for index in range(board.overlap_count):
        slot = board.overlapping[index]
        other = sprite_in(board, slot)
        if actor.partner == NOBODY and (other.ox != 0 or other.oy != 0):
            actor.partner = slot
        if is_actor(world, slot) or (wakes and type_info(model, other.type + 0).responsive):
            touched = wake(model, world, slot)
            touched.met |= actor.mask
            if is_final:
                touched.touching |= actor.mask
            if actor.dx or actor.dy:
                touched.hitter = actor.slot
            if touched.partner == NOBODY and (sprite.ox != 0 or sprite.oy != 0):
                touched.partner = actor.slot


@kernel
def count_contacts(model: Model, world: World) -> None:
    """Bring the counters and timers of contacts up to date. Training keeps all timers."""
    after = world.header.tick + 1
    for index in range(end_of(world, model.counting)):
        actor = world.actors[index]
        if not actor.mask & model.counting:
            continue
        sprite, counted = sprite_in(world.board, actor.slot), type_info(model, actor.type).counted
        for counter in range(codes.COUNTERS):
            if actor.met & counted[counter]:
                sprite.contacts[counter] = min(sprite.contacts[counter] + 1, MAX_COUNT)
                sprite.met_at = after
    timed = world.actors[0].met & (-1 if model.recorder.enabled else model.timed)
    for type_id in range(model.type_count if timed else 0):
        if timed & bit(type_id):
            world.timers[layout.MET_TIMER][type_id] = after
