"""Grow a decision tree with scikit-learn (CART, by entropy) on the selected features.

Cost-complexity pruning is set to MDL: the tree minimises `sum over leaves of (n * H + leaf_bits)`,
where n is the weight of a leaf's cases and H the entropy of their labels.
"""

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


def grow_by_groups(table: Table) -> Tree:
    """Select groups of features, and return a tree on them."""
    selector = FeatureSelector(table)
    return grow_on(selector, selector.choose())


def grow_on(
    selector: FeatureSelector, choice: Choice, least_bits: float = LEAST_BITS_PER_SPLIT
) -> Tree:
    """Return a tree on the chosen columns.

    If they determine the label and a small tree shows that, it is not pruned. Otherwise it is, and
    a split that saves less than `least_bits` is not even tried.
    """
    # Pruning drops a rule that was seen once or twice. Without noise, such a rule is real.
    for columns in filter(selector.determines, (choice.needed, choice.candidates)):
        most = min(2 * choice.leaves + 1, MAX_LEAVES - 1)
        full = fit_classifier(selector, columns, 0.0, 0.0, most + 1)
        if full.get_n_leaves() <= most:
            return export_tree(full, columns, selector.table)
    leaf_bits = BITS_PER_LEAF + selector.table.extra_leaf_bits
    pruned = fit_classifier(selector, choice.needed, leaf_bits, least_bits)
    return export_tree(pruned, choice.needed, selector.table)


def _values(table: Table, columns: list[int]) -> np.ndarray:
    return table.values[:, columns] if columns else np.zeros((len(table.labels), 1), "f4")


def fit_classifier(
    selector: FeatureSelector,
    columns: list[int],
    leaf_bits: float,
    least_bits: float,
    most_leaves: int = MAX_LEAVES,
) -> Any:
    """Fit a `DecisionTreeClassifier` in which a leaf costs `leaf_bits`."""
    rows, weights = selector.merged(columns)
    classifier = DecisionTreeClassifier(
        criterion="entropy",
        ccp_alpha=leaf_bits / weights.sum(),
        min_impurity_decrease=least_bits / weights.sum(),
        max_leaf_nodes=most_leaves,
        random_state=0,
    )
    values, labels = _values(selector.table, columns)[rows], selector.table.labels[rows]
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # Merged rows are so few that the labels may look like a regression's.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return classifier.fit(values, labels, weights, check_input=False)


def export_tree(classifier: Any, columns: list[int], table: Table) -> Tree:
    """Copy a fitted classifier, undoing in its leaves the subsampling of common labels."""
    inner, labels = classifier.tree_, classifier.classes_
    cells = classifier.apply(_values(table, columns)) * len(labels)
    cells += np.searchsorted(labels, table.labels)
    cases = np.bincount(cells, table.cases, inner.node_count * len(labels)).reshape(-1, len(labels))
    tree: Tree = []
    for node in range(inner.node_count):
        low, high = int(inner.children_left[node]), int(inner.children_right[node])
        if low >= 0:
            feature = table.features[columns[inner.feature[node]]]
            tree.append(Split(feature, float(inner.threshold[node]), low, high))
        else:
            tree.append(leaf_of(labels, cases[node]))
    return tree
