"""All the binary tests of a table, among which the learners of rules and of networks choose.

Each learner has its own `Search`. They share the tests, their costs, and the code length of labels,
which is that of a leaf in `compiled/bit_trees.py`. An item is as `cases` defines it.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.models.core.table import Condition, Table
from fml.models.induction.binary_tests import (
    FEW_CASES,
    as_words,
    binary_tests,
    thresholds,
    tightest,
)
from fml.models.induction.cases import Cases, Premise, Reals
from fml.models.induction.compiled.bit_trees import LEAF_BITS, MIXTURE_BITS
from fml.models.induction.compiled.description_length import BITS_PER_LEAF

REUSE_BITS = 3.0  # of a test that has been stated before
_FINE_THRESHOLDS = 2_048  # of a table with groups, whose numbers are ranks of real values
_BITS_PER_GROUP, _BITS_PER_REPEAT = 4.0, 1.0
_RESTARTS, _FEW_TESTS = 3, 8  # a search that takes more tests is on a noisy table, and slow
_CERTAINTY = 8.0  # times its weight, that a case counts where the labels may be free of noise

Rows = NDArray[np.bool_]
"""Marks some of a table's cases."""


class Selection(NamedTuple):
    """What a search chose."""

    bits: float  # the description length, in the form of the search's own learner
    tests: dict[int, Rows]  # the best first, each with the cases that it is to tell apart


Search = Callable[["Candidates", int], Selection]
"""Chooses up to so many tests."""


