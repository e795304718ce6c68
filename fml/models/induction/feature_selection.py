"""Select the features that a table's labels depend on, by minimum description length.

This is forward selection over the table's groups of features. A set of columns is scored by the
bits of the labels under a greedy tree on it, plus those of the tree; see
`compiled/description_length.py`. A group must save 4 bits to be taken.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.core.table import Integers, Table
from fml.models.induction.compiled.description_length import (
    BITS_PER_LEAF,
    GREEDY_TREE,
    GreedyTree,
    grow_greedy_tree,
)

_BITS_PER_GROUP = 4.0
_FEW_LEAVES = 12


class Choice(NamedTuple):
    candidates: list[int]  # the columns of the groups that were taken
    needed: list[int]  # those of them that the greedy tree reads, in the same order
    bits: float  # the description length
    leaves: int  # of the greedy tree

    def beats(self, other: "Choice") -> bool:
        return self.bits <= other.bits - _BITS_PER_GROUP


class FeatureSelector:
    """Scores sets of a table's columns. It ranks their values once, for all the trials."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._ranks = np.empty(table.values.shape[::-1], np.uint32)
        for ranks, column in zip(self._ranks, table.values.T, strict=True):
            ranks[:] = column > column.min() if np.ptp(column) <= 1 else _ranked(column)
        self._ranges, self._labels = self._ranks.max(axis=1) + 1, _ranked(table.labels)
        self._n_log_n = n_log_n(table.weights.sum())
        # Rows and columns are compared by random linear hashes, which wrap at 64 bits.
        rng = np.random.default_rng(0)
        self._salts = rng.integers(2**62, size=len(table.features) + 1)
        salts = rng.integers(2**62, size=len(table.labels))
        self._fingerprints = [int(ranks @ salts) for ranks in self._ranks]
        self._base: tuple[list[int], Integers] = [], self._labels * self._salts[-1]

    def choose(self) -> Choice:
        """Add groups of features one at a time, for as long as one shortens the description."""
        best, groups = self.describe(self.table.groups[0]), self.table.groups[1:]
        while groups and best.bits > 2 * BITS_PER_LEAF + _BITS_PER_GROUP:
            self._base = best.candidates, self._keys(best.candidates)
            trials = [(self.describe(best.candidates + group), group) for group in groups]
            trials.sort(key=lambda trial: round(trial[0].bits, 4))
            if not trials[0][0].beats(best):
                break
            best = trials[0][0]
            groups.remove(trials[0][1])
            # A large tree is a noisy one, and slow to grow: try the rest once each, best first.
            if best.leaves > _FEW_LEAVES:
                for _, group in trials[1:]:
                    trial = self.describe(best.candidates + group)
                    best = trial if trial.beats(best) else best
                break
        return best

    def describe(self, columns: list[int]) -> Choice:
        """Grow a greedy tree on some columns. Return which it reads, and its bits."""
        columns = self._distinct(columns)
        rows, weights = self.merged(columns)
        ranks = self._ranks[np.array(columns, int)[:, None], rows].T
        penalties = np.array(self.table.mdl_penalties)[columns]
        tests, bits = greedy_tree(
            ranks, self._ranges[columns], self._labels[rows], weights, penalties, self._n_log_n
        )
        needed = [columns[place] for place in sorted(set(tests))]
        return Choice(columns, needed, bits, len(tests) + 1)

    def merged(self, columns: list[int]) -> tuple[Integers, np.ndarray]:
        """Return one row of each set that agree in the columns and the label, and its weight."""
        codes, rows = group_rows(self._keys(columns))
        return rows, np.bincount(codes, self.table.weights)

    def determines(self, columns: list[int]) -> bool:
        """Tell whether equal values of the columns always come with the same label."""
        keys = self._keys(columns)
        return len(pd.unique(keys)) == len(pd.unique(keys - self._labels * self._salts[-1]))

    def _distinct(self, columns: list[int]) -> list[int]:
        """Drop each column that equals an earlier one."""
        distinct: dict[int, int] = {}
        for column in columns:
            distinct.setdefault(self._fingerprints[column], column)
        return list(distinct.values())

    def _keys(self, columns: list[int]) -> Integers:
        """Return [cases]: a hash of the label and the columns."""
        known, keys = self._base
        if columns[: len(known)] != known:
            known, keys = [], self._labels * self._salts[-1]
        for column in columns[len(known) :]:
            keys = keys + self._ranks[column] * self._salts[column]
        return keys


def n_log_n(most: float) -> np.ndarray:
    """Return `n log2 n` for each n up to `most`."""
    sizes = np.arange(most + 1)
    return np.asarray(sizes * np.log2(np.maximum(sizes, 1)))


def greedy_tree(
    ranks: np.ndarray,
    ranges: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray | int,
    mdl_penalties: np.ndarray,
    entropies: np.ndarray,
) -> tuple[list[int], float]:
    """Return the column of each split of a greedy tree, the top ones first, and its bits.

    `ranks` is [cases, columns], each below its column's range. `entropies` is `n_log_n` of the
    total weight.
    """
    starts = np.cumsum([2, *ranges], dtype=np.uint32)
    cases = np.empty((len(labels), len(ranges) + 2), np.uint32)
    cases[:, :-2], cases[:, -2], cases[:, -1] = ranks + starts[:-1], labels, weights
    memory = np.empty(GREEDY_TREE.itemsize, np.uint8)
    counts = np.zeros((starts[-1], int(labels.max()) + 2), np.uint32)
    grow_greedy_tree(memory, cases, starts, mdl_penalties, counts, entropies)
    tree: GreedyTree = memory.view(GREEDY_TREE)[0]
    nodes, tests, reached = np.asarray(tree.nodes), [], [0]
    for node in reached:
        _, _, column, low, *_ = nodes[node].item()
        if column >= 0:
            tests.append(column)
            reached += [low, low + 1]
    return tests, float(nodes["bits"][0])


def group_rows(keys: Integers) -> tuple[Integers, Integers]:
    """Number the distinct keys as they come. Return each row's number, and each one's last row."""
    codes, distinct = pd.factorize(keys)
    rows = np.empty(len(distinct), np.int64)
    rows[codes] = np.arange(len(codes))
    return codes, rows


def _ranked(values: np.ndarray) -> Integers:
    return np.asarray(pd.factorize(values, sort=True)[0])
