"""Grow a scikit-learn decision tree on the sensors that screening chose."""

import warnings
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from fml.models.core.table import Split, Table, Tree, leaf_of
from fml.models.induction.compiled.description_length import (
    BITS_PER_LEAF,
    LEAST_BITS_PER_SPLIT,
    MAX_LEAVES,
)
from fml.models.induction.feature_selection import Choice, FeatureSelector


def grow(table: Table) -> Tree:
    screen = FeatureSelector(table)
    return grow_on(screen, screen.choose())


def grow_on(
    screen: FeatureSelector, choice: Choice, least_bits: float = LEAST_BITS_PER_SPLIT
) -> Tree:
    """A split that saves less than `least_bits` is not even tried."""
    # Pruning drops a rule that was seen once or twice. Without noise, such a rule is real.
    for columns in filter(screen.decides, (choice.needed, choice.offered)):
        full = _fit(screen, columns, 0.0, 0.0)
        if full.get_n_leaves() <= min(2 * choice.leaves + 1, MAX_LEAVES - 1):
            return _export(full, columns, screen.table)
    pruned = _fit(screen, choice.needed, BITS_PER_LEAF + screen.table.extra_leaf_bits, least_bits)
    return _export(pruned, choice.needed, screen.table)


def _inputs(table: Table, columns: list[int]) -> np.ndarray:
    return table.values[:, columns] if columns else np.zeros((len(table.labels), 1), "f4")


def _fit(screen: FeatureSelector, columns: list[int], leaf_bits: float, least_bits: float) -> Any:
    rows, weights = screen.merged(columns)
    classifier = DecisionTreeClassifier(
        criterion="entropy",
        ccp_alpha=leaf_bits / weights.sum(),
        min_impurity_decrease=least_bits / weights.sum(),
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
    thinning = np.array([table.subsample_weights.get(label, 1.0) for label in labels])
    cells = classifier.apply(_inputs(table, columns)) * len(labels)
    cells += np.searchsorted(labels, table.labels)
    cases = np.bincount(cells, minlength=inner.node_count * len(labels)).reshape(-1, len(labels))
    tree: Tree = []
    for node in range(inner.node_count):
        low, high = int(inner.children_left[node]), int(inner.children_right[node])
        if low >= 0:
            sensor = table.features[columns[inner.feature[node]]]
            tree.append(Split(sensor, float(inner.threshold[node]), low, high))
            continue
        tree.append(leaf_of(labels, cases[node] * thinning))
    return tree
