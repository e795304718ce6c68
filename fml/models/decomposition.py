"""Split a game into submodels by the dependencies in its data (Dockhorn and Kruse, 2018)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from fml.models.core.table import Feature, Leaf, Table, Tree, tests_of
from fml.models.induction.dependencies import analyse
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.model import require_transitions
from fml.models.objects.compiled.codes import UNKNOWN, RawFeature
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary, askers
from fml.models.objects.history import History
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import Schema, Target
from fml.models.objects.sensors import probe_groups
from fml.models.objects.tables import build_table, find_beats
from fml.models.objects.training import prepare
from fml_datasets.dataset import Dataset, shows_objects
from fml_engine.contract.errors import InputError

_FLUKES = 0.02  # of a target's changes; fewer unexplained cases do not make it random
_HISTORY = (RawFeature.LAST_MOVE, RawFeature.IDLE, RawFeature.RUN, RawFeature.AGE)
_AFTER_THE_MOVE = (RawFeature.MOVED, RawFeature.TOUCHING, RawFeature.BUMPED, RawFeature.BLOCKED)
_COLUMNS = ("submodel", "subject", "target", "sensors", "history", "random", "cases")


@dataclass(frozen=True, repr=False)
class Decomposition:
    targets: pd.DataFrame

    def __repr__(self) -> str:
        lines = []
        for number, targets in self.targets.groupby("submodel"):
            lines.append(f"Submodel {number}")
            for it in targets.itertuples():
                cause = f"history: {it.history}" if it.history else "the present state"
                verdict = f"decided by {cause}"
                if it.random:
                    verdict = f"random, even with {cause}" if it.history else "random"
                elif not it.sensors and not it.history:
                    verdict = "always the same"
                needs = ", ".join(it.sensors) or "nothing"
                lines.append(f"  {it.subject}: {it.target} needs {needs}; {verdict}")
        return "\n".join(lines)


class _Target(NamedTuple):
    question: Target
    rows: Rows
    sensors: list[Feature]
    order: int  # of the further history that it needs
    random: bool


def decompose(
    data: Dataset, *, progress: Callable[[int, int], None] | None = None
) -> Decomposition:
    """Find what each change depends on, which types behave alike, and what is left to chance."""
    require_transitions(data)
    if not shows_objects(data):
        raise InputError(
            "the dependency analysis is of objects; for other worlds, a fitted model's "
            "explain().to_dot() or `fml explain --export x.dot` shows what each one reads"
        )
    tell = progress or (lambda done, total: None)
    tracks, schema, answers, tables = prepare(data, False, tell)
    history, beats = History(tracks, answers), find_beats(tables)
    parts, targets = list(_type_by_type(schema, tables)), []
    for done, (question, rows) in enumerate(parts, 1):
        table = build_table(schema, question, rows, probe_groups(schema, question), beats)
        assert table
        tree, order = analyse(table), 0
        sensors = list(dict.fromkeys(test.feature for test in tests_of(tree)))
        if _is_random(tree):
            order, tree = history.order_needed(table, rows, sensors) or (0, tree)
        targets.append(_Target(question, rows, sensors, order, _is_random(tree)))
        tell(done, len(parts))
    targets = _merged(schema, targets)
    records = [
        (submodel, *_described(schema, target))
        for submodel, target in zip(_submodels(schema, targets), targets, strict=True)
    ]
    frame = pd.DataFrame(records, columns=_COLUMNS)
    return Decomposition(frame.sort_values("submodel", kind="stable", ignore_index=True))


def _type_by_type(schema: Schema, tables: list[Rows]) -> Iterator[tuple[Target, Rows]]:
    """Undo the pooling of types by their role, which is background knowledge."""
    for question, rows in zip(schema.questions, tables, strict=True):
        if question.stage in ("move", "push", "turn"):
            rows = rows.where(rows.labels != UNKNOWN)
        for index in question.types if RawFeature.TYPE in rows.readings else ():
            own = rows.where(rows.readings[RawFeature.TYPE] == 1 << index)
            if own.labels.any():
                yield Target(question.stage, (index,)), own
        whole = not question.types or RawFeature.TYPE not in rows.readings
        if whole and question.stage != "ending" and rows.labels.any():
            yield question, rows


def _is_random(tree: Tree) -> bool:
    leaves = [node for node in tree if isinstance(node, Leaf)]
    unexplained = sum(it.cases * (1 - it.probabilities[0]) for it in leaves)
    labels = {label for it in leaves for label in it.labels}
    totals = [
        sum(
            it.cases * it.probabilities[it.labels.index(label)]
            for it in leaves
            if label in it.labels
        )
        for label in labels
    ]
    return unexplained > _FLUKES * (sum(totals) - max(totals))


def _merged(schema: Schema, targets: list[_Target]) -> list[_Target]:
    """Join two types' targets where one description of both is shorter than one of each."""
    merged: list[_Target] = []
    for target in targets:
        for place, other in enumerate(merged):
            if joint := _joint(schema, other, target):
                merged[place] = joint
                break
        else:
            merged.append(target)
    return merged


