"""One tick of an object model, in stages. Each stage reads what the earlier ones predicted."""

import math

from fml.models.objects.compiled.ask import ask, pay
from fml.models.objects.compiled.board import bit, end_tick, list_if_active
from fml.models.objects.compiled.candidates import draw_unknowns, pack, unpack
from fml.models.objects.compiled.codes import HEALTH, NOBODY, VANISH, Event
from fml.models.objects.compiled.curiosity import reward_novelty
from fml.models.objects.compiled.layout import MODEL, WORLD, Model, World
from fml.models.objects.compiled.lives import choose_fates, give_births, meet_fate, meet_fates
from fml.models.objects.compiled.moves import carry_avatar, move_avatar, move_others, turn_all
from fml.models.objects.compiled.parts import meet, note_aim, note_butts, wake_active
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, Header
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def _if_legal(header: Header, action: int) -> int:
    for index in range(header.action_count):
        if header.actions[index] == action:
            return action
    return 0


@kernel
def _change_stocks(model: Model, world: World) -> None:
    part, health = world.parts[0], world.stocks[HEALTH]
    for stock in range(model.stock_count if part.slot != NOBODY else 0):
        question = model.stock_questions[stock]
        if question:
            change = ask(model, world, part, question, model.lesson.stock_changes[stock])
            amount = world.stocks[stock] + change
            world.stocks[stock] = amount if stock == HEALTH else max(amount, 0)
            if change:
                event = Event.STOCK_ROSE.value if change > 0 else Event.STOCK_FELL.value
                pay(model, world, event, 0, bit(stock))
    drained = model.lethal_health and world.stocks[HEALTH] <= 0 < health
    if drained and world.avatar == part.slot:
        part.type = world.sprites[part.slot].type
        meet_fate(model, world, part, VANISH)


@kernel
def _pay_contacts(model: Model, world: World) -> None:
    avatar = world.parts[0]
    pay(model, world, Event.TICK.value, 0, 1)
    pay(model, world, Event.AVATAR_TOUCHING.value, 0, avatar.touching)
    pay(model, world, Event.AVATAR_BUMPED.value, 0, avatar.bumped)
    for index in range(1, world.part_count):
        part = world.parts[index]
        if part.pushed:
            pay(model, world, Event.PUSHED_TOUCHING.value, part.type, part.touching)


@kernel
def _weigh_evidence(model: Model, world: World) -> None:
    """A contact that training never saw has none, and a win rests on all the steps before it."""
    header = world.header
    for index in range(world.part_count):
        part = world.parts[index]
        if (index == 0 or part.pushed) and part.touching & ~model.kinds[part.type].contacts:
            header.evidence, world.weakest_leaf = 0.0, -1
    world.unfounded |= header.evidence == 0
    if world.unfounded and header.outcome == WIN:
        header.evidence = 0.0


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    header = world.header
    if header.done:
        return
    if world.candidate_count:
        unpack(state, world)
        if not world.likeliest:
            draw_unknowns(world)
    world.action = header.last_action = _if_legal(header, action)
    world.present_before = world.present
    world.gone = world.born = world.reached = world.struck = world.shot = 0
    header.evidence = math.inf

    wake_active(model, world)
    if model.unstaged:
        choose_fates(model, world)
    else:
        move_avatar(model, world)
    move_others(model, world)
    carry_avatar(model, world)
    note_butts(model, world)
    note_aim(model, world)
    meet(model, world, 0)
    turn_all(model, world)
    elders = world.part_count
    give_births(model, world)
    meet(model, world, elders)
    if not model.unstaged:
        choose_fates(model, world)
    meet_fates(model, world)
    _change_stocks(model, world)
    _pay_contacts(model, world)
    avatar = world.parts[0]
    header.outcome = ask(model, world, avatar, model.ending_question, model.lesson.outcome)

    world.met = avatar.touching | avatar.bumped
    _weigh_evidence(model, world)
    header.done = header.outcome != NO_OUTCOME
    if model.curiosity.seeking and not world.observing:
        reward_novelty(model, world)
    world.first_active = NOBODY
    for index in range(world.part_count - 1, -1, -1):
        list_if_active(model, world, world.parts[index].slot)
    end_tick(model, world)
    if world.candidate_count:
        pack(state, world)