class Candidates:
    """Counts the labels of any cases under all tests at once.

    The cases are laid out so that those in a word have one label and one weight, a power of two.
    """

    def __init__(self, table: Table) -> None:
        self._table, self._values = table, np.ascontiguousarray(table.values.T)
        self.labels = np.unique(table.labels, return_inverse=True)[1]
        self.kinds, self.certainty = int(self.labels.max()) + 1, 1.0
        self.everything: Rows = np.ones(len(self.labels), bool)
        weights, blocks, shares = table.weights.astype(int), [], []
        for label in range(self.kinds):
            for power in range(int(weights.max()).bit_length()):
                rows = np.flatnonzero((self.labels == label) & (weights >> power & 1 == 1))
                blocks.append(np.pad(rows, (0, -len(rows) % 64), constant_values=-1))
                shares += [(label, 2**power)] * (len(blocks[-1]) // 64)
        self._order = np.concatenate(blocks)
        self._word_labels, self._word_weights = np.array(shares).T
        cuts = thresholds(self._values, table.labels, _FINE_THRESHOLDS * bool(table.groups))
        self.columns, self._cuts, self.costs, self._words = binary_tests(
            self._values.take(self._order, axis=1), *cuts, _penalties(table)
        )

    def holds(self, test: int) -> Rows:
        return np.asarray(self._values[self.columns[test]] > self._cuts[test])

    def cover(self, items: Iterable[int]) -> Rows:
        """Mark the cases that have all of some items."""
        rows = self.everything
        for item in items:
            rows = rows & (self.holds(item // 2) ^ bool(item % 2))
        return rows

    def totals(self, rows: Rows) -> Reals:
        """Return [labels]: their counts in some cases."""
        counts = np.bincount(self.labels[rows], self._table.weights[rows], self.kinds)
        return np.asarray(counts * self.certainty, float)

    def tally(self, groups: np.ndarray, rows: Rows | bool = True) -> Reals:
        """Return [labels, groups]: the counts in some cases, by the group that each case has."""
        size = groups.max() + 1
        weights = self._table.weights * self.certainty * rows
        counts = np.bincount(self.labels * size + groups, weights, self.kinds * size)
        return counts.reshape(self.kinds, size).astype(float)

    def counts(self, rows: Rows) -> Reals:
        """Return [labels, tests]: the counts in those of some cases that pass each test."""
        masks = as_words(rows[self._order] & (self._order >= 0))
        used = np.flatnonzero(masks)
        weights = np.zeros((self.kinds, len(used)), np.float32)
        weights[self._word_labels[used], np.arange(len(used))] = self._word_weights[used]
        words = self._words[used]
        words &= masks[used, None]
        counts = weights @ np.bitwise_count(words).astype(np.float32)
        return np.asarray(counts * self.certainty, float)

    def length(self, counts: Reals) -> Reals:
        """Return the bits of some labels, the first axis, and of their distribution."""
        total, kinds = counts.sum(axis=0), (counts > 0).sum(axis=0)
        logs = np.log2(np.maximum(total, 1))
        entropy = total * logs - (counts * np.log2(np.maximum(counts, 1))).sum(axis=0)
        if extra := self._table.extra_leaf_bits:  # bins of a number, where every leaf has many
            return np.asarray(entropy + (BITS_PER_LEAF + extra * (len(counts) > 2)) * (total > 0))
        doubt = np.maximum(math.log2(FEW_CASES) * self._table.seldom_random - logs, 0)
        mixing = np.log2(np.maximum(total - counts.max(axis=0), 1)) / 2 + MIXTURE_BITS + doubt
        stated = LEAF_BITS + kinds * math.log2(len(counts)) + (kinds - 1) * mixing
        return np.asarray(entropy + stated * (total > 0))

    def saved(self, part: Reals, whole: Reals) -> Reals:
        """Return the bits that it saves to code `part` of some cases apart from the rest.

        That is minus infinity if it tells nothing.
        """
        rest = whole - part
        saved = self.length(whole) - self.length(part) - self.length(rest)
        tells = (part * rest.sum(axis=0) != rest * part.sum(axis=0)).any(axis=0)
        return np.where(tells, saved, -np.inf)

    def list_length(self, rules: Mapping[Premise, Rows]) -> float:
        """Return the bits of a list of rules, with the cases that meet each, and of the labels."""
        items = [item // 2 for premise in rules for item in premise]
        tests = sorted(set(items))
        stated = self.costs[tests].sum() + _BITS_PER_REPEAT * (len(items) - len(tests))
        return round(float(self.length(self.tally(deciders_of(rules))).sum() + stated), 6)

    def cases(self, chosen: Selection) -> Cases:
        """Return the table's counts over what a search chose."""
        return Cases.of(self._table, self.conditions(chosen))

    def conditions(self, chosen: Selection) -> list[Condition]:
        tests = (self._condition(test, rows) for test, rows in chosen.tests.items())
        return list(dict.fromkeys(tests))

    def _condition(self, test: int, rows: Rows) -> Condition:
        column, cut = self.columns[test], float(self._cuts[test])
        values = self._values[column, rows]
        if values.min(initial=cut) < cut < values.max(initial=cut):
            middle = (values[values < cut].max() + values[values > cut].min()) / 2
            cut = math.ceil(middle) - 0.5 if self._table.groups else tightest(values, cut)
        return Condition(self._table.features[column], cut)


def deciders_of(rules: Mapping[Premise, Rows]) -> np.ndarray:
    """Return the place of the first rule that each case meets."""
    return np.asarray(np.argmax(list(rules.values()), axis=0))


def best_of(gains: Reals, columns: np.ndarray, count: int) -> list[int]:
    """Return the places of up to `count` of the highest finite gains, each of another column."""
    best: list[int] = []
    gains = gains.round(6)
    while len(best) < count and gains[place := int(gains.argmax())] > -np.inf:
        best.append(place)
        gains[columns == columns[place]] = -np.inf
    return best


def _penalties(table: Table) -> Reals:
    """Return each feature's cost. In a group it must be named, and in a later one it costs more."""
    naming = np.full(len(table.features), np.inf if table.groups else 0.0)
    for number, group in reversed(list(enumerate(table.groups))):
        naming[group] = math.log2(1 + len(group)) + _BITS_PER_GROUP * (number > 0) + 1e-3 * number
    return np.asarray(table.mdl_penalties + naming - table.extra_leaf_bits)


def select_cases(table: Table, search: Search, most: int) -> Cases:
    """Return the table's counts over up to `most` tests that a search chooses.

    In a table with groups, a rule that was seen once or twice is real if there is no noise. So the
    search is made again with more trust in each case, which stands if a few more tests then
    determine the label.
    """
    candidates = Candidates(table)
    if candidates.kinds == 1 or not len(candidates.costs):
        return Cases.of(table, [])
    cases = candidates.cases(_restarted(table, candidates, search, most))
    if table.groups and not cases.deterministic:
        candidates.certainty, room = _CERTAINTY, min(most, 2 * len(cases.tests) + 2)
        if (exact := candidates.cases(search(candidates, room))).deterministic:
            return exact
    return cases


def _restarted(table: Table, candidates: Candidates, search: Search, most: int) -> Selection:
    """Search again without some of the features chosen, and bar those if the result is shorter.

    A greedy search is drawn to a far-fetched test that does half the work of two plain ones. So
    each group after the first is left out in turn or, without groups, each of the costliest tests.
    """
    best, doubtful = search(candidates, most), table.groups[1:]
    if not table.groups and 1 < len(best.tests) <= _FEW_TESTS:
        costliest = sorted(best.tests, key=lambda it: -candidates.costs[it])[:_RESTARTS]
        doubtful = [[candidates.columns[it]] for it in costliest]
    for columns in doubtful:
        costs, barred = candidates.costs, np.isin(candidates.columns, columns)
        if barred[list(best.tests)].any():
            candidates.costs = np.where(barred, np.inf, costs)
            if (other := search(candidates, most)).bits < best.bits:
                best = other
            else:
                candidates.costs = costs
    return best
