"""Follow observed ticks, and explain each by a step that is conditioned on its result.

The state takes the observed sprites, so errors never accumulate. The step is played on a copy, and
supplies what no observation shows: attempted moves, speeds, counters, parents and the belief. In
training it also records the rows.

The last move of a removed sprite is unseen. If its type moves at random, each direction is tried,
one sprite at a time, and the move is kept that makes the rest of the tick likeliest.
"""

from numba import types

from fml.models.objects.compiled import board, layout, ticks
from fml.models.objects.compiled.actors import actor_of, is_actor
from fml.models.objects.compiled.candidates import copy_bytes, pack
from fml.models.objects.compiled.codes import (
    BACK,
    COUNTERS,
    FORWARD,
    NOBODY,
    NOWHERE,
    OTHER_SIDE,
    SIDE,
    Anchor,
    Stage,
)
from fml.models.objects.compiled.layout import MODEL, RECORDER_WORDS, WORLD, Model, World
from fml.models.objects.compiled.observed import has_turned, survives
from fml.models.objects.compiled.ticks import Numbers, Speeds, Tick, Ticks
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.interface import STEP, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel

_MISSED = -7.0  # the log-likelihood of an event that the step did not ask about
_STORE = BYTES, types.int32[::1]
_MOST_TRIED = 3  # removed sprites of one tick
_TRIALS_A_TICK, _MOST_SPARE_TRIALS = 1, 40  # so trials at most double the time of a replay
_SCORING_TICKS = 150  # that are all recorded, of those with the same gain


@kernel
def _play(step: Step, context: Bytes, before: Bytes, work: Bytes, action: int, trial: bool) -> None:
    copy_bytes(before, 0, work, 0, before.view(WORLD)[0].header.used + 0)
    world: World = work.view(WORLD)[0]
    world.conditioning, world.trial, world.header.done = True, trial, False
    step(context, work, action)


@kernel
def _count_unexplained(old: World, explained: World) -> int:
    """Count the sleepers that were removed or changed, and the births without a cause."""
    observed, count = explained.observed, 0
    for slot in range(1, old.board.slot_count):
        if old.board.sprites[slot].type >= 0 and observed.heirs[slot] != slot:
            count += not is_actor(explained, slot)
    for index in range(observed.newborn_count):
        count += observed.newborns[index] != NOBODY
    return count


@kernel
def _matches_observation(model: Model, explained: World) -> bool:
    """Tell whether a conditioned step has ended with just the observed sprites and resources."""
    observed, surplus = explained.observed, 0
    for slot in range(1, explained.board.slot_count):
        sprite, heir = explained.board.sprites[slot], observed.board.sprites[observed.heirs[slot]]
        if sprite.type < 0:
            continue
        if sprite.type != heir.type or sprite.x != heir.x or sprite.y != heir.y:
            return False
        if has_turned(sprite, heir):
            return False
        surplus += 1
    for slot in range(1, observed.board.slot_count):
        surplus -= observed.board.sprites[slot].type >= 0
    for resource in range(model.resource_count):
        if explained.resources[resource] != observed.resources[resource]:
            return False
    return surplus == 0


@kernel
def _trial(step: Step, context: Bytes, before: Bytes, work: Bytes, action: int) -> float:
    """Play a step that will not count, and return its log-likelihood."""
    _play(step, context, before, work, action, True)
    world: World = work.view(WORLD)[0]
    world.observed.spare_trials -= 1
    return world.log_likelihood + _MISSED * _count_unexplained(before.view(WORLD)[0], world)


