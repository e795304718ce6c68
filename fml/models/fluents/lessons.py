"""The questions of a GDL game: each fluent's change, each move's legality, the end, the goals."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fml.models.arrays.compiled.layout import Array
from fml.models.arrays.lessons import MOST_ROWS, Lesson, sample
from fml.models.arrays.schema import ENDING, STAYS, Answer, Target
from fml.models.core.table import Feature, Table
from fml.models.fluents.patterns import find_patterns, holding
from fml.models.fluents.schema import MAX_INPUTS, Schema, goal_target
from fml_datasets.fluents.episode import FluentEpisode
from fml_engine.contract.errors import InputError

_CERTAINTY = 16.0  # the weight of every case: GDL has no chance, so one sighting proves a rule
_YES, _NO = Answer(1.0), Answer(0.0)


class _YesOrNo(Lesson):
    """Its rows differ, and its inputs are 0 or 1, so they are a table as they stand."""

    @cached_property
    def _cuts(self) -> list[Array]:
        return [np.array([0.5])] * self.inputs.shape[1]

    @cached_property
    def table(self) -> Table:
        count, weights = self.inputs.shape[1], np.full(len(self.labels), _CERTAINTY)
        sensors = list(map(Feature, range(count)))
        return Table(sensors, [0.0] * count, self.inputs, self.labels, weights, self.groups, {})


def schema_of(matches: Sequence[FluentEpisode]) -> Schema:
    roles, turns = matches[0].turns[0].roles, [turn for it in matches for turn in it.turns]
    if other := next((it for it in matches if it.turns[0].roles != roles), None):
        games = f"{matches[0].origin.game} and {other.origin.game}"
        raise InputError(f"the episodes of {games} have different roles; fit on one game")
    moves = [sorted({it for turn in turns for it in turn.legal[n]}) for n in range(len(roles))]
    fluents = sorted({name for turn in turns for name in turn.fluents})
    schema = Schema(list(roles), fluents, moves, max(map(len, matches)))
    if schema.width > MAX_INPUTS:
        raise InputError(
            f"the episodes show {schema.width:,} fluents and moves, and a model takes up to "
            f"{MAX_INPUTS:,}; plan on the true game"
        )
    return schema


def lessons_of(schema: Schema, matches: Sequence[FluentEpisode]) -> Iterator[Lesson]:
    """In the order of `schema.targets`. A state or a transition counts once, however common."""
    fluents = {name: place for place, name in enumerate(schema.fluents)}
    moves = {move: place for place, move in enumerate(schema.owned_moves)}
    pairs = (pair for it in matches for pair in pairwise(it.turns))
    steps = {(old.fluents, new.moves): new.fluents for old, new in pairs}
    before, after = _marks([old for old, _ in steps], fluents), _marks(steps.values(), fluents)
    inputs = _inputs(np.hstack([before, _marks([enumerate(it) for _, it in steps], moves)]))
    for place in range(len(fluents)):
        old, new = before[:, place], after[:, place]
        yield _lesson(place, inputs, (old != new) * (2 - new), [STAYS, _YES, _NO])

    states = {turn.fluents: turn for it in matches for turn in it.turns}.values()
    truths = _marks([it.fluents for it in states], fluents)
    ended = np.array([bool(it.goals) for it in states])
    listed = [[(n, move) for n, own in enumerate(it.legal) for move in own] for it in states]
    inputs, legal = _inputs(truths[~ended]), _marks(listed, moves)[~ended]
    for place in range(len(moves)):
        yield _lesson(len(fluents) + place, inputs, legal[:, place], [STAYS, _YES])
    schema.patterns = find_patterns(truths, [it.goals for it in states])
    truths = np.hstack([truths, holding(schema.patterns, truths)])
    yield _lesson(ENDING, _inputs(truths), ended, [STAYS, _YES])
    for player in range(len(schema.roles)):
        goals = [it.goals[player] for it in states if it.goals]
        values, labels = np.unique(goals, return_inverse=True)
        answers = [STAYS, *map(Answer, values.tolist())]
        yield _lesson(goal_target(player), _inputs(truths[ended]), labels + 1, answers)


def _marks(rows: Collection[Iterable[Any]], places: Mapping[Any, int]) -> Array:
    marks = np.zeros((len(rows), len(places)), np.int8)
    for row, names in zip(marks, rows, strict=True):
        row[[places[name] for name in names]] = 1
    return marks


def _inputs(marks: Array) -> Array:
    """Learners read column by column."""
    return np.asfortranarray(marks, np.float32)


def _lesson(target: int, inputs: Array, labels: Array, answers: list[Answer]) -> Lesson:
    rows, weights = sample(labels, MOST_ROWS)
    if len(rows) < len(labels):
        inputs, labels = inputs.T[:, rows].T, labels[rows]
    question, columns = Target(target, [], answers), list(range(inputs.shape[1]))
    return _YesOrNo(
        question, inputs, labels.astype(np.int64), np.ones(len(rows)), weights, [columns]
    )
