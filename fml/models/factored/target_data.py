"""Make a learner's table of one target's cases, and give the learned tree real thresholds."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from msgspec.structs import replace

from fml.models.core.protocols import Learner
from fml.models.core.rule_summary import RuleSummary, summarise
from fml.models.core.table import (
    Array,
    Condition,
    Feature,
    Leaf,
    Split,
    Table,
    Tree,
    leaf_of,
    route,
)
from fml.models.factored.schema import Target
from fml.models.induction.contingency import contingency
from fml.models.induction.feature_selection import FeatureSelector, group_rows

MOST_ROWS = 30_000
_MOST_REPEATS = 300  # of one combination of values, as far as a learner is concerned
_MOST_WEIGHT = 1_000_000
_FINE_THRESHOLDS, _COARSE_THRESHOLDS = 1_024, 32
_FEW_LABELS = 8
_BITS_PER_BIN = 2.0  # of a trend's residuals, in each leaf


def sample(strata: Array, most: int, weights: Array | None = None) -> tuple[Array, Array]:
    """Return up to `most` rows, and how many cases each stands for.

    Small strata are kept whole and the large ones are subsampled, so rare effects survive.
    """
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
class TargetData:
    """The training cases of one target."""

    target: Target
    values: Array  # [rows, features], in the features' units
    labels: Array  # [rows], places in the target's effects
    counts: Array  # [rows]: how often each was seen
    weights: Array  # [rows]: how many cases each stands for, those that `sample` left out included
    groups: list[list[int]]  # as a `Table` has them
    changes: Array | None = None  # [rows]: the exact changes, where the labels are bins of them
    unsplit: Collection[int] = ()  # features that only the trend reads

    @cached_property
    def _thresholds(self) -> list[Array]:
        """For each feature, the thresholds that a learner may use.

        They lie midway between two values. If those are too many, they are taken at quantiles and
        at the extremes of each label, so that a rare one can still be isolated.
        """
        most = _FINE_THRESHOLDS if self.changes is None else _COARSE_THRESHOLDS
        labels = np.unique(self.labels)
        thresholds = []
        for place, column in enumerate(self.values.T):
            values = np.unique(column[:1] if place in self.unsplit else column)
            places = np.arange(len(values) - 1)
            if len(places) > most:
                marks = [np.quantile(column, np.linspace(0, 1, most), method="lower")]
                for labelled in (column[self.labels == it] for it in labels[:_FEW_LABELS]):
                    marks.append([labelled.max(), np.nextafter(labelled.min(), -np.inf)])
                lower = np.searchsorted(values, np.concatenate(marks), "right") - 1
                places = np.intersect1d(places, lower)
            thresholds.append((values[places] + values[places + 1]) / 2)
        return thresholds

    @cached_property
    def table(self) -> Table:
        """The cases with each value replaced by its rank among the thresholds, and merged."""
        thresholds = self._thresholds
        used = [place for place, it in enumerate(thresholds) if len(it)] or [0]
        ranks = np.column_stack(
            [np.searchsorted(thresholds[it], self.values[:, it]) for it in used]
        )
        salts = np.random.default_rng(0).integers(2**62, size=len(used) + 1)
        patterns = ranks @ salts[:-1]
        merged, rows = group_rows(patterns + self.labels * salts[-1])
        counts, alike = np.bincount(merged, self.counts), pd.factorize(patterns[rows])[0]
        most = min(_MOST_REPEATS, _MOST_WEIGHT / (alike.max() + 1))
        weights = np.ceil(counts * np.minimum(1, most / np.bincount(alike, counts))[alike])
        columns = {place: column for column, place in enumerate(used)}
        first, *others = ([columns[it] for it in group if it in columns] for group in self.groups)
        extra = 0.0 if self.changes is None else _BITS_PER_BIN * (len(self.target.effects) - 2)
        return Table(
            features=list(map(Feature, used)),
            mdl_penalties=[extra + float(np.log2(max(1, len(thresholds[it])))) / 2 for it in used],
            values=ranks[rows].astype(np.float32),
            labels=self.labels[rows],
            weights=weights,
            groups=[first, *filter(None, others)],
            cases=np.ones(len(rows)),
            extra_leaf_bits=extra,
        )

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn."""
        return bool(self.values.size and np.ptp(self.labels))

    def bits(self, tree_free: bool) -> float:
        """Return the description length of the labels under the best features.

        They are coded by a contingency table if `tree_free`, and else by a greedy tree.
        """
        return (
            contingency(self.table).bits if tree_free else FeatureSelector(self.table).choose().bits
        )

    def holds(self, condition: Condition) -> Array:
        above = self.values[:, condition.feature.raw] > condition.threshold
        return np.asarray(above == condition.above)

    def fit(self, learner: Learner) -> tuple[Tree, RuleSummary]:
        """Return the learner's tree, or a single leaf if the label never varies, and its rules."""
        if self.varies:
            return self.recount(self._with_real_thresholds(learner(self.table)))
        return self.recount([Leaf([int(self.labels.max(initial=0))], [1.0], 0)])

    def follows(self, tree: Tree) -> bool:
        """Tell whether each case has the likeliest label of its leaf."""
        likeliest = np.array([it.labels[0] if isinstance(it, Leaf) else -1 for it in tree])
        return np.array_equal(likeliest[route(tree, self.holds, len(self.labels))], self.labels)

    def _with_real_thresholds(self, learned: Tree) -> Tree:
        tree: Tree = []
        for node in learned:
            if isinstance(node, Split):
                tree.append(replace(node, threshold=self._in_units(node.test).threshold))
            else:
                premise = node.premise and list(map(self._in_units, node.premise))
                tree.append(replace(node, premise=premise, cases=0))
        return tree

    def recount(self, tree: Tree) -> tuple[Tree, RuleSummary]:
        """Return a tree with the cases counted by their real weights, and its rules."""
        tree = list(tree)
        counts = np.zeros((len(tree), len(self.target.effects)))
        np.add.at(counts, (route(tree, self.holds, len(self.labels)), self.labels), self.weights)
        for index, node in enumerate(tree):
            if isinstance(node, Leaf) and counts[index].any():
                counted = leaf_of(np.arange(counts.shape[1]), counts[index])
                tree[index] = replace(counted, premise=node.premise)
        summary = summarise(tree, self.holds, self.labels, None, {})
        for rule in summary.rules:
            rule.decided = _tally(counts[rule.leaves].sum(axis=0))
        summary.totals = _tally(counts.sum(axis=0))
        return tree, summary

    def _in_units(self, condition: Condition) -> Condition:
        thresholds = self._thresholds[condition.feature.raw]
        return replace(condition, threshold=float(thresholds[int(condition.threshold)]))


def _tally(counts: Array) -> dict[int, float]:
    return {int(label): float(counts[label]) for label in np.flatnonzero(counts)}