def _joint(schema: Schema, first: _Target, second: _Target) -> _Target | None:
    marks = [
        (
            it.question.stage,
            [schema.types[index].frame for index in it.question.types[:1]],
            {sensor.raw for sensor in it.sensors},
            it.order,
            it.random,
        )
        for it in (first, second)
    ]
    if not first.question.types or marks[0] != marks[1]:
        return None
    sensors = list(dict.fromkeys(first.sensors + second.sensors))
    readings = {it.raw: first.rows.readings[it.raw] for it in sensors}
    rows = replace(first.rows, readings=readings).joined(second.rows)
    if _bits(rows, sensors) > _bits(first.rows, sensors) + _bits(second.rows, sensors):
        return None
    question = Target(first.question.stage, first.question.types + second.question.types)
    return first._replace(question=question, rows=rows, sensors=sensors)


def _bits(rows: Rows, sensors: list[Feature]) -> float:
    values = [sensor.values(rows.readings[sensor.raw]) for sensor in sensors]
    inputs = np.array(values, np.float32).reshape(len(sensors), len(rows.labels)).T
    prices, weights = [0.0] * len(sensors), np.ones(len(rows.labels))
    table = Table(sensors, prices, inputs, rows.labels, weights, [], {})
    return FeatureSelector(table).describe(list(range(len(sensors)))).bits


def _submodels(schema: Schema, targets: list[_Target]) -> list[int]:
    """Connect targets through an object's sensors. All read the tick, so that connects nothing."""
    sets = DisjointSet(range(len(targets)))
    for number, target in enumerate(targets):
        probes = [sensor.raw for sensor in target.sensors if sensor.raw != RawFeature.TICK]
        moves = target.question.stage in ("move", "push") or set(probes) & set(_AFTER_THE_MOVE)
        for owner in askers(schema, target.question):
            for sensor in [*probes, *[RawFeature.MOVED] * bool(moves)]:
                sets.add((owner, sensor))
                sets.merge(number, (owner, sensor))
    numbers: dict[object, int] = {}
    return [numbers.setdefault(sets[it], len(numbers) + 1) for it in range(len(targets))]


def _described(schema: Schema, it: _Target) -> tuple[object, ...]:
    words = Vocabulary(schema, it.question, {})
    sensors = tuple(dict.fromkeys(map(words.sensor, it.sensors)))
    past = dict.fromkeys(words.sensor(sensor) for sensor in it.sensors if sensor.raw in _HISTORY)
    history = ", ".join([*past, *[f"order {it.order}"] * bool(it.order)])
    names = effects.subject(schema, it.question), effects.target(schema, it.question)
    return *names, sensors, history, it.random, len(it.rows.labels)
