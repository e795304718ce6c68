"""Fit a model of objects: a tree for each target of the training set, and its rule summary."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fml.models.core.estimators import EstimatorAdapter
from fml.models.core.protocols import FitOptions, Learner, Progress, no_progress
from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import Condition, Leaf, Table, Tree, tests_of
from fml.models.induction.decision_tree import grow
from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.determinism import determinise, prune_rare_outcomes
from fml.models.objects.endings import learn_endings
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.feature_groups import AHEAD, feature_groups
from fml.models.objects.masks import mask_of, union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.revision import Reviser
from fml.models.objects.schema import Schema, Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.tables import build_table, find_shared_clocks, types_entered
from fml.models.objects.training_set import TrainingSet, prepare
from fml_datasets.dataset import Dataset


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> ObjectDynamics:
    training_set = _prepare(data, options, progress)
    reviser = Reviser(options.revising) if options.revising else None
    schema, trees, estimators = training_set.schema, list[Tree](), {}
    for _, table, tree in _learn_trees(training_set, learner, reviser):
        if options.estimator is not None and table and table.features:
            estimators[len(trees)] = _fit_estimator(options.estimator, table)
        trees.append(tree)
        progress(len(trees), len(schema.targets))
    determinise(training_set.tracks, trees)
    _drop_unread_bumps(schema, trees)
    return ObjectDynamics(schema, trees, data, estimators)


def tables(data: Dataset, options: FitOptions) -> dict[str, pd.DataFrame]:
    """Return each target's table by its name. Trees are grown too, as a push's table needs one."""
    training_set, frames = _prepare(data, options, no_progress), dict[str, pd.DataFrame]()
    for target, table, _ in _learn_trees(training_set, grow):
        if table:
            name = effects.full_name(training_set.schema, target)
            name = f"{name} ({len(frames)})" if name in frames else name
            frames[name] = _as_frame(training_set.schema, target, table)
    return frames


def _prepare(data: Dataset, options: FitOptions, progress: Progress) -> TrainingSet:
    custom = options.custom_sensors
    data = custom.as_resources(data) if custom.names else data
    return prepare(data, options.sensors == "published", progress, custom.names)


def _learn_trees(
    training_set: TrainingSet, learner: Learner, reviser: Reviser | None = None
) -> Iterator[tuple[Target, Table | None, Tree]]:
    """Yield each target, any table that the learner got, and its tree. Fill `schema.summaries`.

    A push is a move first. So successful pushes also train the move's tree, and the push's tree
    learns only from those that the move's tree would allow.
    """
    tracks, schema, _, target_data = training_set
    last_frames = tracks.first_frames[1:] - 1
    wins = [last_frames[n] for n, episode in enumerate(tracks.episodes) if episode.outcome == "win"]
    shared_clocks = find_shared_clocks(target_data)
    rows_of = dict(zip(schema.targets, target_data, strict=True))
    pushable = mask_of(schema.having("pushable"))
    trees: dict[Target, Tree] = {}
    for target, rows in rows_of.items():
        move, push = Target("move", target.types), Target("push", target.types)
        passable, table = 0, None
        if target == move and push in rows_of:
            successes, passable = rows_of[push].where(rows_of[push].labels > 0), pushable
            successes.raw_values[AHEAD] &= ~pushable  # so that the ground has to decide
            rows = rows.joined(successes)
        elif target == push:
            free = rows.predict_proba(trees[move], len(schema.moves))[:, 0] < 1
            rows = rows.where(free | (rows.labels != 0))
            passable = types_entered(schema, move, rows_of[move])
        rows = rows.observed(target)
        if target.stage == "ending":
            tree = learn_endings(schema, rows)
        elif reviser and (revised := reviser(schema, target, rows)):
            tree = revised
        else:
            groups = feature_groups(schema, target)
            table = build_table(schema, target, rows, groups, shared_clocks, wins, passable)
            tree = learner(table) if table else [Leaf([0], [1.0], 0)]
        prune_rare_outcomes(schema, target, tree)
        trees[target] = tree
        yield target, table, tree
        schema.summaries.append(_summary(tree, rows))


def _drop_unread_bumps(schema: Schema, trees: list[Tree]) -> None:
    """Turn off the bump effects that no tree reads, since looking ahead costs time in play."""
    read = 0
    for target, tree in zip(schema.targets, trees, strict=True):
        for feature in (test.feature for test in tests_of(tree)):
            if feature.raw == RawFeature.BUMPED:
                read |= feature.bits
            elif feature.raw == RawFeature.BLOCKED:
                read |= mask_of(target.types)
    for index, info in enumerate(schema.types):
        info.has_bump_effects &= bool(read >> index & 1)


def _summary(tree: Tree, rows: TargetData) -> RuleSummary:
    masks = sorted({test.feature.raw for test in tests_of(tree) if test.feature.bits})
    seen = {int(raw): union_of(rows.raw_values[raw]) for raw in masks}
    return summarise(tree, rows.holds, rows.labels, rows.subsample_weights, seen)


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

    weights = table.subsample_weights
    return raws, EstimatorAdapter(estimator, table.values, table.labels, weights, decode=decode)
