"""One tick: each value or cell, then the ending, the reward, and the legal actions."""

import math

import numpy as np

from fml.models.arrays.compiled.inputs import look_around, note_next, note_start, read
from fml.models.arrays.compiled.layout import (
    ENDED,
    GOES_ON,
    IS_LOST,
    IS_WON,
    LEAF,
    MARGIN,
    MODEL,
    SLOTS,
    WORLD,
    WORLD_BYTES,
    Array,
    Model,
    Question,
    World,
)
from fml.models.arrays.compiled.pessimism import clip_to_data, count_cases, penalised
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.facts import FACTS, Facts
from fml_engine.contract.compiled.generator import next_bits, next_float
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def world_of(state: Bytes) -> World:
    world: World = state[:WORLD_BYTES].view(WORLD)[0]
    return world


@kernel
def _trend(model: Model, question: Question, slots: Array) -> float:
    """Products read their inputs within the data's range, and so do all terms if it `is_level`."""
    total = 0.0
    for place in range(question.term_count):
        term = question.terms[place]
        product = term.weight
        for factor in range(term.count):
            source = model.inputs[question.first_input + term.factors[factor]]
            value = read(slots, source)
            if term.count > 1 or question.is_level:
                value = min(max(value, source.low), source.high)
            product *= value - source.centre
        total += product
    return total


@kernel
def _consult(model: Model, world: World, question: Question, slots: Array) -> int:
    """Return an estimator's label, or else -1, with its amount in place of the first input."""
    for place in range(question.input_count):
        slots[SLOTS + place] = read(slots, model.inputs[question.first_input + place])
    draw = -1 if world.likeliest else next_bits(world.header.generator, 24)
    address = np.int64(slots[SLOTS:].ctypes.data)
    label = call_back(question.oracle, address, np.int64(question.input_count), draw)  # type: ignore[arg-type]
    return 0 if label == FAILED else label


@kernel
def _ask(model: Model, world: World, number: int, slots: Array, old: float) -> float:
    question = model.questions[number]
    if question.root == LEAF:
        return old
    node = model.nodes[question.root]
    while node.input != LEAF:
        above = read(slots, model.inputs[node.input]) > node.threshold
        node = model.nodes[node.high if above else node.low]
    world.header.evidence = min(world.header.evidence, node.threshold)
    place = node.high + 1 if world.likeliest else node.low
    if question.oracle:
        place = question.first_answer + _consult(model, world, question, slots)
    elif place < node.high:
        draw = next_float(world.header.generator)
        while place < node.high and draw >= model.options[place].cumulative:
            place += 1
    if question.oracle and place < question.first_answer:
        new = old + slots[SLOTS]
    else:
        option = model.options[place]
        new = option.amount + (old if option.keeps else 0.0)
        new += _trend(model, question, slots) if option.trends else 0.0
    new = min(max(new, question.low), question.high) if new == new else old
    return float(np.rint(new)) if question.rounds else float(new)


@kernel
def _numbers_of(state: Bytes) -> tuple[Array, Array, Array]:
    """Return the values or cells, and as scratch the next ones and the slots."""
    used = world_of(state).header.used
    now, scratch = state[WORLD_BYTES:used].view(np.float64), state[used:].view(np.float64)
    return now, scratch[: len(now)], scratch[len(now) :]


@kernel
def _is_on_offer(world: World, action: int) -> bool:
    found = False
    for index in range(world.header.action_count):
        found |= world.header.actions[index] == action
    return found


@kernel
def _predict_legal(model: Model, world: World, now: Array, slots: Array) -> None:
    """List the actions that the model holds legal here. If it holds none legal, it lists all."""
    header, evidence, count = world.header, world.header.evidence, 0
    if model.has_masks:
        note_start(slots, int(model.width), model.is_grid, now, world.own, 0)
        if model.is_grid:
            anchor = 0
            for cell in range(len(now)):
                if now[cell] < model.width and model.anchors[int(now[cell])]:
                    anchor = cell
            look_around(slots, now, int(world.columns), model.wraps, anchor)
        for action in range(model.action_count):
            if not _ask(model, world, model.width + 2 + action, slots, 0.0):
                header.actions[count], count = action, count + 1
    for action in range(0 if count else model.action_count):
        header.actions[action] = action
    header.action_count = count if count else model.action_count
    header.evidence, world.guesses_legal = evidence, True


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    model: Model = context.view(MODEL)[0]
    world = world_of(state)
    header, width, is_grid = world.header, int(model.width), model.is_grid
    if header.done:
        return
    now, after, slots = _numbers_of(state)
    if (world.is_planners or model.barred[action]) and not _is_on_offer(world, action):
        if not world.is_planners:
            header.tick, header.last_action, header.evidence = header.tick + 1, action, 0.0
            header.score += min(0.0, model.questions[width + 1].low)
            return
        action = int(header.actions[action % header.action_count])  # a plan for another state
    header.evidence = math.inf
    if model.pessimistic:
        header.evidence = 0 if world.distance else world.cases[action]
    is_unfounded, distance = header.evidence == 0, world.distance
    note_start(slots, width, is_grid, now, world.own, action)
    for index in range(len(now)):
        after[index] = old = now[index]
        number = int(old) if is_grid else index
        if number < width and model.questions[number].root != LEAF:
            if is_grid:
                look_around(slots, now, int(world.columns), model.wraps, index)
            after[index] = _ask(model, world, number, slots, old)
        note_next(slots, width, is_grid, index, old, after[index])
    slots[MARGIN] = _trend(model, model.questions[width], slots)
    slots[ENDED] = ending = _ask(model, world, width, slots, 0.0)
    if is_unfounded:
        clip_to_data(model, slots)
    reward = _ask(model, world, width + 1, slots, 0.0)
    for index in range(len(now)):
        now[index] = after[index]
    header.tick, header.last_action, header.done = header.tick + 1, action, ending != GOES_ON
    header.outcome = int(ending == IS_WON) - int(ending == IS_LOST)
    if not model.keeps_actions:
        _predict_legal(model, world, now, slots)
    if model.pessimistic:
        count_cases(model, world, now)
    if is_unfounded:
        distance = distance if header.done else world.distance
        reward = penalised(model, reward, distance, header.done and ending != IS_WON)
    header.score += reward


@entry()
def list_actions(context: Bytes, state: Bytes) -> None:
    """Predict the legal actions unless they were seen, and if pessimistic, drop the untried."""
    model: Model = context.view(MODEL)[0]
    world = world_of(state)
    now, _, slots = _numbers_of(state)
    if world.guesses_legal:
        _predict_legal(model, world, now, slots)
    if model.pessimistic:
        count_cases(model, world, now)


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    digest = 1
    for word in state[WORLD_BYTES : world_of(state).header.used].view(np.int64):
        digest = mix(digest, int(word) ^ int(word) >> 32)
    return digest


@entry()
def describe(context: Bytes, state: Bytes, memory: Bytes) -> None:
    facts: Facts = memory.view(FACTS)[0]
    model: Model = context.view(MODEL)[0]
    facts.avatar.type, facts.scenery_key = -1, 1
    facts.columns = facts.rows = facts.type_count = facts.contact_count = 0
    facts.scenery_count = facts.sprite_count = 0
    facts.value_count = 0 if model.is_grid else model.width
    now = state[WORLD_BYTES : world_of(state).header.used].view(np.float64)
    for index in range(facts.value_count):
        facts.values[index] = now[index]
