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
from fml.models.induction.binary_tests import (
    FEW_CASES,
    as_words,
    binary_tests,
    thresholds,
    tightest,
)
from fml.models.induction.compiled.bit_trees import (
    GREEDY_TREE,
    MAX_NODES,
    Reals,
    Words,
    grow_greedily,
)

_ESTABLISHED, _REUSE_BITS = 20, 2.0  # a test with so many cases on each side is cheap to use again
_ROLLOUTS = 5  # tests that are completed at a node
_MOST_LEAVES = 12  # of a greedy tree that rollouts try to improve; a larger one is noisy


class TreeSearch:
    """Turns a table's features into binary tests once, and grows trees for any labels."""

    def __init__(self, table: Table) -> None:
        self._table, self._values = table, np.ascontiguousarray(table.values.T)
        self._columns, self._cuts, self._costs, self._tests = binary_tests(
            self._values, *thresholds(self._values, table.labels), np.array(table.mdl_penalties)
        )
        self._everything = everything = as_words(np.ones(len(table.labels), bool))
        self._logs = np.log2(np.maximum(np.arange(len(table.labels) + 65), 1))
        self._sets = np.empty((MAX_NODES, len(everything)), np.uint64)
        self._memory = np.empty(GREEDY_TREE.itemsize, np.uint8)
        self._scores = np.empty((2, len(self._costs)))

    def grow(
        self, labels: Integers, allowed: np.ndarray | None = None, among: np.ndarray | bool = True
    ) -> tuple[Tree, Integers]:
        """Return a tree and each case's leaf.

        `allowed` marks the features that it may read, and `among` the cases that choose its tests.
        """
        distinct, codes = np.unique(labels, return_inverse=True)
        by_label = np.array([as_words((codes == code) & among) for code in range(len(distinct))])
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
            threshold = tightest(self._values[self._columns[test], rows], self._cuts[test])
            nodes[index] = Split(feature, threshold, first, first + 1)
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

        doubt = math.log2(FEW_CASES) * self._table.seldom_random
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
