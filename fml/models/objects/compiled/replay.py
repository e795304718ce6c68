"""Teacher forcing: replay an episode through `step`, with the true effects in place of the trees.

Each tick is stepped on a scratch copy, which records the training rows. The state itself then
takes the observed changes, so errors never accumulate.
"""

from typing import Annotated, Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from fml.models.objects.compiled.actors import is_actor
from fml.models.objects.compiled.codes import NOBODY, TYPE_SLOTS
from fml.models.objects.compiled.follow import CHANGE, Changes, Slots, apply_changes
from fml.models.objects.compiled.layout import (
    BIRTHS_EFFECT,
    FATE_EFFECT,
    MODEL,
    RECORDER_WORDS,
    WORLD,
    Model,
    World,
)
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.interface import COPY, STEP, Copy, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, entry, i32, i64


class Effect:
    """The true label of one sprite in one stage."""

    key: i32  # as in `Change`; the last key is no sprite's, and stands for the world
    stage: i32  # a column of `Recorder.true_effects`
    label: i64  # the births of one parent are bits, which are merged


class Tick:
    """One transition, as ranges of effects and changes."""

    frame: i64  # of the dataset, after the transition
    action: i32  # an index into `ACTIONS`
    outcome: i32  # the header's code
    first_effect: i32
    end_effect: i32
    first_change: i32
    end_change: i32
    resources: Annotated[list[int], "i4", TYPE_SLOTS]  # amounts after it


EFFECT, TICK = dtype_of(Effect), dtype_of(Tick)
_ARRAYS = [from_dtype(dtype)[::1] for dtype in (TICK, EFFECT, CHANGE, np.dtype("i4"))]


@entry(types.int64(STEP, COPY, BYTES, BYTES, BYTES, *_ARRAYS))
def replay(
    step: Step,
    copy: Copy,
    context: Bytes,
    state: Bytes,
    work: Bytes,
    ticks: NDArray[Any],
    true_effects: NDArray[Any],
    changes: Changes,
    slots: Slots,
) -> int:
    """Return how many ticks were played: all, unless the recorder must be emptied first.

    `slots` has the slot of each key, and is kept up to date.
    """
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    scratch: World = work.view(WORLD)[0]
    recorder = model.recorder
    for played in range(len(ticks)):
        if recorder.word_count > RECORDER_WORDS // 2:
            return played
        tick: Tick = ticks[played]
        given = true_effects[tick.first_effect : tick.end_effect]
        for effect in given:
            if slots[effect.key] != NOBODY or effect.key == len(slots) - 1:
                recorder.true_effects[slots[effect.key]][effect.stage] |= effect.label
        for resource in range(model.resource_count):
            change = tick.resources[resource] - world.resources[resource]
            recorder.resource_changes[resource] = change
        recorder.frame, recorder.outcome = tick.frame, tick.outcome

        copy(context, state, work, KEEP_SEED)
        step(context, work, tick.action)

        for effect in given:
            slot = slots[effect.key]
            recorder.true_effects[slot][effect.stage] = 0
            eventful = effect.stage == FATE_EFFECT or effect.stage == BIRTHS_EFFECT
            if eventful and slot != NOBODY and not is_actor(scratch, slot):
                recorder.missed_events[world.sprites[slot].type] += 1
        for resource in range(model.resource_count):
            world.resources[resource] = tick.resources[resource]
        apply_changes(model, world, changes[tick.first_change : tick.end_change], slots)
    return len(ticks)
