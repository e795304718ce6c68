"""Fit a model of a GDL game."""

import warnings

import pandas as pd

from fml.models.core.protocols import FitOptions, Learner, Progress
from fml.models.factored.training import fit_targets, frame_of
from fml.models.fluents.explain import FluentWords
from fml.models.fluents.state import FluentDynamics
from fml.models.fluents.targets import schema_of, targets_of
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> FluentDynamics:
    if options.custom_sensors.names or options.estimator is not None:
        raise InputError("a model of a GDL game takes no estimator or sensors; leave them out")
    schema = schema_of(data.episodes)
    if not any(it.terminated for it in data.episodes):
        warnings.warn("no episode reaches the end, so the goals are unknown", stacklevel=2)
    targets = targets_of(schema, data.episodes)
    trees, _ = fit_targets(schema, targets, len(schema.variables), learner, progress)
    return FluentDynamics(schema, trees, data)


def tables(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    schema, frames = schema_of(data.episodes), {}
    for it in targets_of(schema, data.episodes):
        words = FluentWords(schema, it.target)
        names = list(map(words.parent, range(it.values.shape[1])))
        frame = pd.DataFrame(it.values.astype(bool), columns=names)
        frames[words.node] = frame_of(it, words, frame)
    return frames
