"""Hand a dataset to the sensors that suit it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from fml.models.arrays import training as readings
from fml.models.core.table import Table
from fml.models.custom_sensors import CustomSensors
from fml.models.explaining.graphs import name_of
from fml.models.fluents import training as fluents
from fml.models.induction.decision_tree import grow
from fml.models.model import AnyRuntime
from fml.models.objects.forest import Learn, Revise
from fml.models.objects.schema import Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.training import TrainingSet, prepare, train
from fml.models.objects.watching import frame_of, oracle_of
from fml_datasets.dataset import Dataset, shows_fluents, shows_objects
from fml_engine.contract.errors import InputError

Progress = Callable[[int, int], None]


class Method(NamedTuple):
    sensors: str
    own: CustomSensors
    learn: Learn
    estimator: Any  # answers in place of the trees, which still give the rules and the evidence


def fit_runtime(
    data: Dataset, method: Method, revise: Revise | None, progress: Progress
) -> AnyRuntime:
    sensors, own, learn, estimator = method
    if shows_fluents(data):
        if own.names or estimator is not None:
            raise InputError("a model of a GDL game takes no estimator or sensors; leave them out")
        return fluents.train(data, learn, progress)
    if sensors == "local" or not shows_objects(data):
        return readings.train(data, own, learn, estimator, progress)
    material, oracles = _material(data, sensors, own, progress), {}

    def watch(question: Target, table: Table) -> None:
        if estimator is not None and table.features:
            oracles[material.schema.questions.index(question)] = oracle_of(estimator, table)

    return ObjectDynamics(*train(material, learn, revise, progress, watch), oracles)


def tables_of(data: Dataset, sensors: str, own: CustomSensors) -> dict[str, pd.DataFrame]:
    if shows_fluents(data):
        return fluents.tables_of(data)
    if sensors == "local" or not shows_objects(data):
        return readings.tables_of(data, own)
    material, tables = _material(data, sensors, own, lambda *_: None), dict[str, pd.DataFrame]()

    def watch(question: Target, table: Table) -> None:
        name = name_of(material.schema, question)
        name += f" ({len(tables)})" * (name in tables)
        tables[name] = frame_of(material.schema, question, table)

    train(material, grow, None, lambda *_: None, watch)  # some tables depend on earlier trees
    return tables


def _material(data: Dataset, sensors: str, own: CustomSensors, progress: Progress) -> TrainingSet:
    data = own.as_resources(data) if own.names else data
    return prepare(data, sensors == "published", progress, own.names)