@kernel
def _choose_last_moves(step: Step, context: Bytes, before: Bytes, work: Bytes, action: int) -> None:
    """Set `observed.last_moves`, by coordinate ascent on the likelihood of the tick."""
    model: Model = context.view(MODEL)[0]
    old: World = before.view(WORLD)[0]
    world: World = work.view(WORLD)[0]
    after, assumed, tried = world.observed.board, world.observed.last_moves, 0
    for slot in range(old.board.slot_count):
        assumed[slot] = 0
    most, is_current = 0.0, False  # whether `work` holds the step with the moves assumed so far
    for slot in range(1, old.board.slot_count):
        sprite = old.board.sprites[slot]
        kept = after.sprites[slot].type >= 0 and after.sprites[slot].born_at <= old.header.tick
        if sprite.type < 0 or kept or tried == _MOST_TRIED or world.observed.spare_trials < 0:
            continue
        if not model.targets[model.types[sprite.type].targets[Stage.MOVE.value]].random:
            continue
        if not is_current:
            most = _trial(step, context, before, work, action)
        is_current = True
        if not is_actor(world, slot):
            continue
        is_clear = actor_of(world, slot).fate_probability > 0.5 and not world.surprised
        if world.observed.heirs[slot] != NOBODY or (
            is_clear and not _count_unexplained(old, world)
        ):
            continue
        best, is_current, tried = 0, False, tried + 1
        for direction in (FORWARD, BACK, SIDE, OTHER_SIDE, NOWHERE):
            assumed[slot] = direction
            fit = _trial(step, context, before, work, action)
            if fit > most + 1e-6:
                best, most = direction, fit
        assumed[slot] = best


@kernel
def _keep_unseen(model: Model, world: World, state: Bytes, work: Bytes) -> None:
    """Copy to a state what only the conditioned step knows."""
    explained: World = work.view(WORLD)[0]
    heirs = explained.observed.heirs
    for index in range(explained.actor_count):
        actor = explained.actors[index]
        if actor.slot == NOBODY:
            continue
        if heirs[actor.slot] == NOBODY:
            if actor.newborn:
                board.count_birth(world, actor.type)
                world.timers[layout.GONE_TIMER][actor.type] = world.header.tick + 1
            continue
        source, sprite = explained.board.sprites[actor.slot], world.board.sprites[heirs[actor.slot]]
        if source.type != sprite.type:
            continue
        sprite.born_at, sprite.moved_at = source.born_at, source.moved_at
        sprite.last_direction, sprite.run = source.last_direction, source.run
        sprite.met_at, sprite.speed, sprite.children = source.met_at, source.speed, source.children
        has_parent = source.parent < explained.board.slot_count
        sprite.parent = heirs[source.parent] if has_parent else NOBODY
        for counter in range(COUNTERS):
            sprite.contacts[counter] = source.contacts[counter]
    for type_id in range(model.type_count):
        world.timers[layout.MET_TIMER][type_id] = explained.timers[layout.MET_TIMER][type_id]
    world.avatar_contacts, world.shot = explained.avatar_contacts, explained.shot
    world.shot_cell, world.contact_cell = explained.shot_cell, explained.contact_cell
    world.played = explained.played
    for index in range(explained.candidate_count):
        unknown = explained.candidates[index].unknown + 0
        if unknown < 0 or (heirs[unknown] == unknown and not _is_new(world, unknown)):
            world.candidates[world.candidate_count] = explained.candidates[index]
            world.candidate_count += 1
    pack(state, world)


@kernel
def _is_new(world: World, slot: int) -> bool:
    return world.board.sprites[slot].born_at > world.header.tick


@kernel
def _count_missed(model: Model, old: World, explained: World) -> None:
    """Count each type's events, and those that came to a sleeper, which needs it to be active."""
    recorder, after = model.recorder, explained.observed.board
    explained.header.tick = old.header.tick
    for slot in range(1, old.board.slot_count):
        sprite, heir = old.board.sprites[slot], after.sprites[slot]
        if sprite.type < 0:
            continue
        turned = has_turned(sprite, heir) and not model.pushable >> sprite.type & 1
        if not survives(explained, slot) or turned:
            recorder.events[sprite.type] += 1
            recorder.missed[sprite.type] += not is_actor(explained, slot)
    for index in range(explained.actor_count):
        actor = explained.actors[index]
        if actor.slot != NOBODY:
            recorder.met[actor.type] |= actor.met
            parent = explained.board.sprites[actor.slot].parent
            if actor.newborn and parent != NOBODY and parent < old.board.slot_count:
                recorder.events[old.board.sprites[parent].type] += 1
            elif actor.newborn and parent == NOBODY:
                _blame_sleepers(model, old, explained, explained.observed.heirs[actor.slot])
    for index in range(explained.observed.newborn_count):
        if explained.observed.newborns[index] != NOBODY:
            _blame_sleepers(model, old, explained, explained.observed.newborns[index])


