"""Search for the decision tree of least description length, among very many candidate tests.

Each test has its own cost in bits; `compiled/bit_trees.py` has the formula. At each node, the few
most promising tests are each completed to a greedy tree, and the one with the shortest description
is taken. This is the rollout method (Bertsekas, Tsitsiklis and Wu, 1997). Large nodes are split
first, since a test that has been stated for them costs the small ones only a reference to it.
"""

import heapq
import math

import numpy as np

from fml.models.core.table import Integers, Leaf, Split, Table, Tree, leaf_of
from fml.models.induction.compiled.bit_trees import (
    GREEDY_TREE,
    MAX_NODES,
    Reals,
    Words,
    grow_greedily,
    pack_tests,
)

_QUANTILES = 16  # thresholds that are tried on a number, besides its lowest values and the extremes
_LOWEST_VALUES = 10
_MOST_LABELS = 6  # whose extremes are thresholds
_ESTABLISHED, _REUSE_BITS = 20, 2.0  # a test with so many cases on each side is cheap to use again
_FEW_CASES = 200  # of a leaf, below which an exception is rather taken for a rule
_ROLLOUTS = 5  # tests that are completed at a node
_MOST_LEAVES = 12  # of a greedy tree that rollouts try to improve; a larger one is noisy


class TreeSearch:
    """Turns a table's features into binary tests once, and grows trees for any labels."""

    def __init__(self, table: Table) -> None:
        self._table, self._values = table, np.ascontiguousarray(table.values.T)
        columns, cuts = _thresholds(self._values, table.labels)
        costs = np.asarray(table.mdl_penalties, float)[columns]
        order = np.argsort(costs, kind="stable")
        columns, cuts, costs = columns[order], cuts[order], costs[order]
        everything = _as_words(np.ones(len(table.labels), bool))
        tests = np.empty((len(everything), len(columns)), np.uint64)
        pack_tests(self._values, columns.astype(np.int32), cuts, tests)
        kept = _distinct(tests, everything)
        self._columns, self._cuts, self._costs = columns[kept], cuts[kept], costs[kept]
        self._tests, self._everything = np.ascontiguousarray(tests[:, kept]), everything
        self._logs = np.log2(np.maximum(np.arange(len(table.labels) + 65), 1))
        self._sets = np.empty((MAX_NODES, len(everything)), np.uint64)
        self._memory = np.empty(GREEDY_TREE.itemsize, np.uint8)
        self._scores = np.empty((2, len(kept)))

    def grow(
        self, labels: Integers, allowed: np.ndarray | None = None, among: np.ndarray | bool = True
    ) -> tuple[Tree, Integers]:
        """Return a tree and each case's leaf.

        `allowed` marks the features that it may read, and `among` the cases that choose its tests.
        """
        distinct, codes = np.unique(labels, return_inverse=True)
        by_label = np.array([_as_words((codes == code) & among) for code in range(len(distinct))])
        counts = np.empty((len(distinct), len(self._costs) + 2), np.int32)
        costs = np.where(True if allowed is None else allowed[self._columns], self._costs, np.inf)
        nodes: dict[int, Split | Leaf] = {}
        leaves, pending = np.zeros(len(labels), np.int64), [(0, 0, self._everything)]
        while pending:
            _, index, cases = heapq.heappop(pending)  # the largest first
            test = self._choose(cases, by_label, costs, counts)
            rows = np.flatnonzero(np.unpackbits(cases.view(np.uint8), bitorder="little"))
            if test < 0:
                leaves[rows] = index
                tally = np.bincount(codes[rows], self._table.cases[rows], len(distinct))
                nodes[index] = leaf_of(distinct, tally.astype(float))
                continue
            feature, first = (
                self._table.features[self._columns[test]],
                len(nodes) + len(pending) + 1,
            )
            nodes[index] = Split(feature, self._threshold(test, rows), first, first + 1)
            sides = cases & ~self._tests[:, test], cases & self._tests[:, test]
            sizes = [int(np.unpackbits(it.view(np.uint8)).sum()) for it in sides]
            for side in range(2):
                heapq.heappush(pending, (-sizes[side], first + side, sides[side]))
            if min(sizes) >= _ESTABLISHED:
                costs[test] = min(costs[test], _REUSE_BITS + math.log2(len(nodes)))
        return [nodes[index] for index in range(len(nodes))], leaves

    def _choose(self, cases: Words, labels: Words, costs: Reals, counts: np.ndarray) -> int:
        """Return the test for some cases, or -1 if they are best left as a leaf."""

        def rollout(first: int) -> tuple[float, int, int]:
            self._sets[0] = cases
            arrays = self._tests, labels, costs, self._logs, self._sets, counts, self._scores
            grow_greedily(self._memory, *arrays, doubt, first)
            root = self._memory.view(GREEDY_TREE)[0].nodes[0]
            return round(float(root.bits), 4), int(root.test), int(root.leaves)

        doubt = math.log2(_FEW_CASES) * self._table.seldom_random
        if np.count_nonzero((labels & cases).any(axis=1)) < 2:
            return -1
        best = rollout(-1)
        if best[2] > _MOST_LEAVES:
            return best[1]
        scores = self._scores[0].copy()
        promising: dict[int, int] = {}  # by column
        for test in np.argsort(scores, kind="stable")[: 8 * _ROLLOUTS].tolist():
            if scores[test] < np.inf and costs[test] < best[0]:
                promising.setdefault(int(self._columns[test]), test)
        others = [test for test in list(promising.values())[:_ROLLOUTS] if test != best[1]]
        return min([best, *map(rollout, others)], key=lambda trial: trial[0])[1]

    def _threshold(self, test: int, rows: Integers) -> float:
        """Return a test's threshold, moved across any gap to the side with fewer cases.

        The exception, such as "holds 11", then claims no values that were not seen.
        """
        values = self._values[self._columns[test], rows]
        high = values > self._cuts[test]
        if 2 * np.count_nonzero(high) <= len(high):
            return float(values[high].min()) - 0.5
        return float(values[~high].max()) + 0.5


