"""One tick: predict each value or cell, then the ending, the reward, and the legal actions."""

import math

import numpy as np

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.features import fill_neighbours, fill_next, fill_start, read
from fml.models.arrays.compiled.layout import LEAF, MODEL, WORLD_BYTES, Array, Model, Target, World
from fml.models.arrays.compiled.pessimism import clip_to_data, count_cases, penalised
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.facts import FACTS, Facts
from fml_engine.contract.compiled.generator import next_bits, next_float
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import Bytes, entry, kernel


@kernel
def world_of(state: Bytes) -> World:
    world: World = state[:WORLD_BYTES].view(layout.WORLD)[0]
    return world


@kernel
def _trend(model: Model, target: Target, slots: Array) -> float:
    """Return the sum of `weight * prod(feature - centre)` over the target's terms.

    Products clip their features to the data's range, and so do all terms if it `clips_trend`.
    """
    total = 0.0
    for place in range(target.term_count):
        term = target.terms[place]
        product = term.weight
        for factor in range(term.count):
            feature = model.features[target.first_feature + term.factors[factor]]
            value = read(slots, feature)
            if term.count > 1 or target.clips_trend:
                value = min(max(value, feature.low), feature.high)
            product *= value - feature.centre
        total += product
    return total


@kernel
def _call_estimator(model: Model, world: World, target: Target, slots: Array) -> int:
    """Return an estimator's label, or else -1, with its change in place of the first feature."""
    for place in range(target.feature_count):
        slots[layout.SLOTS + place] = read(slots, model.features[target.first_feature + place])
    draw = -1 if world.likeliest else next_bits(world.header.generator, 24)
    address = np.int64(slots[layout.SLOTS :].ctypes.data)
    label = call_back(target.estimator, address, np.int64(target.feature_count), draw)  # type: ignore[arg-type]
    return 0 if label == FAILED else label


@kernel
def _predict(model: Model, world: World, number: int, slots: Array, old: float) -> float:
    """Return the next value of target `number`: walk its tree, and draw an effect of the leaf."""
    target = model.targets[number]
    if target.root == LEAF:
        return old
    node = model.nodes[target.root]
    while node.feature != LEAF:
        above = read(slots, model.features[node.feature]) > node.threshold
        node = model.nodes[node.high if above else node.low]
    world.header.evidence = min(world.header.evidence, node.threshold)
    place = node.high + 1 if world.likeliest else node.low
    if target.estimator:
        place = target.first_effect + _call_estimator(model, world, target, slots)
    elif place < node.high:
        draw = next_float(world.header.generator)
        while place < node.high and draw >= model.options[place].cumulative:
            place += 1
    if target.estimator and place < target.first_effect:
        new = old + slots[layout.SLOTS]
    else:
        option = model.options[place]
        new = option.amount + (old if option.adds_old else 0.0)
        new += _trend(model, target, slots) if option.adds_trend else 0.0
    new = min(max(new, target.low), target.high) if new == new else old
    return float(np.rint(new)) if target.rounds else float(new)


@kernel
def _numbers_of(state: Bytes) -> tuple[Array, Array, Array]:
    """Return the values or cells, and as scratch the next ones and the slots."""
    used = world_of(state).header.used
    now, scratch = state[WORLD_BYTES:used].view(np.float64), state[used:].view(np.float64)
    return now, scratch[: len(now)], scratch[len(now) :]


@kernel
def _is_listed(world: World, action: int) -> bool:
    is_listed = False
    for index in range(world.header.action_count):
        is_listed |= world.header.actions[index] == action
    return is_listed


@kernel
def _predict_legal(model: Model, world: World, now: Array, slots: Array) -> None:
    """List the actions that are predicted legal here, or all if none is."""
    header, evidence, count = world.header, world.header.evidence, 0
    if model.has_masks:
        fill_start(slots, int(model.width), model.is_grid, now, world.custom, 0)
        if model.is_grid:
            anchor = 0
            for cell in range(len(now)):
                if now[cell] < model.width and model.anchors[int(now[cell])]:
                    anchor = cell
            fill_neighbours(slots, now, int(world.columns), model.wraps, anchor)
        for action in range(model.action_count):
            if not _predict(model, world, model.width + 2 + action, slots, 0.0):
                header.actions[count], count = action, count + 1
    for action in range(0 if count else model.action_count):
        header.actions[action] = action
    header.action_count = count if count else model.action_count
    header.evidence, world.predicts_legal = evidence, True


@kernel
def _hash(state: Bytes) -> int:
    digest, world = 1, world_of(state)
    for word in state[WORLD_BYTES : world.header.used].view(np.int64):
        digest = mix(digest, int(word) ^ int(word) >> 32)
    for place in range(world.first_remembered, world.end_remembered):
        bits = int(np.float64(world.custom[place]).view(np.int64))
        digest = mix(digest, bits ^ bits >> 32)
    return digest


