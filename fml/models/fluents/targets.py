"""The targets of a GDL game: each fluent's change, each move's legality, the end, the goals."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from fml.models.core.table import Array, Feature, Table
from fml.models.factored.schema import ENDING, STAYS, Effect, Target
from fml.models.factored.target_data import MOST_ROWS, TargetData, sample
from fml.models.fluents.patterns import find_patterns, holding
from fml.models.fluents.schema import MAX_FEATURES, Schema, goal_variable
from fml_datasets.fluents.episode import FluentEpisode
from fml_engine.contract.errors import InputError

_CERTAINTY = 16.0  # the weight of every case: GDL is deterministic, so one case proves a rule
_YES, _NO = Effect(1.0), Effect(0.0)


class _BinaryData(TargetData):
    """Its rows all differ and its values are 0 or 1, so they are a table as they stand."""

    @cached_property
    def _thresholds(self) -> list[Array]:
        return [np.array([0.5])] * self.values.shape[1]

    @cached_property
    def table(self) -> Table:
        count, weights = self.values.shape[1], np.full(len(self.labels), _CERTAINTY)
        features = list(map(Feature, range(count)))
        return Table(
            features,
            [0.0] * count,
            self.values,
            self.labels,
            weights,
            self.groups,
            np.ones(len(weights)),
        )


def schema_of(episodes: Sequence[FluentEpisode]) -> Schema:
    roles, turns = episodes[0].turns[0].roles, [turn for it in episodes for turn in it.turns]
    if other := next((it for it in episodes if it.turns[0].roles != roles), None):
        games = f"{episodes[0].origin.game} and {other.origin.game}"
        raise InputError(f"the episodes of {games} have different roles; fit on one game")
    moves = [sorted({it for turn in turns for it in turn.legal[n]}) for n in range(len(roles))]
    fluents = sorted({name for turn in turns for name in turn.fluents})
    schema = Schema(list(roles), fluents, moves, max(map(len, episodes)))
    if schema.width > MAX_FEATURES:
        raise InputError(
            f"the episodes show {schema.width:,} fluents and moves, and a model takes up to "
            f"{MAX_FEATURES:,}; plan on the true game"
        )
    return schema


def targets_of(schema: Schema, episodes: Sequence[FluentEpisode]) -> Iterator[TargetData]:
    """Yield the data of `schema.variables`, and set `schema.patterns` on the way.

    A state or a transition counts once, however often it was seen.
    """
    fluents = {name: place for place, name in enumerate(schema.fluents)}
    moves = {move: place for place, move in enumerate(schema.player_moves)}
    pairs = (pair for it in episodes for pair in pairwise(it.turns))
    steps = {(old.fluents, new.moves): new.fluents for old, new in pairs}
    before = _indicators([old for old, _ in steps], fluents)
    after = _indicators(steps.values(), fluents)
    values = _by_column(np.hstack([before, _indicators([enumerate(it) for _, it in steps], moves)]))
    for place in range(len(fluents)):
        old, new = before[:, place], after[:, place]
        yield _target_data(place, values, np.where(old == new, 0, 2 - new), [STAYS, _YES, _NO])

    states = {turn.fluents: turn for it in episodes for turn in it.turns}.values()
    truths = _indicators([it.fluents for it in states], fluents)
    ended = np.array([bool(it.goals) for it in states])
    listed = [[(n, move) for n, legal in enumerate(it.legal) for move in legal] for it in states]
    values, legal = _by_column(truths[~ended]), _indicators(listed, moves)[~ended]
    for place in range(len(moves)):
        yield _target_data(len(fluents) + place, values, legal[:, place], [STAYS, _YES])
    schema.patterns = find_patterns(truths, [it.goals for it in states])
    truths = np.hstack([truths, holding(schema.patterns, truths)])
    yield _target_data(ENDING, _by_column(truths), ended, [STAYS, _YES])
    for player in range(len(schema.roles)):
        goals = [it.goals[player] for it in states if it.goals]
        scores, labels = np.unique(goals, return_inverse=True)
        effects = [STAYS, *map(Effect, scores.tolist())]
        yield _target_data(goal_variable(player), _by_column(truths[ended]), labels + 1, effects)


def _indicators(rows: Collection[Iterable[Any]], places: Mapping[Any, int]) -> Array:
    """Return [rows, places], with a 1 at the place of each name in a row."""
    matrix = np.zeros((len(rows), len(places)), np.int8)
    for row, names in zip(matrix, rows, strict=True):
        row[[places[name] for name in names]] = 1
    return matrix


def _by_column(matrix: Array) -> Array:
    """Lay a matrix out column by column, as learners read it."""
    return np.asfortranarray(matrix, np.float32)


def _target_data(variable: int, values: Array, labels: Array, effects: list[Effect]) -> TargetData:
    rows, weights = sample(labels, MOST_ROWS)
    if len(rows) < len(labels):
        values, labels = values.T[:, rows].T, labels[rows]
    target, columns = Target(variable, [], effects), list(range(values.shape[1]))
    labels = labels.astype(np.int64)
    return _BinaryData(target, values, labels, np.ones(len(rows)), weights, [columns])
