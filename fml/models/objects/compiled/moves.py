"""The first stages of a step: the avatar's move, its pushes, the other moves, and headings."""

from fml.models.objects.compiled import layout
from fml.models.objects.compiled.actors import action_vector, wake
from fml.models.objects.compiled.board import bit, move_to, overlap
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, NOBODY, MoveKind, Turn
from fml.models.objects.compiled.effects import destination, heading_after
from fml.models.objects.compiled.layout import Actor, Model, World
from fml.models.objects.compiled.predict import predict
from fml.models.objects.compiled.raw_features import look
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel


@kernel
def _pick_sprite(world: World, type_id: int) -> int:
    """Return a random sprite of a type, or the first if `world.likeliest`; `NOBODY` if none."""
    if world.counts[type_id] == 0:
        return NOBODY
    skip = 0 if world.likeliest else next_int(world.header.generator, world.counts[type_id])
    for slot in range(1, world.slot_count):
        if world.sprites[slot].type == type_id:
            if skip == 0:
                return slot
            skip -= 1
    return NOBODY


@kernel
def _apply_move(model: Model, world: World, actor: Actor) -> None:
    if actor.move <= 0:
        return
    move = model.moves[actor.move]
    if move.kind != MoveKind.JUMP.value:
        x, y = destination(model, world, actor, move)
        move_to(model, world, actor.slot, x, y)
        return
    goal = _pick_sprite(world, move.onto)
    if goal != NOBODY:
        move_to(model, world, actor.slot, int(world.sprites[goal].x), int(world.sprites[goal].y))


@kernel
def _predict_move(model: Model, world: World, actor: Actor, target: int) -> None:
    if target:
        true_label = model.recorder.true_effects[actor.slot][layout.MOVE_EFFECT]
        actor.move = predict(model, world, actor, target, true_label)


@kernel
def move_avatar(model: Model, world: World) -> None:
    """Move the avatar, then each pushable that it or an earlier pushed sprite lands on.

    With a pushable ahead, the push target overrides a move that the move target allows. Teacher
    forcing records such a tick for the push target only.
    """
    actor = world.actors[0]
    if actor.slot == NOBODY:
        return
    info = model.types[actor.type]
    dx, dy = action_vector(world.action)
    pushing = dx != dy and info.push_target and look(model, world, actor, 1, 0) & model.pushable
    if not (pushing and model.recorder.teacher_forcing):
        _predict_move(model, world, actor, info.move_target)
    if pushing and (actor.move or model.recorder.teacher_forcing):
        _predict_move(model, world, actor, info.push_target)
    _apply_move(model, world, actor)
    while actor.move > 0 and model.pushable:
        sprite, next_slot = world.sprites[actor.slot], NOBODY
        overlap(model, world, actor.slot, sprite.x, sprite.y)
        for index in range(world.overlap_count):
            slot = world.overlapping[index]
            if bit(world.sprites[slot].type) & model.pushable:  # noqa: SIM102
                if not wake(model, world, slot).pushed:
                    next_slot = slot
        if next_slot == NOBODY:
            return
        actor = wake(model, world, next_slot)
        actor.pushed = True
        _predict_move(model, world, actor, model.types[actor.type].move_target)
        _apply_move(model, world, actor)


@kernel
def _moves_itself(model: Model, actor: Actor) -> bool:
    already_moved = 0 if model.unstaged else model.pushable | model.category_types[AVATAR_CATEGORY]
    return actor.slot != NOBODY and bit(actor.type) & already_moved == 0


@kernel
def move_others(model: Model, world: World) -> None:
    """Move the actors that move by themselves. All are predicted first, so order is irrelevant."""
    for index in range(world.actor_count):
        actor = world.actors[index]
        if _moves_itself(model, actor):
            _predict_move(model, world, actor, model.types[actor.type].move_target)
    for index in range(world.actor_count):
        if _moves_itself(model, world.actors[index]):
            _apply_move(model, world, world.actors[index])


@kernel
def carry_avatar(model: Model, world: World) -> None:
    """Predict whether a sprite that has just moved under the avatar takes it along."""
    actor = world.actors[0]
    sprite, target = world.sprites[actor.slot], model.types[actor.type].carry_target
    if actor.slot == NOBODY or not target:
        return
    overlap(model, world, actor.slot, sprite.x, sprite.y)
    for index in range(world.overlap_count):
        other = world.sprites[world.overlapping[index]]
        if other.moved_at > world.header.tick:
            actor.touching |= bit(other.type)
    if not actor.touching:
        return
    true_label = model.recorder.true_effects[actor.slot][layout.CARRY_EFFECT]
    carrier = predict(model, world, actor, target, true_label) - 1
    overlap(model, world, actor.slot, sprite.x, sprite.y)
    for index in range(world.overlap_count):
        other = world.sprites[world.overlapping[index]]
        if other.type == carrier and other.moved_at > world.header.tick:
            vehicle = world.actors[other.actor]
            if vehicle.move > 0 and model.moves[vehicle.move].kind == MoveKind.STEP.value:
                x, y = sprite.x + other.x - vehicle.old_x, sprite.y + other.y - vehicle.old_y
                move_to(model, world, actor.slot, x, y)
                return


@kernel
def turn_all(model: Model, world: World) -> None:
    """Predict each actor's new heading."""
    for index in range(world.actor_count):
        actor = world.actors[index]
        target = model.types[actor.type].turn_target
        if not target or actor.slot == NOBODY:
            continue
        sprite = world.sprites[actor.slot]
        true_label = model.recorder.true_effects[actor.slot][layout.TURN_EFFECT]
        turn = predict(model, world, actor, target, true_label)
        if turn != Turn.KEEP.value:
            sprite.ox, sprite.oy = heading_after(world, actor, turn)
