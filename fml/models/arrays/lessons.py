"""The cases of one question: made into a learner's table, and its tree made into ours."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from msgspec.structs import replace

from fml.models.arrays.compiled.layout import Array
from fml.models.arrays.schema import Target
from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import Condition, Feature, Leaf, Split, Table, Tree, leaf_of, route
from fml.models.induction.feature_selection import FeatureSelector

MOST_ROWS = 30_000
_MOST_REPEATS = 300  # of one combination of inputs, as far as a learner is concerned
_MOST_WEIGHT = 1_000_000
_FINE_CUTS, _COARSE_CUTS = 1_024, 32
_FEW_LABELS = 8
_BITS_PER_BIN = 2.0  # of a trend's errors, in each leaf


def sample(strata: Array, most: int, weights: Array | None = None) -> tuple[Array, Array]:
    """Keep small strata whole and thin the others. Return the rows, and what each stands for."""
    weights = np.ones(len(strata)) if weights is None else weights
    if len(strata) <= most:
        return np.arange(len(strata)), weights
    order = np.random.default_rng(0).permutation(len(strata))
    codes = pd.factorize(strata)[0]
    ranks = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    rows = np.sort(order[np.argsort(ranks, kind="stable")[:most]])
    kept = np.bincount(codes[rows], weights[rows], codes.max() + 1)
    return rows, weights[rows] * np.bincount(codes, weights)[codes[rows]] / kept[codes[rows]]


@dataclass
class Lesson:
    question: Target
    inputs: Array  # [rows, question.inputs]
    labels: Array
    counts: Array  # how often each row was seen
    weights: Array  # how many cases it stands for, those left out included
    groups: list[list[int]]  # as a `Table` has them
    amounts: Array | None = None  # the changes themselves, if the labels only approach them

    @cached_property
    def _cuts(self) -> list[Array]:
        """For each input, the thresholds that a learner may use. A rare label's edges are some."""
        most = _FINE_CUTS if self.amounts is None else _COARSE_CUTS
        kinds = np.unique(self.labels)
        found = []
        for column in self.inputs.T:
            values = np.unique(column)
            places = np.arange(len(values) - 1)
            if len(places) > most:
                marks = [np.quantile(column, np.linspace(0, 1, most), method="lower")]
                for own in (column[self.labels == it] for it in kinds[:_FEW_LABELS]):
                    marks.append([own.max(), np.nextafter(own.min(), -np.inf)])
                lower = np.searchsorted(values, np.concatenate(marks), "right") - 1
                places = np.intersect1d(places, lower)
            found.append((values[places] + values[places + 1]) / 2)
        return found

    @cached_property
    def table(self) -> Table:
        """Inputs become their ranks among the cuts, and equal rows become one."""
        cuts = self._cuts
        used = [place for place, own in enumerate(cuts) if len(own)] or [0]
        ranks = np.column_stack([np.searchsorted(cuts[it], self.inputs[:, it]) for it in used])
        salts = np.random.default_rng(0).integers(2**62, size=len(used) + 1)
        patterns = ranks @ salts[:-1]
        merged, keys = pd.factorize(patterns + self.labels * salts[-1])
        rows = np.empty(len(keys), np.int64)
        rows[merged] = np.arange(len(merged))
        counts, alike = np.bincount(merged, self.counts), pd.factorize(patterns[rows])[0]
        most = min(_MOST_REPEATS, _MOST_WEIGHT / (alike.max() + 1))
        weights = np.ceil(counts * np.minimum(1, most / np.bincount(alike, counts))[alike])
        columns = {place: column for column, place in enumerate(used)}
        first, *others = ([columns[it] for it in own if it in columns] for own in self.groups)
        extra = 0.0 if self.amounts is None else _BITS_PER_BIN * (len(self.question.answers) - 2)
        return Table(
            features=list(map(Feature, used)),
            mdl_penalties=[extra + float(np.log2(max(1, len(cuts[it])))) / 2 for it in used],
            values=ranks[rows].astype(np.float32),
            labels=self.labels[rows],
            weights=weights,
            groups=[first, *filter(None, others)],
            subsample_weights={},
            extra_leaf_bits=extra,
        )

    @property
    def varies(self) -> bool:
        return bool(self.inputs.size and np.ptp(self.labels))

    def bits(self) -> float:
        """Return the length of a short description of the labels."""
        return FeatureSelector(self.table).choose().bits

    def holds(self, condition: Condition) -> Array:
        above = self.inputs[:, condition.feature.raw] > condition.threshold
        return np.asarray(above == condition.above)

    def taught_to(self, learn: Callable[[Table], Tree]) -> tuple[Tree, RuleSummary]:
        if self.varies:
            return self._adopt(learn(self.table))
        return self._adopt([Leaf([int(self.labels.max(initial=0))], [1.0], 0)])

    def _adopt(self, learned: Tree) -> tuple[Tree, RuleSummary]:
        """Give a learner's tree the real thresholds, and count its cases as they really were."""
        tree: Tree = []
        for node in learned:
            if isinstance(node, Split):
                tree.append(replace(node, threshold=self._in_units(node.test).threshold))
            else:
                premise = node.premise and list(map(self._in_units, node.premise))
                tree.append(replace(node, premise=premise, cases=0))
        counts = np.zeros((len(tree), len(self.question.answers)))
        np.add.at(counts, (route(tree, self.holds, len(self.labels)), self.labels), self.weights)
        for index, node in enumerate(tree):
            if isinstance(node, Leaf) and counts[index].any():
                counted = leaf_of(np.arange(counts.shape[1]), counts[index])
                tree[index] = replace(counted, premise=node.premise)
        account = summarise(tree, self.holds, self.labels, {}, {})
        for rule in account.rules:
            rule.decided = _tally(counts[rule.leaves].sum(axis=0))
        account.totals = _tally(counts.sum(axis=0))
        return tree, account

    def _in_units(self, condition: Condition) -> Condition:
        cuts = self._cuts[condition.feature.raw]
        return replace(condition, threshold=float(cuts[int(condition.threshold)]))


def _tally(counts: Array) -> dict[int, float]:
    return {int(label): float(counts[label]) for label in np.flatnonzero(counts)}
