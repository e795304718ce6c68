"""Split a game into submodels by the dependencies in its data (Dockhorn and Kruse, 2018).

For each type and target, `induction.dependencies` finds the features that it depends on. If it
still looks random, more history is tried. Types that behave alike are merged, by minimum
description length. A submodel is a connected component of targets that share an object's feature.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.cluster.hierarchy import DisjointSet

from fml.models.core.protocols import Progress, no_progress
from fml.models.core.table import Feature, Table, Tree, leaves_of, tests_of
from fml.models.induction.dependencies import analyse
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.model import require_transitions
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Attribute, Change, Stage
from fml.models.objects.equivalence import HISTORY
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.history import History
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tables import build_table
from fml.models.objects.tracks import Tracks
from fml.models.objects.training import labelled_tables, parts_of
from fml.models.objects.training_set import prepare
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError

_NOISE = 0.02  # of a target's changes; fewer unexplained cases do not make it random
_MOVE = grammar.Raw(Attribute.MOVE).code
_AFTER_THE_MOVE = _MOVE, grammar.MET, grammar.TOUCHING, grammar.Raw(Attribute.STOPPED_BY).code
_CHOICES = Change.RANDOM, Change.TOWARD, Change.AWAY, Change.PATH
_COLUMNS = ("submodel", "subject", "target", "sensors", "history", "random", "cases")


@dataclass(frozen=True, repr=False)
class Decomposition:
    """The result of `decompose`. `targets` has a row for each target of each group of types."""

    targets: pd.DataFrame

    def __repr__(self) -> str:
        lines = []
        for number, targets in self.targets.groupby("submodel"):
            lines.append(f"Submodel {number}")
            for row in targets.itertuples():
                cause = f"history: {row.history}" if row.history else "the present state"
                verdict = f"decided by {cause}"
                if row.random:
                    verdict = f"random, even with {cause}" if row.history else "random"
                elif not row.sensors and not row.history:
                    verdict = "always the same"
                needs = ", ".join(row.sensors) or "nothing"
                lines.append(f"  {row.subject}: {row.target} needs {needs}; {verdict}")
        return "\n".join(lines)


class _Finding(NamedTuple):
    """What the analysis found for one target."""

    target: Target
    rows: list[TargetData]  # by type
    features: list[Feature]
    order: int  # ticks of further history that it needs
    random: bool


def decompose(data: Dataset, *, progress: Progress | None = None) -> Decomposition:
    """Find what each change depends on, which types behave alike, and what is random."""
    require_transitions(data)
    if data.kind != "objects":
        raise InputError(
            "the dependency analysis is of objects; for other worlds, a fitted model's "
            "explain().to_dot() or `fml explain --export x.dot` shows what each one reads"
        )
    report = progress or no_progress
    training_set = prepare(data, False, report)
    schema, history = training_set.schema, History(Tracks(data))
    labelled = [
        (target, rows) for target, rows, _ in labelled_tables(schema, parts_of(training_set))
    ]
    parts, findings = list(_type_by_type(labelled)), []
    for done, (target, rows) in enumerate(parts, 1):
        table = build_table(schema, target, rows)
        tree, order = analyse(table), 0
        features = list(dict.fromkeys(test.feature for test in tests_of(tree)))
        if _is_random(tree, target):
            order, tree = history.order_needed(table, rows, features) or (0, tree)
        findings.append(_Finding(target, [rows], features, order, _is_random(tree, target)))
        report(done, len(parts))
    findings = _merged(schema, findings)
    records = [
        (submodel, *_described(schema, finding))
        for submodel, finding in zip(_submodels(schema, findings), findings, strict=True)
    ]
    frame = pd.DataFrame(records, columns=_COLUMNS)
    return Decomposition(frame.sort_values("submodel", kind="stable", ignore_index=True))


def _type_by_type(pooled: list[tuple[Target, TargetData]]) -> Iterator[tuple[Target, TargetData]]:
    """Undo the pooling of types by their role, which is background knowledge."""
    for target, rows in pooled:
        parts = [(target, rows)]
        if len(target.types) > 1:
            parts = [
                (replace(target, types=(it,)), rows.where(rows.types == it)) for it in target.types
            ]
        yield from (it for it in parts if target.stage < Stage.SCORE and it[1].labels.any())


def _is_random(tree: Tree, target: Target) -> bool:
    """Tell whether a tree draws a direction, or errs in over 2% of its rarer labels' cases."""
    leaves = leaves_of(tree).values()
    if any(target.effects[label].change in _CHOICES for leaf in leaves for label in leaf.labels):
        return True
    unexplained = sum(leaf.cases * (1 - leaf.probabilities[0]) for leaf in leaves)
    totals = defaultdict[int, float](float)
    for leaf in leaves:
        for label, probability in zip(leaf.labels, leaf.probabilities, strict=True):
            totals[label] += leaf.cases * probability
    return unexplained > _NOISE * (sum(totals.values()) - max(totals.values()))


