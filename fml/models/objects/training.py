"""Fit a model of objects: a tree for each target of the training set, and its rule summary."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from fml.models.core.protocols import FitOptions, Learner, Progress, no_progress
from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import Condition, Feature, Leaf, Table, Tree, leaves_of, tests_of
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Attribute, Stage
from fml.models.objects.custom_amounts import CustomAmounts
from fml.models.objects.determinism import determinise, prune_rare_outcomes, repeats_itself
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.grammar import Raw
from fml.models.objects.masks import union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Schema, Target
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.training_set import TrainingSet, credited, prepare, resolve
from fml_datasets.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd

    from fml.models.core.estimators import EstimatorAdapter

_KEPT_IF_IDLE = Stage.BIRTH, Stage.ENDING  # other targets are dropped if nothing ever happens


class Submodel(NamedTuple):
    """What is learned for one target."""

    target: Target
    tree: Tree
    summary: RuleSummary
    estimator: "tuple[list[int], EstimatorAdapter] | None" = None

    @property
    def is_idle(self) -> bool:
        is_quiet = not any(any(it.labels) for it in leaves_of(self.tree).values())
        return is_quiet and self.target.stage not in _KEPT_IF_IDLE


def fit(data: Dataset, learner: Learner, options: FitOptions, progress: Progress) -> ObjectDynamics:
    training_set = training_set_of(data, options, progress)
    schema, reviser = training_set.schema, None
    if options.revising:
        from fml.models.objects.revision import Reviser  # loads pandas

        reviser = Reviser(options.revising)
    submodels, parts = list[Submodel](), parts_of(training_set)
    for target, rows, table in labelled_tables(schema, parts, options.guide):
        tree = reviser(schema, target, rows) if reviser else None
        submodels.append(learn(schema, target, rows, table, learner, options, tree))
        progress(len(submodels), len(parts))
    repeats = repeats_itself(training_set.transitions, training_set.digests)
    return assemble(schema, submodels, data, repeats)


def tables(data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
    """Return the table of each target in which something happens, by its name."""
    training_set, frames = training_set_of(data, options, no_progress), dict[str, Any]()
    schema = training_set.schema
    for target, _, table in labelled_tables(schema, parts_of(training_set), options.guide):
        if table and table.labels.any():
            name = effects.full_name(schema, target)
            name = f"{name} ({len(frames)})" if name in frames else name
            frames[name] = _as_frame(schema, target, table)
    return frames


def training_set_of(data: Dataset, options: FitOptions, progress: Progress) -> TrainingSet:
    custom = options.custom_sensors
    amounts = CustomAmounts(custom, data)
    data = amounts.as_resources(levels := amounts.levels())
    is_published, guide = options.sensors == "published", options.guide
    prepared = partial(prepare, data, is_published, progress, custom.names, options.actions, guide)
    found = prepared()
    if options.sensors == "history":
        from fml.models.objects.memory_choice import choose_history  # loads scikit-learn

        labelled = labelled_tables(found.schema, parts_of(found), guide)
        if history := choose_history(found.schema, found.transitions, labelled):
            found = prepared(history)
    found.schema.custom_levels = levels
    return found


def parts_of(training_set: TrainingSet) -> list[tuple[Target, TargetData, bool]]:
    """Return each target that gets a tree, with its rows and whether their labels are fresh."""
    schema, gains = training_set.schema, training_set.transitions.ticks["gain"]
    recorded = zip(schema.targets, training_set.recording.rows, training_set.is_fresh, strict=True)
    return [
        (*part, is_fresh)
        for target, rows, is_fresh in recorded
        for part in credited(schema, target, rows, gains)
    ]


def labelled_tables(
    schema: Schema, parts: Iterable[tuple[Target, TargetData, bool]], guide: Learner | None = None
) -> Iterator[tuple[Target, TargetData, Table | None]]:
    """Yield each target with its labelled rows and, unless there are none, their table."""
    for target, rows, is_fresh in parts:
        yield (
            (target, *resolve(schema, target, rows, is_fresh, guide)[:2])
            if len(rows.labels)
            else (target, rows, None)
        )


def learn(
    schema: Schema,
    target: Target,
    rows: TargetData,
    table: Table | None,
    learner: Learner,
    options: FitOptions,
    tree: Tree | None = None,
) -> Submodel:
    """Return a target's submodel, with the learner's tree unless one is given."""
    tree = tree or (learner(table) if table else [Leaf([0], [1.0], 0)])
    prune_rare_outcomes(schema, target, tree)
    submodel = Submodel(target, tree, summary_of(tree, rows))
    if options.estimator is None or submodel.is_idle or not (table and table.features):
        return submodel
    return submodel._replace(estimator=_fit_estimator(options.estimator, table, tree))


def assemble(
    schema: Schema, submodels: list[Submodel], data: Dataset, repeats: bool
) -> ObjectDynamics:
    """Return the dynamics of the submodels that do anything. The arguments stay as they are."""
    kept = [it for it in submodels if not it.is_idle]
    schema = msgspec.structs.replace(
        schema,
        types=list(map(copy.copy, schema.types)),
        targets=[it.target for it in kept],
        summaries=[it.summary for it in kept],
    )
    trees = [list(map(copy.copy, it.tree)) for it in kept]
    estimators = {number: it.estimator for number, it in enumerate(kept) if it.estimator}
    determinise(trees, sum(len(it) + 1 for it in data.episodes if len(it)), repeats)
    _drop_unused(schema, trees, bool(estimators))
    return ObjectDynamics(schema, trees, data, estimators)


def _drop_unused(schema: Schema, trees: list[Tree], has_estimators: bool) -> None:
    """Turn off what costs time in play and changes nothing: counters, carriers and activity."""
    read = {Raw.of(test.feature.raw).attribute for tree in trees for test in tests_of(tree)}
    counts = has_estimators or any(
        Attribute.SINCE_CONTACT <= it <= Attribute.CONTACTS_2 for it in read
    )
    carried = {index for it in schema.targets if it.stage == Stage.CARRY for index in it.types}
    acting = {
        index
        for target, tree in zip(schema.targets, trees, strict=True)
        if target.stage != Stage.HEADING and any(any(it.labels) for it in leaves_of(tree).values())
        for index in schema.actor_types(target)
    }
    for index, info in enumerate(schema.types):
        info.counted = info.counted if counts else ()
        info.carriers = info.carriers if index in carried else 0
        info.active &= index in acting


def summary_of(tree: Tree, rows: TargetData) -> RuleSummary:
    masks = sorted({test.feature.raw for test in tests_of(tree) if test.feature.bits})
    seen = {raw: union_of(rows[raw]) for raw in masks if not Raw.of(raw).is_number}
    return summarise(tree, rows.holds, rows.labels, rows.cases, seen)


def _as_frame(schema: Schema, target: Target, table: Table) -> "pd.DataFrame":
    """Return a table with its features and labels in words, and the cases that each row is."""
    import pandas as pd

    words, names = Vocabulary(schema, target, {}), dict[str, None]()
    for feature in table.features:
        name = words.condition(Condition(feature)) if feature.bits else words.feature(feature)
        if feature.modulus:
            name += f", less {feature.phase}, modulo {feature.modulus}"
        names[f"{name} ({len(names)})" if name in names else name] = None
    in_words = np.array([effects.effect(schema, target, it) for it in range(len(target.effects))])
    frame = pd.DataFrame(table.values, columns=list(names))
    return frame.assign(target=in_words[table.labels], cases=table.cases)


def _fit_estimator(
    estimator: Any, table: Table, tree: Tree
) -> "tuple[list[int], EstimatorAdapter]":
    """Return the raw features that the kernels must read, and the callback that takes them.

    It gets the cheap features, and the others that the tree reads.
    """
    from fml.models.core.estimators import EstimatorAdapter  # loads scikit-learn

    read = {test.feature for test in tests_of(tree)}
    pairs = zip(table.features, table.mdl_penalties, strict=True)
    columns = [
        n for n, (it, bits) in enumerate(pairs) if not n or it in read or bits < grammar.NARROW / 2
    ]
    table = replace(
        table, features=[table.features[n] for n in columns], values=table.values[:, columns]
    )
    raws = list(dict.fromkeys(feature.raw for feature in table.features))
    places = [(feature, raws.index(feature.raw)) for feature in table.features]
    decode = partial(_decoded, places)
    weights = {int(it): table.cases[table.labels == it].mean() for it in np.unique(table.labels)}
    return raws, EstimatorAdapter(estimator, table.values, table.labels, weights, decode=decode)


def _decoded(places: list[tuple[Feature, int]], words: bytes) -> np.ndarray:
    """Return the features of a row of raw values. `places` has each one's place in that."""
    values = np.frombuffer(words, np.int64)
    return np.array([feature.values(values[place]) for feature, place in places], np.float32)
