"""The actors, which are the sprites that take part in a tick, and their contacts.

The avatar and the sprites of active types always act. Any other sprite sleeps, and costs nothing,
until an actor touches it.
"""

from fml.models.objects.compiled import codes, layout
from fml.models.objects.compiled.board import bit, direction_bits, overlap_at
from fml.models.objects.compiled.codes import NOBODY, Frame
from fml.models.objects.compiled.layout import Actor, Model, World
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel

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
    index = world.board.sprites[slot].actor
    return index < world.actor_count and world.actors[index].slot == slot


@kernel
def actor_of(world: World, slot: int) -> Actor:
    """Return the actor of a sprite that has one."""
    return world.actors[world.board.sprites[slot].actor]


@kernel
def impact_target(model: Model, actor: Actor) -> int:
    """Return the target of an actor's impact; 0 if it has none, or has met only the ground."""
    info = model.types[actor.type]
    return info.targets[codes.Stage.IMPACT.value] if actor.met & ~info.ground else 0


@kernel
def wake(model: Model, world: World, slot: int) -> Actor:
    """Return the actor of a sprite in this tick, making one if it has none yet."""
    sprite = world.board.sprites[slot]
    if is_actor(world, slot):
        return world.actors[sprite.actor]
    sprite.actor = world.actor_count
    world.actor_count += 1
    actor = world.actors[sprite.actor]
    actor.slot, actor.type, actor.old_x, actor.old_y = slot, sprite.type, sprite.x, sprite.y
    actor.dx = actor.dy = actor.met = actor.touching = actor.stopped_by = actor.fate = 0
    actor.hitter = actor.partner = NOBODY
    actor.carried = actor.has_collided = actor.newborn = False
    actor.unsettled, actor.fate_probability = True, 1.0
    frame = model.types[sprite.type].frame
    fx, fy = action_vector(world.action if frame == Frame.ACTION.value else 0)
    if fx == 0 and fy == 0:
        fx, fy = (1, 0) if frame == Frame.ABSOLUTE.value else main_axis(sprite.ox, sprite.oy)
    actor.fx, actor.fy = fx, fy
    return actor


@kernel
def wake_active(model: Model, world: World) -> None:
    """Begin a tick's list of actors: the avatar, then the sprites of active types."""
    world.actor_count = 0
    wake(model, world, world.avatar)
    slot = world.first_active
    while slot != NOBODY:
        wake(model, world, slot)
        slot = world.board.sprites[slot].next_listed + 0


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
    board, sprite = world.board, world.board.sprites[actor.slot]
    actor.touching = overlap_at(model, board, actor.slot, 0, 0)
    actor.met |= actor.touching
    actor.unsettled = board.overlap_count > 0
    for index in range(board.overlap_count):
        slot = board.overlapping[index]
        other = board.sprites[slot]
        if actor.partner == NOBODY and (other.ox != 0 or other.oy != 0):
            actor.partner = slot
        if is_actor(world, slot) or (wakes and model.types[other.type].responsive):
            touched = wake(model, world, slot)
            touched.met |= bit(sprite.type)
            if is_final:
                touched.touching |= bit(sprite.type)
            if actor.dx or actor.dy:
                touched.hitter = actor.slot
            if touched.partner == NOBODY and (sprite.ox != 0 or sprite.oy != 0):
                touched.partner = actor.slot


@kernel
def count_contacts(model: Model, world: World) -> None:
    """Bring the counters and timers of contacts up to date. Training keeps all timers."""
    after = world.header.tick + 1
    for index in range(world.actor_count if model.has_counters else 0):
        actor = world.actors[index]
        sprite, counted = world.board.sprites[actor.slot], model.types[actor.type].counted
        for counter in range(codes.COUNTERS if counted[0] and actor.slot != NOBODY else 0):
            if actor.met & counted[counter]:
                sprite.contacts[counter] = min(sprite.contacts[counter] + 1, MAX_COUNT)
                sprite.met_at = after
    timed = world.actors[0].met & (-1 if model.recorder.enabled else model.timed)
    for type_id in range(model.type_count if timed else 0):
        if timed & bit(type_id):
            world.timers[layout.MET_TIMER][type_id] = after
