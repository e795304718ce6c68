"""The first stages of a step: the avatar's move, its pushes, the other moves, and headings."""

from fml.models.objects.compiled.ask import ask
from fml.models.objects.compiled.board import bit, move_to, overlap
from fml.models.objects.compiled.codes import NOBODY, Gait, Turn
from fml.models.objects.compiled.effects import destination, heading_after
from fml.models.objects.compiled.layout import (
    CARRY_ANSWER,
    MOVE_ANSWER,
    TURN_ANSWER,
    Model,
    Part,
    World,
)
from fml.models.objects.compiled.parts import direction_of, wake
from fml.models.objects.compiled.probes import look
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.jit import kernel


@kernel
def _pick(world: World, target: int) -> int:
    """Return a sprite of a type, by chance unless the likeliest is wanted; or `NOBODY`."""
    if world.counts[target] == 0:
        return NOBODY
    skip = 0 if world.likeliest else next_int(world.header.generator, world.counts[target])
    for slot in range(1, world.slot_count):
        if world.sprites[slot].type == target:
            if skip == 0:
                return slot
            skip -= 1
    return NOBODY


@kernel
def _make_move(model: Model, world: World, part: Part) -> None:
    if part.choice <= 0:
        return
    move = model.moves[part.choice]
    if move.gait != Gait.JUMP.value:
        x, y = destination(model, world, part, move)
        move_to(model, world, part.slot, x, y)
        return
    goal = _pick(world, move.target)
    if goal != NOBODY:
        move_to(model, world, part.slot, int(world.sprites[goal].x), int(world.sprites[goal].y))


@kernel
def _choose_move(model: Model, world: World, part: Part, question: int) -> None:
    if question:
        truth = model.lesson.answers[part.slot][MOVE_ANSWER]
        part.choice = ask(model, world, part, question, truth)


@kernel
def move_avatar(model: Model, world: World) -> None:
    """Move the avatar, then each pushable that it or an earlier pushed sprite lands on."""
    part = world.parts[0]
    if part.slot == NOBODY:
        return
    kind = model.kinds[part.type]
    dx, dy = direction_of(world.action)
    pushing = dx != dy and kind.push_question and look(model, world, part, 1, 0) & model.pushable
    if not (pushing and model.lesson.teaching):
        _choose_move(model, world, part, kind.move_question)
    if pushing and (part.choice or model.lesson.teaching):
        _choose_move(model, world, part, kind.push_question)
    _make_move(model, world, part)
    while part.choice > 0 and model.pushable:
        sprite, next_slot = world.sprites[part.slot], NOBODY
        overlap(model, world, part.slot, sprite.x, sprite.y)
        for found in range(world.found_count):
            slot = world.found[found]
            if bit(world.sprites[slot].type) & model.pushable:  # noqa: SIM102
                if not wake(model, world, slot).pushed:
                    next_slot = slot
        if next_slot == NOBODY:
            return
        part = wake(model, world, next_slot)
        part.pushed = True
        _choose_move(model, world, part, model.kinds[part.type].move_question)
        _make_move(model, world, part)


@kernel
def _moves_itself(model: Model, part: Part) -> bool:
    if model.unstaged:
        return part.slot != NOBODY
    return part.slot != NOBODY and bit(part.type) & (model.pushable | model.category_types[0]) == 0


@kernel
def move_others(model: Model, world: World) -> None:
    """All choose before any moves, so that their order does not matter."""
    for index in range(world.part_count):
        part = world.parts[index]
        if _moves_itself(model, part):
            _choose_move(model, world, part, model.kinds[part.type].move_question)
    for index in range(world.part_count):
        if _moves_itself(model, world.parts[index]):
            _make_move(model, world, world.parts[index])


@kernel
def carry_avatar(model: Model, world: World) -> None:
    """Of the things under it that have just moved, one may take it along."""
    part = world.parts[0]
    sprite, question = world.sprites[part.slot], model.kinds[part.type].carry_question
    if part.slot == NOBODY or not question:
        return
    overlap(model, world, part.slot, sprite.x, sprite.y)
    for found in range(world.found_count):
        other = world.sprites[world.found[found]]
        if other.moved_at > world.header.tick:
            part.touching |= bit(other.type)
    if not part.touching:
        return
    carrier = ask(model, world, part, question, model.lesson.answers[part.slot][CARRY_ANSWER]) - 1
    overlap(model, world, part.slot, sprite.x, sprite.y)
    for found in range(world.found_count):
        other = world.sprites[world.found[found]]
        if other.type == carrier and other.moved_at > world.header.tick:
            its = world.parts[other.part]
            if its.choice > 0 and model.moves[its.choice].gait == Gait.STEP.value:
                x, y = sprite.x + other.x - its.old_x, sprite.y + other.y - its.old_y
                move_to(model, world, part.slot, x, y)
                return


@kernel
def turn_all(model: Model, world: World) -> None:
    for index in range(world.part_count):
        part = world.parts[index]
        question = model.kinds[part.type].turn_question
        if not question or part.slot == NOBODY:
            continue
        sprite = world.sprites[part.slot]
        turn = ask(model, world, part, question, model.lesson.answers[part.slot][TURN_ANSWER])
        if turn != Turn.KEEP.value:
            sprite.ox, sprite.oy = heading_after(world, part, turn)
