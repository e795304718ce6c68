"""The questions of a grid: what a cell with each symbol becomes (Lucas et al., 2019)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fml.models.arrays.compiled.inputs import slot_of
from fml.models.arrays.compiled.layout import (
    ACROSS,
    AROUND,
    CHANGE,
    COLUMN,
    DOWN,
    EQUALS,
    LOST,
    NEIGHBOUR,
    NEXT,
    NOW,
    OUTSIDE,
    RING,
    ROW,
    SMALL_BOARD,
    Array,
)
from fml.models.arrays.lessons import MOST_ROWS, Lesson, sample
from fml.models.arrays.questions import action_inputs, closing_lessons, own_inputs
from fml.models.arrays.schema import STAYS, Answer, Input, Schema, Target
from fml.models.arrays.targets import Offer, flattened
from fml.models.arrays.transitions import Transitions

_SIDES = 4
_MOST_SYMBOLS = 48  # that a cell can tell apart in its neighbours: the commonest
_CELLS_AT_ONCE = 2**21
_SALTS = np.random.default_rng(0).integers(2**62, size=1_024)


def grid_lessons(data: Transitions) -> Iterator[Lesson]:
    schema = data.schema
    placed = has_one_small_board(data)
    schema.wraps = 2 * _conflicts(data, True) < _conflicts(data, False)
    patterns = _patterns(data, schema.wraps, placed)
    changes = patterns[patterns.old != patterns.new]
    tallies = patterns.groupby("old")["count"].sum().sort_values(ascending=False, kind="stable")
    inputs, groups = flattened(cell_groups(schema, tallies.index[:_MOST_SYMBOLS], placed))
    for symbol, own in patterns[patterns.old.isin(changes.old)].groupby("old"):
        rows, weights = sample(own.stratum.to_numpy(), MOST_ROWS, own["count"].to_numpy(float))
        own = own.iloc[rows]
        values = data.read(inputs, own.case.to_numpy(), own.cell.to_numpy())
        codes, heirs = pd.factorize(own.new.where(own.new != symbol), sort=True)
        question = Target(int(symbol), inputs, [STAYS, *(Answer(float(it)) for it in heirs)])
        yield Lesson(question, values, codes + 1, own["count"].to_numpy(float), weights, groups)
    changing = sorted({*changes.old, *changes.new})
    events, counts = (
        [Input(slot_of(block, schema.width, int(it))) for block in blocks for it in changing]
        for blocks in ((LOST, CHANGE), (NEXT,))
    )
    others = [counts, action_inputs(schema), own_inputs(schema)]
    yield from closing_lessons(data, Offer([events, *others], events))


def has_one_small_board(data: Transitions) -> bool:
    return len(data.batches) == 1 and data.batches[0].states[0].size <= SMALL_BOARD


def cell_groups(schema: Schema, symbols: pd.Index, placed: bool) -> list[list[Input]]:
    def at(places: range) -> list[Input]:
        known = [*sorted(symbols), OUTSIDE]
        return [Input(NEIGHBOUR + place, EQUALS, float(it)) for place in places for it in known]

    return [
        action_inputs(schema) + at(range(_SIDES)),
        [Input(NEIGHBOUR, AROUND, float(it)) for it in sorted(symbols)],
        at(range(_SIDES, RING)),
        at(range(RING, len(ACROSS))),
        [Input(slot_of(NOW, schema.width, int(it)), EQUALS, 0) for it in sorted(symbols)],
        own_inputs(schema),
        [Input(ROW), Input(COLUMN)] * placed,
    ]


def _pieces(data: Transitions, most: int) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the numbers of some transitions, their boards and their results."""
    for first, states, starts in data.batches:
        count = min(len(starts), 1 + most // states[0].size)
        pieces = 1 + count * states[0].size // _CELLS_AT_ONCE
        for part in np.array_split(np.arange(count), pieces):
            yield first + part, states[starts[part]], states[starts[part] + 1]


def _neighbourhoods(boards: Array, actions: Array, wraps: bool) -> list[Array]:
    """Hash each cell with the action and with its sides; also its ring; also all its neighbours."""
    widths = (0, 0), (2, 2), (2, 2)
    padded = np.pad(boards, widths, "wrap") if wraps else np.pad(boards + 1, widths)
    keys, found = boards * _SALTS[-1] + actions[:, None, None] * _SALTS[-2], []
    rows, columns = boards.shape[1:]
    for place, (x, y) in enumerate(zip(ACROSS, DOWN, strict=True), 1):
        keys = keys + padded[:, 2 + y : 2 + y + rows, 2 + x : 2 + x + columns] * _SALTS[place]
        found += [keys] * (place in (_SIDES, RING, len(ACROSS)))
    return found


def _conflicts(data: Transitions, wraps: bool) -> int:
    """Count the cells that did not do what most did with the same ring round them."""
    parts = [
        pd.DataFrame(
            {"key": _neighbourhoods(old, data.actions[cases], wraps)[1].ravel(), "new": new.ravel()}
        )
        for cases, old, new in _pieces(data, _CELLS_AT_ONCE // 4)
    ]
    counts = pd.concat(parts).value_counts(sort=False)
    return int(counts.sum() - counts.groupby(level="key").max().sum())


def _patterns(data: Transitions, wraps: bool, placed: bool) -> pd.DataFrame:
    """Return one cell of each set that agree in all their inputs and their result."""
    parts = []
    for cases, old, new in _pieces(data, 2**62):
        sides, _, keys = _neighbourhoods(old, data.actions[cases], wraps)
        present = np.zeros((len(cases), data.schema.width), np.int64)
        np.put_along_axis(present, old.reshape(len(cases), -1), 1, axis=1)
        shared = np.hstack([present, data.own[cases].view(np.int64)])
        size, results = old[0].size, new * _SALTS[-3]
        keys = keys + results + (shared @ _SALTS[16 : 16 + shared.shape[1]])[:, None, None]
        keys += placed * np.arange(size).reshape(old.shape[1:]) * _SALTS[0]
        codes, distinct = pd.factorize(keys.ravel())
        rows = np.empty(len(distinct), np.int64)
        rows[codes] = np.arange(len(codes))
        columns = {"key": distinct, "count": np.bincount(codes), "case": cases[rows // size]}
        columns |= {"cell": rows % size, "stratum": (sides + results).ravel()[rows]}
        parts.append(pd.DataFrame(columns | {"old": old.ravel()[rows], "new": new.ravel()[rows]}))
    found = pd.concat(parts)
    found["count"] = found.groupby("key")["count"].transform("sum")
    return found.drop_duplicates("key")