@kernel
def _remember(model: Model, world: World, now: Array, action: int) -> None:
    """Make all that is remembered one step older, and add the action and the values `now`."""
    for place in range(world.end_remembered - 1, world.first_remembered - 1, -1):
        source = model.sources[place]
        if source == layout.ONE_STEP_LATER:
            world.custom[place] = world.custom[place - 1]
        else:
            world.custom[place] = action if source == layout.THE_ACTION else now[source]


@entry()
def remember(context: Bytes, state: Bytes, action: int) -> None:
    """Note a step that the real world took from this state."""
    _remember(context.view(MODEL)[0], world_of(state), _numbers_of(state)[0], action)


@kernel
def _unlist_withheld(world: World, state: Bytes) -> None:
    """Take the actions that are withheld in this position off its list, unless none is left."""
    header, digest, unlisted, kept = world.header, _hash(state), 0, 0
    for index in range(header.action_count):
        action, is_withheld = int(header.actions[index]), False
        for place in range(world.withheld_count):
            is_withheld |= world.withheld[place] == mix(digest, action)
        if is_withheld:
            unlisted |= 1 << action
        else:
            header.actions[kept], kept = action, kept + 1
    if kept:
        header.action_count, world.unlisted = kept, world.unlisted | unlisted


@kernel
def _relist(model: Model, world: World) -> None:
    """Put back the actions that were withheld in the last position."""
    header = world.header
    for action in range(model.action_count):
        if world.unlisted >> action & 1:
            header.actions[header.action_count] = action
            header.action_count += 1
    world.unlisted = 0


@entry()
def withhold(state: Bytes, digest: int, action: int) -> None:
    """From now on, do not list an action in the position that has this hash."""
    world = world_of(state)
    if world.withheld_count < layout.MAX_WITHHELD:
        world.withheld[world.withheld_count] = mix(digest, action)
        world.withheld_count += 1
        _unlist_withheld(world, state)


@entry()
def step(context: Bytes, state: Bytes, action: int) -> None:
    """Play one action in place. For a planner, a step without training cases is penalised."""
    model: Model = context.view(MODEL)[0]
    world = world_of(state)
    header, width, is_grid = world.header, int(model.width), model.is_grid
    if header.done:
        return
    now, after, slots = _numbers_of(state)
    is_barred = model.barred[action] != 0 or world.unlisted >> action & 1 != 0
    if (world.is_planning or is_barred) and not _is_listed(world, action):
        if not world.is_planning:
            header.tick, header.last_action, header.evidence = header.tick + 1, action, 0.0
            header.score += min(0.0, model.targets[width + 1].low)
            _remember(model, world, now, action)
            return
        action = int(header.actions[action % header.action_count])  # a plan for another state
    header.evidence = math.inf
    if model.pessimistic:
        header.evidence = 0 if world.distance else world.cases[action]
    is_unsupported, distance = header.evidence == 0, world.distance
    fill_start(slots, width, is_grid, now, world.custom, action)
    for index in range(len(now)):
        after[index] = old = now[index]
        number = int(old) if is_grid else index
        if number < width and model.targets[number].root != LEAF:
            if is_grid:
                fill_neighbours(slots, now, int(world.columns), model.wraps, index)
            after[index] = _predict(model, world, number, slots, old)
        fill_next(slots, width, is_grid, index, old, after[index])
    slots[layout.MARGIN] = _trend(model, model.targets[width], slots)
    slots[layout.ENDED] = ending = _predict(model, world, width, slots, 0.0)
    if is_unsupported:
        clip_to_data(model, slots)
    reward = _predict(model, world, width + 1, slots, 0.0)
    _remember(model, world, now, action)
    for index in range(len(now)):
        now[index] = after[index]
    header.tick, header.last_action, header.done = header.tick + 1, action, ending != layout.GOES_ON
    header.outcome = int(ending == layout.IS_WON) - int(ending == layout.IS_LOST)
    if world.unlisted:
        _relist(model, world)
    if not model.keeps_actions:
        _predict_legal(model, world, now, slots)
    if world.withheld_count:
        _unlist_withheld(world, state)
    if model.pessimistic:
        count_cases(model, world, now)
    if is_unsupported:
        distance = distance if header.done else world.distance
        reward = penalised(model, reward, distance, header.done and ending != layout.IS_WON)
    header.score += reward


@entry()
def list_actions(context: Bytes, state: Bytes) -> None:
    """Predict the legal actions unless they were seen, and if pessimistic, drop the untried."""
    model: Model = context.view(MODEL)[0]
    world = world_of(state)
    now, _, slots = _numbers_of(state)
    if world.predicts_legal:
        world.unlisted = 0
        _predict_legal(model, world, now, slots)
    if world.withheld_count:
        _unlist_withheld(world, state)
    if model.pessimistic:
        count_cases(model, world, now)


@entry()
def position_hash(context: Bytes, state: Bytes) -> int:
    return _hash(state)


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
