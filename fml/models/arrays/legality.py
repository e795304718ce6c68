"""The targets of which actions are legal in a state, one for each that was ever illegal.

In a grid, legality is read round an *anchor*, such as the agent: a set of symbols of which every
board has exactly one. Of several, the one that gives the shortest description is taken.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import ACTION, CELLS, EQUALS, NOW, Array
from fml.models.arrays.labels import label_target
from fml.models.arrays.local import cell_groups, has_one_small_board
from fml.models.arrays.schema import ILLEGAL, LEGAL, LEGALITY
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.values import custom_features, value_features
from fml.models.factored.schema import RawFeature
from fml.models.factored.target_data import TargetData

_MOST_SYMBOLS = 24  # that are told apart: the commonest
_MOST_ANCHORS = 4  # that are compared


def legality_targets(data: Transitions) -> Iterator[TargetData]:
    """Yield the targets' data. They read the state alone, so they hold for a first state too."""
    if not data.has_mask.any():
        return
    schema, cases = data.schema, _cases(data)
    illegal = ~data.legal[cases, None] >> np.arange(len(schema.space.actions)) & 1
    actions = np.flatnonzero(illegal.any(axis=0)).tolist()
    played = data.actions[~data.legal >> data.actions & 1 > 0]
    schema.barred = sorted(set(actions) - set(played.tolist()))

    def targets(groups: list[list[RawFeature]], cells: Array | None) -> Iterator[TargetData]:
        for action in actions:
            labels, effects = illegal[:, action], [LEGAL, ILLEGAL]
            yield label_target(data, LEGALITY - action, groups, cases, labels, effects, cells)

    if schema.space.sensors:
        (present,) = value_features(schema, data.batches[0].states, NOW).groups
        yield from targets([custom_features(schema) + present], None)
        return
    counts = _counts(data)
    anchors = _anchors(data, counts)
    groups = _board_groups(data, counts, bool(anchors))

    def bits(anchor: list[int]) -> float:
        return sum(
            it.bits(data.tree_free) for it in targets(groups, _cells(data, anchor)) if it.varies
        )

    if anchors:
        schema.anchors = min(anchors, key=bits) if len(anchors) > 1 else anchors[0]
    yield from targets(groups, _cells(data, schema.anchors))


def _cases(data: Transitions) -> Array:
    """Return the transitions whose legal actions are known.

    An episode without masks had all actions legal, or comes from a source that stores none. It is
    the latter, and such episodes are left out, if one has a state that elsewhere has a mask.
    """
    if not data.has_mask.all():
        batches = (it for it in data.batches if len(it.starts))
        tables = [it.states[it.starts].reshape(len(it.starts), -1) for it in batches]
        keys = np.array([hash(row.tobytes()) for table in tables for row in table])
        all_bits = (1 << len(data.schema.space.actions)) - 1
        restricted = data.legal & all_bits != all_bits
        if np.isin(keys[~data.has_mask], keys[restricted]).any():
            return np.flatnonzero(data.has_mask)
    return np.arange(len(data))


def _boards(data: Transitions) -> Iterator[Array]:
    return (states[start].ravel() for _, states, starts in data.batches for start in starts)


def _counts(data: Transitions) -> Array:
    """Return [transitions, symbols]: the cells that hold each."""
    width = data.schema.width
    return np.array([np.bincount(it, minlength=width).astype(np.int16) for it in _boards(data)])


def _cells(data: Transitions, anchor: list[int]) -> Array:
    """Return the anchor's cell before each transition."""
    is_anchor = np.isin(np.arange(data.schema.width), anchor)
    return np.array([is_anchor[it].argmax() for it in _boards(data)])


def _anchors(data: Transitions, counts: Array) -> list[list[int]]:
    """Return sets of symbols of which every board has just one, those that move most first.

    An agent is such a set: it may have a symbol for each heading, or for each thing it stands on.
    """
    totals = counts.sum(axis=0)
    single = [int(it) for it in np.argsort(-totals, kind="stable") if counts[:, it].max() == 1]
    anchors: list[list[int]] = []
    for first in single:
        if any(first in it for it in anchors):
            continue
        members, covered = [first], counts[:, first] > 0
        for symbol in single:
            if not counts[covered, symbol].any():
                members, covered = [*members, symbol], covered | (counts[:, symbol] > 0)
        if covered.all():
            anchors.append(sorted(members))
    anchors.sort(key=lambda it: -np.count_nonzero(np.diff(_cells(data, it))))
    return anchors[:_MOST_ANCHORS]


def _board_groups(data: Transitions, counts: Array, has_anchor: bool) -> list[list[RawFeature]]:
    """Return the features of the anchor's cell, each symbol's count, and a small board's cells."""
    schema = data.schema
    symbols = pd.Index(np.argsort(-counts.sum(axis=0), kind="stable")[:_MOST_SYMBOLS])
    numbers = [RawFeature(slot_of(NOW, schema.width, it)) for it in range(schema.width)]
    groups = [numbers + custom_features(schema)]
    if has_anchor:
        sides, *others = cell_groups(schema, symbols, False)
        groups = [[it for it in sides if it.slot != ACTION] + groups[0], *others]
    if has_one_small_board(data):
        rows, schema.columns = data.batches[0].states.shape[1:]
        places = range(CELLS, CELLS + rows * schema.columns)
        cells = [RawFeature(place, EQUALS, float(it)) for place in places for it in sorted(symbols)]
        groups = [*groups, cells] if has_anchor else [cells + groups[0]]
    return groups
