"""Decision trees as the learner of a composite model."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from fml.models.model import Model
from fml.models.table import Leaf, Split, Table, Tree

_BITS_PER_LEAF = 8.0
_BITS_PER_GROUP = 4.0
_LEAST_BITS_PER_SPLIT = 1.0  # a useless split is not grown, only to be pruned again
_FEW_LEAVES = 12
_MAX_LEAVES = 400


class TreeModel(Model):
    """A scikit-learn decision tree for each kind of object and sensor, predicting the change."""

    learner = "tree"

    def _learn(self, table: Table) -> Tree:
        fitted = fit_classifier(table)
        return export(fitted.classifier, fitted.columns, table)


class Fitted(NamedTuple):
    classifier: Any
    columns: list[int]  # of the table, in the classifier's order
    bits: float  # to describe the tree and then the labels
    pure: bool

    def beats(self, other: "Fitted") -> bool:
        return self.bits <= other.bits - _BITS_PER_GROUP


def fit_classifier(table: Table) -> Fitted:
    """Add groups of sensors one at a time, for as long as one shortens the description."""
    cases = _Cases(table)
    best, groups = cases.fit(table.groups[0]), table.groups[1:]
    while groups and best.bits > 2 * _BITS_PER_LEAF + _BITS_PER_GROUP:
        trials = [(cases.fit(best.columns + group), group) for group in groups]
        trials.sort(key=lambda trial: round(trial[0].bits, 6))
        if not trials[0][0].beats(best):
            break
        best = trials[0][0]
        groups.remove(trials[0][1])
        # A large tree is a noisy one, and slow to fit: try the rest once each, best first.
        if best.classifier.get_n_leaves() > _FEW_LEAVES:
            for _, group in trials[1:]:
                trial = cases.fit(best.columns + group)
                best = trial if trial.beats(best) else best
            break
    # Pruning drops a rule that was seen once or twice. Without noise, such a rule is real.
    leaves = best.classifier.get_n_leaves()
    full = cases.fit(best.columns, pruned=False)
    return full if full.pure and full.classifier.get_n_leaves() <= 2 * leaves + 1 else best


def export(classifier: Any, columns: list[int], table: Table) -> Tree:
    """Copy a fitted tree, undoing in its leaves the thinning of common labels."""
    inner, labels = classifier.tree_, classifier.classes_
    thinning = np.array([table.thinning.get(label, 1.0) for label in labels])
    inputs = table.inputs[:, columns] if columns else np.zeros((len(table.labels), 1), "f4")
    cases = np.zeros((inner.node_count, len(labels)))
    np.add.at(cases, (classifier.apply(inputs), np.searchsorted(labels, table.labels)), 1)
    tree: Tree = []
    for node in range(inner.node_count):
        low, high = int(inner.children_left[node]), int(inner.children_right[node])
        if low >= 0:
            sensor = table.sensors[columns[inner.feature[node]]]
            tree.append(Split(sensor, float(inner.threshold[node]), low, high))
            continue
        counts = cases[node] * thinning
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        total = float(counts.sum())
        tree.append(Leaf(labels[order].tolist(), (counts[order] / total).tolist(), total))
    return tree


class _Cases:
    """Fits trees on some columns of a table, with equal rows merged into weights."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = np.asfortranarray(table.inputs)
        # Rows and columns are compared by random linear hashes, which wrap at 64 bits.
        random = np.random.default_rng(0)
        self._salts = random.integers(2**62, size=len(table.sensors) + 1)
        weights = random.integers(2**62, size=len(table.labels))
        self._fingerprints = [int(column.astype(np.int64) @ weights) for column in self._columns.T]

    def fit(self, columns: list[int], pruned: bool = True) -> Fitted:
        import pandas as pd
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        # Of equal columns the first stays, since scikit-learn would choose among them by chance.
        distinct: dict[int, int] = {}
        for column in columns:
            distinct.setdefault(self._fingerprints[column], column)
        columns, labels = list(distinct.values()), self._table.labels
        weights = self._table.weights
        keys = labels * self._salts[-1]
        for column in columns:
            keys += self._columns[:, column].astype(np.int64) * self._salts[column]
        codes, uniques = pd.factorize(keys)
        rows = np.empty(len(uniques), np.intp)
        rows[codes] = np.arange(len(codes))
        inputs = (
            self._columns[rows[:, None], columns] if columns else np.zeros((len(rows), 1), "f4")
        )
        classifier = DecisionTreeClassifier(
            criterion="entropy",
            ccp_alpha=_BITS_PER_LEAF / weights.sum() if pruned else 0.0,
            min_impurity_decrease=_LEAST_BITS_PER_SPLIT / weights.sum() if pruned else 0.0,
            max_leaf_nodes=_MAX_LEAVES,
            random_state=0,
        )
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            # Merged rows are so few that the labels may look like a regression's.
            warnings.filterwarnings("ignore", "The number of unique classes")
            classifier.fit(inputs, labels[rows], np.bincount(codes, weights), check_input=False)
        inner = classifier.tree_
        leaves = inner.children_left < 0
        loss = inner.impurity[leaves] @ inner.weighted_n_node_samples[leaves]
        tests = sum(self._table.prices[columns[feature]] for feature in inner.feature[~leaves])
        bits = loss + tests + _BITS_PER_LEAF * leaves.sum()
        return Fitted(classifier, columns, float(bits), bool(loss < 1e-6))
