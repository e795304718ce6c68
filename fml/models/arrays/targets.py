"""Turn a number's changes into labels: exactly if they are few, and else round a trend."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from fml.models.arrays.compiled.inputs import slot_of
from fml.models.arrays.compiled.layout import ACTION, EQUALS, MARGIN, NOW, PLAIN, Array
from fml.models.arrays.lessons import MOST_ROWS, Lesson, sample
from fml.models.arrays.schema import REWARD, STAYS, Answer, Input, Target, Term
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.trends import (
    Switches,
    fit_hinges,
    fit_margin,
    fit_trend,
    information,
    trend_of,
    with_hinges,
)

_MOST_CATEGORIES, _MOST_WHOLE, _MOST_REAL = 1_025, 64, 24  # labels
_CASES_PER_REAL = 4
_LEAST_REPEATS = 3
_LEAST_ENDINGS, _BITS_PER_TERM = 4, 1
_SHORT_DESCRIPTION = 40  # bits
_TAILS = 0.002, 0.01, 0.05, 0.15, 0.3, 0.43  # of the errors, at which their bins end
_MOST_PAIRS = 128  # of an action and a text, that may switch terms of a trend
_ROUNDING = 1e-6  # of a value's size


class Offer(NamedTuple):
    """What a question may read."""

    groups: list[list[Input]]  # the first is always used, the others if they pay
    amounts: list[Input]  # those of them that a trend may use
    reals: Sequence[Input] = ()  # and that the ending's margin may


def label_lesson(
    data: Transitions, target: int, offer: Offer, cases: Array, labels: Array, answers: list[Answer]
) -> Lesson:
    rows, weights = sample(labels, MOST_ROWS)
    inputs, groups = flattened(offer.groups)
    values = data.read(inputs, cases[rows])
    question = Target(target, inputs, answers)
    return Lesson(question, values, labels[rows], np.ones(len(rows)), weights, groups)


def flattened(groups: list[list[Input]]) -> tuple[list[Input], list[list[int]]]:
    places = {
        it: place for place, it in enumerate(dict.fromkeys(it for own in groups for it in own))
    }
    return list(places), [[places[it] for it in own] for own in groups]


def number_lesson(
    data: Transitions, target: int, offer: Offer, cases: Array, old: Array, new: Array
) -> Lesson:
    """For a sensor or, with `old` all zeros, the reward."""
    gauge = data.schema.space.sensors[target] if target >= 0 else None
    most = _MOST_CATEGORIES if gauge and gauge.categorical else _MOST_WHOLE
    if not np.array_equal(new, np.rint(new)):
        most = min(_MOST_REAL, max(1, len(new) // _CASES_PER_REAL))
    codings = list(_codings(old, new))[bool(gauge and gauge.labels) : 3 if gauge else 1]
    lessons = [
        label_lesson(data, target, offer, cases, labels, answers)
        for labels, answers in codings
        if len(answers) <= most + 1
    ]
    if not lessons:
        return _trend_lesson(data, target, offer, cases, old, new)
    return min(lessons, key=Lesson.bits) if len(lessons) > 1 else lessons[0]


def _codings(old: Array, new: Array) -> Iterator[tuple[Array, list[Answer]]]:
    """As changes; as new values unless it stays; as new values. Too many get no answers."""
    same = old == new
    for amounts, stays, keeps in (
        (np.round(new - old, 9), same, True),
        (new, same, False),
        (new, same & False, False),
    ):
        labels = np.zeros(len(new), np.int64)
        codes, found = pd.factorize(amounts[~stays], sort=True)
        labels[~stays] = codes + 1
        yield labels, [STAYS, *(Answer(float(it), keeps) for it in found[: 2 * _MOST_CATEGORIES])]


def _trend_lesson(
    data: Transitions, target: int, offer: Offer, cases: Array, old: Array, new: Array
) -> Lesson:
    """Staying, and stopping at zero or at an end of the range, keep labels of their own."""
    labels, answers = np.where(old == new, 0, -1), [STAYS]
    if 2 * len(pd.unique(new[labels < 0])) > (labels < 0).sum() or target < 0:
        for stop in {0.0, float(new.min()), float(new.max())}:
            if (own := (new == stop) & (labels < 0)).sum() >= _LEAST_REPEATS:
                labels[own] = len(answers)
                answers.append(Answer(stop))
    lesson = label_lesson(data, target, Offer(offer.groups[:1], []), cases, labels, answers)
    rows, question, values = sample(labels, MOST_ROWS)[0], lesson.question, lesson.inputs
    lesson.amounts, free = (new - old)[rows], lesson.labels < 0
    amounts = [place for place, it in enumerate(question.inputs) if it in offer.amounts]
    question.inputs = list(map(_ranged, question.inputs, values.T))
    changes, known = lesson.amounts[free], values[free]
    fits = []
    for switches in _switches(data, question.inputs):
        fits.append((list[Input](), fit_trend(question.inputs, known, amounts, switches, changes)))
        if target == REWARD:
            hinges, terms = fit_hinges(question.inputs, known, amounts, switches, changes)
            fits += [(hinges, terms)] if hinges else []

    def errors_of(hinges: list[Input], terms: list[Term]) -> Array:
        wider = with_hinges(question.inputs, known, hinges)
        return np.asarray(changes - trend_of(terms, question.inputs + hinges, wider))

    hinges, question.trend = min(
        fits, key=lambda it: information(errors_of(*it), len(it[0]) + len(it[1]), changes)
    )
    errors = errors_of(hinges, question.trend)
    lesson.inputs = with_hinges(question.inputs, values, hinges)
    question.inputs += hinges
    question.scatter = float(abs(errors).mean())
    if target >= 0 and data.schema.whole[target]:
        errors = np.where(abs(errors) < 0.5, 0.0, errors)
    errors[abs(errors) < _ROUNDING * max(abs(new).mean(), np.std(new))] = 0.0
    edges = np.unique(np.quantile(errors, [*_TAILS, *(1 - it for it in _TAILS)]))
    bins = pd.factorize(np.where(errors == 0, -1, np.searchsorted(edges, errors)), sort=True)[0]
    lesson.labels[free] = len(answers) + bins
    answers += [
        Answer(float(it), True, True) for it in np.bincount(bins, errors) / np.bincount(bins)
    ]
    return lesson


def _switches(data: Transitions, inputs: list[Input]) -> Iterator[Switches]:
    """A law may differ by the action; and by each text, or by both, if there are such sensors."""
    schema = data.schema
    actions = [[place] for place, it in enumerate(inputs) if it.slot == ACTION]
    yield actions
    gauges = enumerate(schema.space.sensors)
    slots = {slot_of(NOW, schema.width, index) for index, it in gauges if it.labels}
    texts = [[place] for place, it in enumerate(inputs) if it.test == EQUALS and it.slot in slots]
    if texts:
        pairs = [action + text for action in actions for text in texts]
        yield actions + texts + (pairs if len(pairs) <= _MOST_PAIRS else [])


def with_margin(lesson: Lesson, offer: Offer) -> Lesson:
    """Offer the ending one more input, if that shortens its description by more than it costs."""
    ended, values, question = lesson.labels > 0, lesson.inputs, lesson.question
    amounts = [place for place, it in enumerate(question.inputs) if it in offer.reals]
    if not amounts or min(ended.sum(), (~ended).sum()) < _LEAST_ENDINGS:
        return lesson
    if (bits := lesson.bits()) < _SHORT_DESCRIPTION:
        return lesson
    inputs = list(map(_ranged, question.inputs, values.T))
    terms = fit_margin(inputs, values, amounts, ended)
    wider = Lesson(
        replace(question, inputs=[*inputs, Input(MARGIN)], trend=terms),
        np.column_stack([values, trend_of(terms, inputs, values)]),
        *(lesson.labels, lesson.counts, lesson.weights),
        [[*lesson.groups[0], len(inputs)]],
    )
    return wider if wider.bits() + _BITS_PER_TERM * len(terms) < bits else lesson


def _ranged(source: Input, values: Array) -> Input:
    """Values far from zero, such as years, are centred, or their products would all be alike."""
    if source.test != PLAIN:
        return source
    low, high = float(values.min()), float(values.max())
    distant = min(abs(low), abs(high)) > high - low and low * high > 0
    centre, margin = float(np.rint(values.mean())) if distant else 0.0, (high - low) / 10
    return replace(source, centre=centre, low=low - margin, high=high + margin)
