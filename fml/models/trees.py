"""Decision trees as the learner of a composite model."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from fml.models.compiled.description import BITS_PER_LEAF, LEAST_BITS_PER_SPLIT, MAX_LEAVES
from fml.models.model import Model
from fml.models.table import Leaf, Split, Table, Tree

if TYPE_CHECKING:
    from fml.models.screening import Screen


class TreeModel(Model):
    """A scikit-learn decision tree for each kind of object and sensor, predicting the change."""

    learner = "tree"

    def _learn(self, table: Table) -> Tree:
        from fml.models.screening import Screen  # loads pandas

        screen = Screen(table)
        choice = screen.choose()
        # Pruning drops a rule that was seen once or twice. Without noise, such a rule is real.
        for columns in filter(screen.decides, (choice.needed, choice.offered)):
            full = _fit(screen, columns, pruned=False)
            if full.get_n_leaves() <= min(2 * choice.leaves + 1, MAX_LEAVES - 1):
                return _export(full, columns, table)
        return _export(_fit(screen, choice.needed, pruned=True), choice.needed, table)


def _inputs(table: Table, columns: list[int]) -> np.ndarray:
    return table.inputs[:, columns] if columns else np.zeros((len(table.labels), 1), "f4")


def _fit(screen: Screen, columns: list[int], pruned: bool) -> Any:
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    rows, weights = screen.merged(columns)
    classifier = DecisionTreeClassifier(
        criterion="entropy",
        ccp_alpha=pruned * BITS_PER_LEAF / weights.sum(),
        min_impurity_decrease=pruned * LEAST_BITS_PER_SPLIT / weights.sum(),
        max_leaf_nodes=MAX_LEAVES,
        random_state=0,
    )
    inputs, labels = _inputs(screen.table, columns)[rows], screen.table.labels[rows]
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # Merged rows are so few that the labels may look like a regression's.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return classifier.fit(inputs, labels, weights, check_input=False)


def _export(classifier: Any, columns: list[int], table: Table) -> Tree:
    """Copy a fitted tree, undoing in its leaves the thinning of common labels."""
    inner, labels = classifier.tree_, classifier.classes_
    thinning = np.array([table.thinning.get(label, 1.0) for label in labels])
    cells = classifier.apply(_inputs(table, columns)) * len(labels)
    cells += np.searchsorted(labels, table.labels)
    cases = np.bincount(cells, minlength=inner.node_count * len(labels)).reshape(-1, len(labels))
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
