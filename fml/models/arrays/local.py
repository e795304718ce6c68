"""The targets of a grid: a local forward model (Lucas et al., 2019).

Each symbol has one tree, shared by all cells, that predicts what a cell with that symbol becomes
from the action and the cell's neighbourhood. So the model fits boards of any size.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import AROUND, EQUALS, NEIGHBOUR, RING, Array
from fml.models.arrays.labels import Candidates, flattened
from fml.models.arrays.schema import Schema
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.values import action_features, custom_features, ending_and_reward
from fml.models.factored.schema import STAYS, Effect, RawFeature, Target
from fml.models.factored.target_data import MOST_ROWS, TargetData, sample
from fml.models.induction.feature_selection import group_rows

_SIDES = 4
_MOST_SYMBOLS = 48  # that a cell can tell apart in its neighbours: the commonest
_CELLS_AT_ONCE = 2**21
_SALTS = np.random.default_rng(0).integers(2**62, size=1_024)


def grid_targets(data: Transitions) -> Iterator[TargetData]:
    """Yield the data of each symbol that ever changed, of the ending and of the reward.

    The grid is taken for a torus if that halves the cells whose ring does not determine them.
    """
    schema = data.schema
    by_position = has_one_small_board(data)
    schema.wraps = 2 * _conflicts(data, True) < _conflicts(data, False)
    patterns = _patterns(data, schema.wraps, by_position)
    changes = patterns[patterns.old != patterns.new]
    tallies = patterns.groupby("old")["count"].sum().sort_values(ascending=False, kind="stable")
    features, groups = flattened(cell_groups(schema, tallies.index[:_MOST_SYMBOLS], by_position))
    for symbol, cells in patterns[patterns.old.isin(changes.old)].groupby("old"):
        rows, weights = sample(cells.stratum.to_numpy(), MOST_ROWS, cells["count"].to_numpy(float))
        cells = cells.iloc[rows]
        values = data.read(features, cells.case.to_numpy(), cells.cell.to_numpy())
        codes, successors = pd.factorize(cells.new.where(cells.new != symbol), sort=True)
        target = Target(int(symbol), features, [STAYS, *(Effect(float(it)) for it in successors)])
        yield TargetData(target, values, codes + 1, cells["count"].to_numpy(float), weights, groups)
    changing = sorted({*changes.old, *changes.new})
    events, counts = (
        [RawFeature(slot_of(block, schema.width, int(it))) for block in blocks for it in changing]
        for blocks in ((layout.LOST, layout.CHANGE), (layout.NEXT,))
    )
    others = [counts, action_features(schema), custom_features(schema)]
    yield from ending_and_reward(data, Candidates([events, *others], events))


def has_one_small_board(data: Transitions) -> bool:
    """Whether all boards have one small shape, so that a cell's position may be a feature."""
    return len(data.batches) == 1 and data.batches[0].states[0].size <= layout.SMALL_BOARD


def cell_groups(schema: Schema, symbols: pd.Index, by_position: bool) -> list[list[RawFeature]]:
    """Return a cell's features in groups, the nearest first.

    They are the action and the four sides; counts in the ring; the corners; the cells two away;
    which symbols are absent; the custom sensors; and the position.
    """

    def at(places: range) -> list[RawFeature]:
        known = [*sorted(symbols), layout.OUTSIDE]
        return [
            RawFeature(NEIGHBOUR + place, EQUALS, float(it)) for place in places for it in known
        ]

    return [
        action_features(schema) + at(range(_SIDES)),
        [RawFeature(NEIGHBOUR, AROUND, float(it)) for it in sorted(symbols)],
        at(range(_SIDES, RING)),
        at(range(RING, len(layout.ACROSS))),
        [
            RawFeature(slot_of(layout.NOW, schema.width, int(it)), EQUALS, 0)
            for it in sorted(symbols)
        ],
        custom_features(schema),
        [RawFeature(layout.ROW), RawFeature(layout.COLUMN)] if by_position else [],
    ]


def _pieces(data: Transitions, most: int) -> Iterator[tuple[Array, Array, Array]]:
    """Yield in pieces up to about `most` cells a batch: transitions, boards and next boards."""
    for first, states, starts in data.batches:
        count = min(len(starts), 1 + most // states[0].size)
        pieces = 1 + count * states[0].size // _CELLS_AT_ONCE
        for part in np.array_split(np.arange(count), pieces):
            yield first + part, states[starts[part]], states[starts[part] + 1]


def _neighbourhoods(boards: Array, actions: Array, wraps: bool) -> list[Array]:
    """Return three hashes of each cell and the action: with its sides, ring, and all neighbours."""
    widths = (0, 0), (2, 2), (2, 2)
    padded = np.pad(boards, widths, "wrap") if wraps else np.pad(boards + 1, widths)
    keys, hashes = boards * _SALTS[-1] + actions[:, None, None] * _SALTS[-2], []
    rows, columns = boards.shape[1:]
    for place, (x, y) in enumerate(zip(layout.ACROSS, layout.DOWN, strict=True), 1):
        keys = keys + padded[:, 2 + y : 2 + y + rows, 2 + x : 2 + x + columns] * _SALTS[place]
        if place in (_SIDES, RING, len(layout.ACROSS)):
            hashes.append(keys)
    return hashes


def _conflicts(data: Transitions, wraps: bool) -> int:
    """Count the cells that did not do what most did with the same ring round them."""
    parts = []
    for cases, old, new in _pieces(data, _CELLS_AT_ONCE // 4):
        _, ring, _ = _neighbourhoods(old, data.actions[cases], wraps)
        parts.append(pd.DataFrame({"key": ring.ravel(), "new": new.ravel()}))
    counts = pd.concat(parts).value_counts(sort=False)
    return int(counts.sum() - counts.groupby(level="key").max().sum())


def _patterns(data: Transitions, wraps: bool, by_position: bool) -> pd.DataFrame:
    """Return one row for each set of cells that agree in all their features and their result."""
    parts = []
    for cases, old, new in _pieces(data, 2**62):
        sides, _, keys = _neighbourhoods(old, data.actions[cases], wraps)
        present = np.zeros((len(cases), data.schema.width), np.int64)
        np.put_along_axis(present, old.reshape(len(cases), -1), 1, axis=1)
        shared = np.hstack([present, data.custom[cases].view(np.int64)])
        size, results = old[0].size, new * _SALTS[-3]
        keys = keys + results + (shared @ _SALTS[16 : 16 + shared.shape[1]])[:, None, None]
        if by_position:
            keys += np.arange(size).reshape(old.shape[1:]) * _SALTS[0]
        codes, rows = group_rows(keys := keys.ravel())
        columns = {"key": keys[rows], "count": np.bincount(codes), "case": cases[rows // size]}
        columns |= {"cell": rows % size, "stratum": (sides + results).ravel()[rows]}
        parts.append(pd.DataFrame(columns | {"old": old.ravel()[rows], "new": new.ravel()[rows]}))
    patterns = pd.concat(parts)
    patterns["count"] = patterns.groupby("key")["count"].transform("sum")
    return patterns.drop_duplicates("key")
