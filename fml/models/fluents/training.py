"""Fit a model of a GDL game."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from fml.models.core.table import Table, Tree
from fml.models.fluents.explain import FluentWords
from fml.models.fluents.lessons import lessons_of, schema_of
from fml.models.fluents.state import FluentDynamics
from fml_datasets.dataset import Dataset


def train(
    data: Dataset, learn: Callable[[Table], Tree], progress: Callable[[int, int], None]
) -> FluentDynamics:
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
    return FluentDynamics(schema, trees)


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
