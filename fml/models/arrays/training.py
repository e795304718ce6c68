"""Fit a model of values or of a grid."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fml.models.arrays.explain import Words
from fml.models.arrays.legality import legality_lessons
from fml.models.arrays.lessons import MOST_ROWS, Lesson
from fml.models.arrays.local import grid_lessons
from fml.models.arrays.questions import vector_lessons
from fml.models.arrays.state import ArrayDynamics
from fml.models.arrays.transitions import Transitions
from fml.models.core.estimators import EstimatorAdapter
from fml.models.core.protocols import FitOptions, Learner, Progress
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError


def fit(data: Dataset, learn: Learner, options: FitOptions, progress: Progress) -> ArrayDynamics:
    transitions, estimator = Transitions(data, options.custom_sensors), options.estimator
    schema, trees, oracles = transitions.schema, [], {}
    # Far from the data a trend promises any reward, and a planner would go just there.
    schema.rewards = float(transitions.rewards.min()), float(transitions.rewards.max())
    most = schema.width + 2 + len(schema.space.actions) * bool(transitions.has_mask.any())
    for number, lesson in enumerate(_lessons(transitions)):
        tree, account = lesson.taught_to(learn)
        if estimator is not None and (lesson.varies or lesson.amounts is not None):
            oracles[number] = _oracle(estimator, lesson)
        schema.questions.append(lesson.question)
        schema.accounts.append(account)
        trees.append(tree)
        progress(len(trees), most)
    progress(len(trees), len(trees))
    return ArrayDynamics(schema, trees, data, oracles)


def tables_of(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    transitions, tables = Transitions(data, options.custom_sensors), {}
    for lesson in _lessons(transitions):
        words = Words(transitions.schema, lesson.question)
        names = list(map(words.input, lesson.question.inputs))
        names = [name + "_" * (name in ("target", "cases")) for name in names]
        frame = pd.DataFrame(lesson.inputs, columns=names)
        frame = frame.loc[:, frame.nunique().to_numpy() > 1]
        effects = np.array(list(map(words.effect, lesson.question.answers)))[lesson.labels]
        target = effects if lesson.amounts is None else lesson.amounts
        tables[words.subject] = frame.assign(target=target, cases=lesson.weights)
    return tables


def _lessons(data: Transitions) -> Iterator[Lesson]:
    if not data.schema.space.sensors:
        return chain(grid_lessons(data), legality_lessons(data))
    ((_, states, starts),) = data.batches
    if np.isnan(states[starts + 1, 0]).all():
        raise InputError(
            "no row shows what came after it; give each episode several rows, or add next_ columns"
        )
    return chain(vector_lessons(data), legality_lessons(data))


def _oracle(estimator: Any, lesson: Lesson) -> EstimatorAdapter:
    """Not every estimator takes weights, so rows are repeated, and chances corrected after."""
    repeats = np.ceil(lesson.counts * min(1.0, MOST_ROWS / lesson.counts.sum())).astype(int)
    real, shown = (np.bincount(lesson.labels, it) for it in (lesson.weights, repeats))
    thinning = dict(enumerate(real / np.maximum(shown, 1)))
    rows = np.repeat(np.arange(len(repeats)), repeats)
    amounts = None if lesson.amounts is None else lesson.amounts[rows]
    return EstimatorAdapter(estimator, lesson.inputs[rows], lesson.labels[rows], thinning, amounts)
