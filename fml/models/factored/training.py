"""Learn a tree for each target, or show its data as a DataFrame."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from fml.models.core.estimators import EstimatorAdapter
from fml.models.core.protocols import Learner, Progress
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Tree
from fml.models.factored.explain import Words
from fml.models.factored.schema import Target
from fml.models.factored.target_data import MOST_ROWS, TargetData


class _Schema(Protocol):
    targets: list[Target]
    summaries: list[RuleSummary]


def fit_targets(
    schema: _Schema,
    targets: Iterable[TargetData],
    most: int,
    learner: Learner,
    progress: Progress,
    estimator: Any = None,
    earlier: Sequence[tuple[Target, Tree]] = (),
) -> tuple[list[Tree], dict[int, EstimatorAdapter]]:
    """Add up to `most` targets to the schema. Return their trees, and estimators by number.

    A target that is among the `earlier` ones keeps its tree if that gets every case right.
    """
    trees, estimators = [], {}
    for number, data in enumerate(targets):
        old = next((tree for target, tree in earlier if target == data.target), None)
        tree, summary = data.recount(old) if old and data.follows(old) else data.fit(learner)
        if estimator is not None and (data.varies or data.changes is not None):
            estimators[number] = _fit_estimator(estimator, data)
        schema.targets.append(data.target)
        schema.summaries.append(summary)
        trees.append(tree)
        progress(len(trees), most)
    progress(len(trees), len(trees))
    return trees, estimators


def frame_of(data: TargetData, words: Words, features: pd.DataFrame) -> pd.DataFrame:
    """Add the columns `target` and `cases` to the named features of a target."""
    effects = np.array(list(map(words.effect, data.target.effects)))[data.labels]
    frame = features.rename(columns={"target": "target_", "cases": "cases_"})
    target = effects if data.changes is None else data.changes
    return frame.assign(target=target, cases=data.weights)


def _fit_estimator(estimator: Any, data: TargetData) -> EstimatorAdapter:
    """Not every estimator takes weights, so repeat rows, and correct the probabilities after."""
    repeats = np.ceil(data.counts * min(1.0, MOST_ROWS / data.counts.sum())).astype(int)
    real, shown = (np.bincount(data.labels, it) for it in (data.weights, repeats))
    weights = dict(enumerate(real / np.maximum(shown, 1)))
    rows = np.repeat(np.arange(len(repeats)), repeats)
    changes = None if data.changes is None else data.changes[rows]
    return EstimatorAdapter(estimator, data.values[rows], data.labels[rows], weights, changes)
