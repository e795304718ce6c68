"""Fit with a model's options: its sensors, its estimator, and the rules that it may keep."""

from typing import Any

import numpy as np
import pandas as pd

from fml.models.core.estimators import EstimatorAdapter
from fml.models.core.protocols import FitOptions, Learner, Progress
from fml.models.core.table import Condition, Table
from fml.models.induction.decision_tree import grow
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.revision import Reviser
from fml.models.objects.schema import Schema, Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.training import train
from fml.models.objects.training_set import TrainingSet, prepare
from fml_datasets.dataset import Dataset


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> ObjectDynamics:
    earlier = options.revising
    revise = Reviser(earlier.schema, earlier.trees, earlier.data) if earlier else None
    training_set, estimators = _prepare(data, options, progress), {}

    def watch(target: Target, table: Table) -> None:
        if options.estimator is not None and table.features:
            number = training_set.schema.targets.index(target)
            estimators[number] = _fit_estimator(options.estimator, table)

    schema, trees = train(training_set, learner, revise, progress, watch)
    return ObjectDynamics(schema, trees, data, estimators)


def tables_of(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    """Return the table that a learner would get for each target, by the target's name."""
    training_set, tables = _prepare(data, options, lambda *_: None), dict[str, pd.DataFrame]()

    def watch(target: Target, table: Table) -> None:
        name = effects.full_name(training_set.schema, target)
        if name in tables:
            name += f" ({len(tables)})"
        tables[name] = _as_frame(training_set.schema, target, table)

    train(training_set, grow, None, lambda *_: None, watch)  # some tables depend on earlier trees
    return tables


def _prepare(data: Dataset, options: FitOptions, progress: Progress) -> TrainingSet:
    custom = options.custom_sensors
    data = custom.as_resources(data) if custom.names else data
    return prepare(data, options.sensors == "published", progress, custom.names)


def _as_frame(schema: Schema, target: Target, table: Table) -> pd.DataFrame:
    """Return a table with its features and labels in words, and the cases that each row is."""
    words, names = Vocabulary(schema, target, {}), list[str]()
    for feature in table.features:
        name = words.condition(Condition(feature)) if feature.bits else words.feature(feature)
        if feature.modulus:
            name += f", less {feature.phase}, modulo {feature.modulus}"
        names.append(f"{name} ({len(names)})" if name in names else name)
    labels = pd.Series(table.labels)
    in_words = {label: effects.effect(schema, target, label) for label in labels.unique().tolist()}
    return pd.DataFrame(table.values, columns=names).assign(
        target=labels.map(in_words),
        cases=labels.map(lambda label: table.subsample_weights.get(label, 1.0)),
    )


def _fit_estimator(estimator: Any, table: Table) -> tuple[list[int], EstimatorAdapter]:
    """Return the raw features that the kernels must read, and the callback that takes them."""
    raws = list(dict.fromkeys(feature.raw for feature in table.features))
    places = [(feature, raws.index(feature.raw)) for feature in table.features]

    def decode(words: bytes) -> np.ndarray:
        values = np.frombuffer(words, np.int64)
        return np.array([feature.values(values[place]) for feature, place in places], np.float32)

    return raws, EstimatorAdapter(
        estimator, table.values, table.labels, table.subsample_weights, None, decode
    )