def _as_words(marks: np.ndarray) -> Words:
    padded = np.zeros(-(-len(marks) // 64) * 64, bool)
    padded[: len(marks)] = marks
    return np.packbits(padded, bitorder="little").view(np.uint64)


def _thresholds(values: np.ndarray, labels: Integers) -> tuple[Integers, Reals]:
    """Return the column and the threshold of each candidate test. `values` is [features, cases]."""
    lows, highs = values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)
    binary, wide = np.flatnonzero(highs - lows == 1), np.flatnonzero(highs - lows > 1)
    numbers = values[wide]
    sample = np.sort(numbers[:, :: 1 + len(labels) // 500], axis=1)
    places = np.linspace(0, sample.shape[1] - 1, _QUANTILES).astype(int)
    cuts = [sample[:, places], lows[wide, None] + np.arange(_LOWEST_VALUES), highs[wide, None] - 1]
    cuts += [np.broadcast_to([-1, 0], (len(wide), 2))]
    distinct, counts = np.unique(labels, return_counts=True)
    for label in distinct[np.argsort(-counts, kind="stable")[:_MOST_LABELS]]:
        own = numbers[:, labels == label]
        cuts += [own.min(axis=1, keepdims=True) - 1, own.max(axis=1, keepdims=True)]
    table = np.sort(np.hstack(cuts), axis=1)
    useful = (table >= lows[wide, None]) & (table < highs[wide, None])
    useful[:, 1:] &= table[:, 1:] != table[:, :-1]
    columns = np.concatenate((binary, wide[np.nonzero(useful)[0]]))
    return columns, np.concatenate((lows[binary], table[useful])).astype(float) + 0.5


def _distinct(tests: Words, everything: Words) -> Integers:
    """Return the first of each set of tests that split the cases alike, by a random linear hash."""
    salts = np.random.default_rng(0).integers(2**63, size=(len(tests), 1), dtype=np.uint64)
    flipped = np.where(tests[:1] & np.uint64(1), tests ^ everything[:, None], tests)
    keys = ((flipped ^ flipped >> np.uint64(32)) * (salts | np.uint64(1))).sum(axis=0)
    return np.sort(np.unique(keys, return_index=True)[1])