def _merged(schema: Schema, findings: list[_Finding]) -> list[_Finding]:
    """Join two types' targets where one description of both is shorter than one of each."""
    merged: list[_Finding] = []
    for finding in findings:
        for place, other in enumerate(merged):
            if joint := _joint(schema, other, finding):
                merged[place] = joint
                break
        else:
            merged.append(finding)
    return merged


def _joint(schema: Schema, first: _Finding, second: _Finding) -> _Finding | None:
    """Return two findings as one, or None if they differ or that lengthens the description."""
    signatures = [
        (
            it.target.stage,
            {(label, it.target.effects[label]) for part in it.rows for label in set(part.labels)},
            [schema.types[index].frame for index in it.target.types[:1]],
            {feature.raw for feature in it.features},
            it.order,
            it.random,
        )
        for it in (first, second)
    ]
    if not first.target.types or signatures[0] != signatures[1]:
        return None
    features = list(dict.fromkeys(first.features + second.features))
    rows = first.rows + second.rows
    if _bits(rows, features) > _bits(first.rows, features) + _bits(second.rows, features):
        return None
    target = replace(first.target, types=first.target.types + second.target.types)
    return first._replace(target=target, rows=rows, features=features)


def _bits(parts: list[TargetData], features: list[Feature]) -> float:
    """Return the description length of the labels, given some features."""
    labels = np.concatenate([rows.labels for rows in parts])
    values = [it.values(np.concatenate([rows[it.raw] for rows in parts])) for it in features]
    inputs = np.array(values, np.float32).reshape(len(features), len(labels)).T
    penalties, weights = [0.0] * len(features), np.ones(len(labels))
    table = Table(features, penalties, inputs, labels, weights, [], weights)
    return FeatureSelector(table).describe(list(range(len(features)))).bits


def _submodels(schema: Schema, findings: list[_Finding]) -> list[int]:
    """Number the connected components. Every target may read the tick, so that connects none."""
    sets = DisjointSet(range(len(findings)))
    for number, finding in enumerate(findings):
        raw_features = [it.raw for it in finding.features if it.raw != grammar.TICK]
        if finding.target.stage <= Stage.COLLISION or set(raw_features) & set(_AFTER_THE_MOVE):
            raw_features.append(_MOVE)
        for owner in schema.actor_types(finding.target):
            for raw in raw_features:
                sets.add((owner, raw))
                sets.merge(number, (owner, raw))
    numbers: dict[object, int] = {}
    return [numbers.setdefault(sets[it], len(numbers) + 1) for it in range(len(findings))]


def _described(schema: Schema, finding: _Finding) -> tuple[object, ...]:
    """Return a finding's values for `_COLUMNS`, after the first."""
    words = Vocabulary(schema, finding.target, {})
    features = tuple(dict.fromkeys(map(words.feature, finding.features)))
    past = dict.fromkeys(words.feature(it) for it in finding.features if it.raw in HISTORY)
    history = ", ".join([*past, f"order {finding.order}"] if finding.order else past)
    names = effects.subject(schema, finding.target), effects.target_name(schema, finding.target)
    return *names, features, history, finding.random, sum(len(it.labels) for it in finding.rows)