@kernel
def _blame_sleepers(model: Model, old: World, explained: World, newborn: int) -> None:
    """Count a birth without a parent for the first sleeper near it that could be one."""
    child = explained.observed.board.sprites[newborn]
    for slot in range(1, old.board.slot_count):
        sprite = old.board.sprites[slot]
        near = max(abs(sprite.x - child.x), abs(sprite.y - child.y)) <= model.block
        if sprite.type >= 0 and near and not is_actor(explained, slot):
            info = model.types[sprite.type]
            for rule in range(info.first_birth, info.first_birth + info.birth_count):
                birth = model.births[rule]
                fits = sprite.x + birth.x == child.x and sprite.y + birth.y == child.y
                loose = birth.anchor != Anchor.NEW.value or model.types[birth.child].moves_at_birth
                if birth.child == child.type and (fits or loose):
                    model.recorder.missed_births[sprite.type] += 1
                    return


@kernel
def _sample_scoring_tick(model: Model, gain: float) -> None:
    """Decide whether a tick that scored is recorded: ever more rarely for a common gain."""
    recorder = model.recorder
    place = mix(1, int(gain * 1024)) % len(recorder.gains)
    recorder.gains[place] += 1
    cases = max(1.0, recorder.gains[place] / _SCORING_TICKS)
    recorder.score_cases = cases if next_float(recorder.generator) * cases < 1 else 0.0


@entry(
    types.int64(
        STEP, BYTES, BYTES, BYTES, BYTES, *ticks.OBSERVATIONS, ticks.constant("f4"), *_STORE
    )
)
def replay(
    step: Step,
    context: Bytes,
    state: Bytes,
    before: Bytes,
    work: Bytes,
    observations: Ticks,
    amounts: Numbers,
    objects: Objects,
    gone: Numbers,
    numbers: Numbers,
    speeds: Speeds,
    stored: Bytes,
    ends: Numbers,
) -> int:
    """Follow some ticks, and return how many: all, unless the recorder or `stored` is full.

    `before` and `work` are scratch worlds. `amounts` is [ticks, resources]. Unless `stored` is
    empty, the used bytes of the state after each tick go there, one state after another, and
    `ends` gets the end of each.
    """
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    explained: World = work.view(WORLD)[0]
    offset = 0
    for played in range(len(observations)):
        if len(stored) and offset + len(state) > len(stored):
            return played
        spare = explained.observed.spare_trials + _TRIALS_A_TICK if played else _MOST_SPARE_TRIALS
        explained.observed.spare_trials = min(spare, _MOST_SPARE_TRIALS)
        if model.recorder.enabled and model.recorder.word_count > RECORDER_WORDS // 2:
            return played
        tick: Tick = observations[played]
        copy_bytes(state, 0, before, 0, world.header.used + 0)
        world.candidate_count = 0
        ticks.take_in(model, state, work, tick, objects, gone, numbers, speeds)
        for resource in range(model.resource_count):
            amount = amounts[played, resource]
            world.resources[resource] = explained.observed.resources[resource] = amount
        pack(state, world)
        if tick.follows:
            explained.observed.ending, explained.observed.gain = tick.outcome, tick.gain
            if model.recorder.enabled:
                model.recorder.frame = tick.frame
                _sample_scoring_tick(model, tick.gain)
            _choose_last_moves(step, context, before, work, tick.action)
            _play(step, context, before, work, tick.action, False)
            world.header.generator.state = explained.header.generator.state
            _keep_unseen(model, world, state, work)
            is_unexplained = explained.unexplained or not _matches_observation(model, explained)
            world.contradicted = explained.contradicted or is_unexplained
            if model.recorder.enabled:
                model.recorder.unexplained += is_unexplained
                _count_missed(model, before.view(WORLD)[0], explained)
        for type_id in range(model.type_count):
            fewest, count = model.curiosity.fewest[type_id], world.counts[type_id]
            model.curiosity.fewest[type_id] = min(fewest, count) if tick.follows else count
        ticks.end_observed_tick(model, world)
        if len(stored):
            copy_bytes(state, 0, stored, offset, world.header.used + 0)
            ends[played] = offset = offset + world.header.used
    return len(observations)
