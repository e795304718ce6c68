"""Fit a model of a GDL game."""

import warnings

import numpy as np
import pandas as pd

from fml.models.core.protocols import FitOptions, Learner, Progress
from fml.models.core.table import Tree
from fml.models.fluents.explain import FluentWords
from fml.models.fluents.lessons import lessons_of, schema_of
from fml.models.fluents.state import FluentDynamics
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError


def fit(data: Dataset, learn: Learner, options: FitOptions, progress: Progress) -> FluentDynamics:
    if options.custom_sensors.names or options.estimator is not None:
        raise InputError("a model of a GDL game takes no estimator or sensors; leave them out")
    schema, trees = schema_of(data.episodes), list[Tree]()
    if not any(it.terminated for it in data.episodes):
        warnings.warn("no episode reaches the end, so the goals are unknown", stacklevel=2)
    for lesson in lessons_of(schema, data.episodes):
        progress(len(trees), len(schema.targets))
        tree, account = lesson.taught_to(learn)
        schema.questions.append(lesson.question)
        schema.accounts.append(account)
        trees.append(tree)
    progress(len(trees), len(trees))
    return FluentDynamics(schema, trees, data)


def tables_of(data: Dataset) -> dict[str, pd.DataFrame]:
    schema, tables = schema_of(data.episodes), {}
    for lesson in lessons_of(schema, data.episodes):
        words = FluentWords(schema, lesson.question)
        names = list(map(words.reading, range(lesson.inputs.shape[1])))
        names = [name + "_" * (name in ("target", "cases")) for name in names]
        effects = np.array(list(map(words.effect, lesson.question.answers)))[lesson.labels]
        frame = pd.DataFrame(lesson.inputs.astype(bool), columns=names)
        tables[words.node] = frame.assign(target=effects, cases=lesson.weights)
    return tables
