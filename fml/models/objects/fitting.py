"""Train with a model's options: its sensors, its estimator, and the rules that it may keep."""

import pandas as pd

from fml.models.core.protocols import FitOptions, Learner, Progress
from fml.models.core.table import Table
from fml.models.induction.decision_tree import grow
from fml.models.objects.explaining.graphs import name_of
from fml.models.objects.revising import Reviser
from fml.models.objects.schema import Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.training import TrainingSet, prepare, train
from fml.models.objects.watching import frame_of, oracle_of
from fml_datasets.dataset import Dataset


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> ObjectDynamics:
    earlier = options.revising
    revise = Reviser(earlier.schema, earlier.trees, earlier.data) if earlier else None
    training_set, estimators = _prepare(data, options, progress), {}

    def watch(target: Target, table: Table) -> None:
        if options.estimator is not None and table.features:
            number = training_set.schema.questions.index(target)
            estimators[number] = oracle_of(options.estimator, table)

    schema, trees = train(training_set, learner, revise, progress, watch)
    return ObjectDynamics(schema, trees, data, estimators)


def tables_of(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    training_set, tables = _prepare(data, options, lambda *_: None), dict[str, pd.DataFrame]()

    def watch(target: Target, table: Table) -> None:
        name = name_of(training_set.schema, target)
        if name in tables:
            name += f" ({len(tables)})"
        tables[name] = frame_of(training_set.schema, target, table)

    train(training_set, grow, None, lambda *_: None, watch)  # some tables depend on earlier trees
    return tables


def _prepare(data: Dataset, options: FitOptions, progress: Progress) -> TrainingSet:
    custom = options.custom_sensors
    data = custom.as_resources(data) if custom.names else data
    return prepare(data, options.sensors == "published", progress, custom.names)
