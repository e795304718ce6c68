"""The questions of a world of values, and the inputs that those of a grid share with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fml.models.arrays.compiled.inputs import slot_of
from fml.models.arrays.compiled.layout import (
    ACTION,
    CHANGE,
    ENDED,
    EQUALS,
    IS_LOST,
    LOST,
    MAX_INPUTS,
    NEXT,
    NOW,
    Array,
)
from fml.models.arrays.lessons import Lesson
from fml.models.arrays.schema import ENDING, REWARD, STAYS, Answer, Input, Schema
from fml.models.arrays.targets import Offer, label_lesson, number_lesson, with_margin
from fml.models.arrays.transitions import Transitions
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_LABELS

_FEW_VALUES, _FEW_LABELS = 16, 64  # each gets an input of its own
_MOST_INDICATORS = MAX_INPUTS // 8


def action_inputs(schema: Schema) -> list[Input]:
    return [Input(ACTION, EQUALS, action) for action in range(len(schema.space.actions))]


def own_inputs(schema: Schema) -> list[Input]:
    return [Input(slot_of(LOST + 1, schema.width, index)) for index in range(len(schema.own))]


def closing_lessons(data: Transitions, offer: Offer) -> Iterator[Lesson]:
    """The ending, and then the reward, which may read it."""
    cases, endings = np.arange(len(data)), range(1, IS_LOST + 1)
    answers = [STAYS, *map(Answer, endings)]
    yield with_margin(label_lesson(data, ENDING, offer, cases, data.endings, answers), offer)
    first = [Input(ENDED, EQUALS, it) for it in endings] + offer.groups[0]
    offer = Offer([first, *offer.groups[1:]], offer.amounts)
    yield number_lesson(data, REWARD, offer, cases, np.zeros(len(data)), data.rewards)


def vector_lessons(data: Transitions) -> Iterator[Lesson]:
    """A whole number may read how the earlier ones change, which keeps their chances joint."""
    schema, ((_, states, starts),) = data.schema, data.batches
    for gauge in (it for it in schema.space.sensors if len(it.labels) > MAX_LABELS):
        raise InputError(
            f"together the sources have {len(gauge.labels):,} texts for {gauge.name!r}, where a "
            f"sensor may have {MAX_LABELS:,}; leave it out with --column ignore={gauge.name}"
        )
    cases = np.flatnonzero(~np.isnan(states[starts + 1, 0]))
    schema.whole = [not (it != np.rint(it))[~np.isnan(it)].any() for it in states.T]
    now, later = (value_inputs(schema, states, block) for block in (NOW, NEXT))
    present = action_inputs(schema) + own_inputs(schema) + now.groups[0]
    amounts, changes = own_inputs(schema) + now.amounts, list[Input]()
    for index, column in enumerate(states.T):
        old, new = column[starts[cases]], column[starts[cases] + 1]
        if (old != new).any():
            offer = Offer([present, changes * schema.whole[index]], amounts)
            yield number_lesson(data, index, offer, cases, old, new)
            changes += _change_inputs(schema, index, later)
    reals = now.reals
    if len(cases) == len(data):  # or else it is the endings that lack their results
        present, amounts, reals = later.groups[0] + present, amounts + later.amounts, later.reals
    yield from closing_lessons(data, Offer([present], amounts, reals))


def _change_inputs(schema: Schema, index: int, later: Offer) -> list[Input]:
    """Texts have no difference, so one reads whether it stays, and what it becomes."""
    change, after = (slot_of(block, schema.width, index) for block in (CHANGE, NEXT))
    if not schema.space.sensors[index].labels:
        return [Input(change)] if schema.whole[index] else []
    return [Input(change, EQUALS, 0.0), *(it for it in later.groups[0] if it.slot == after)]


def value_inputs(schema: Schema, states: Array, block: int) -> Offer:
    plain, amounts, indicators = list[Input](), list[Input](), list[Input]()
    for index, gauge in enumerate(schema.space.sensors):
        slot, column = slot_of(block, schema.width, index), states[:, index]
        values = pd.unique(column[~np.isnan(column)]) if schema.whole[index] else []
        few = 2 - bool(gauge.labels) < len(values) <= (_FEW_LABELS if gauge.labels else _FEW_VALUES)
        if few := few and len(indicators) < _MOST_INDICATORS:
            indicators += [Input(slot, EQUALS, float(value)) for value in sorted(values)]
        plain += [Input(slot)] * (not (few and gauge.labels))
        amounts += [Input(slot)] * (not gauge.labels)
    reals = [
        Input(slot_of(block, schema.width, at)) for at, it in enumerate(schema.whole) if not it
    ]
    return Offer([plain + indicators], amounts, reals)
