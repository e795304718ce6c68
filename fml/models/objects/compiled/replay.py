"""Put an episode through the model's own step, with the true answers in place of the trees."""

from typing import Annotated, Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from fml.models.objects.compiled.codes import NOBODY, TYPE_SLOTS
from fml.models.objects.compiled.follow import CHANGE, Changes, Slots, apply_changes
from fml.models.objects.compiled.layout import (
    BIRTHS_ANSWER,
    FATE_ANSWER,
    LESSON_CELLS,
    MODEL,
    WORLD,
    Model,
    World,
)
from fml.models.objects.compiled.parts import has_part
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.interface import COPY, STEP, Copy, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, entry, i32, i64


class Answer:
    key: i32  # as in `Change`; the last key is no sprite's, and stands for the world
    stage: i32
    label: i64


class Tick:
    """One transition, as ranges of answers and changes."""

    frame: i64
    action: i32
    outcome: i32
    first_answer: i32
    end_answer: i32
    first_change: i32
    end_change: i32
    stocks: Annotated[list[int], "i4", TYPE_SLOTS]  # after it


ANSWER, TICK = dtype_of(Answer), dtype_of(Tick)
_ARRAYS = [from_dtype(dtype)[::1] for dtype in (TICK, ANSWER, CHANGE, np.dtype("i4"))]


@entry(types.int64(STEP, COPY, BYTES, BYTES, BYTES, *_ARRAYS))
def replay(
    step: Step,
    copy: Copy,
    context: Bytes,
    state: Bytes,
    work: Bytes,
    ticks: NDArray[Any],
    answers: NDArray[Any],
    changes: Changes,
    slots: Slots,
) -> int:
    """Return how many ticks were played: all, unless the lesson's rows must be taken out first."""
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    trial: World = work.view(WORLD)[0]
    lesson = model.lesson
    for played in range(len(ticks)):
        if lesson.cell_count > LESSON_CELLS // 2:
            return played
        tick: Tick = ticks[played]
        given = answers[tick.first_answer : tick.end_answer]
        for answer in given:
            if slots[answer.key] != NOBODY or answer.key == len(slots) - 1:
                lesson.answers[slots[answer.key]][answer.stage] |= answer.label
        for stock in range(model.stock_count):
            lesson.stock_changes[stock] = tick.stocks[stock] - world.stocks[stock]
        lesson.frame, lesson.outcome = tick.frame, tick.outcome

        copy(context, state, work, KEEP_SEED)
        step(context, work, tick.action)

        for answer in given:
            slot = slots[answer.key]
            lesson.answers[slot][answer.stage] = 0
            eventful = answer.stage == FATE_ANSWER or answer.stage == BIRTHS_ANSWER
            if eventful and slot != NOBODY and not has_part(trial, slot):
                lesson.slept_through[world.sprites[slot].type] += 1
        for stock in range(model.stock_count):
            world.stocks[stock] = tick.stocks[stock]
        apply_changes(model, world, changes[tick.first_change : tick.end_change], slots)
    return len(ticks)
