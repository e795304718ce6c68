"""Find oblique borders beyond which the logging policy never took an action.

A pruned tree follows such a border in a few steps, so its leaves would lend cases across it. The
border is a plane from logistic regression, moved until all of the action's cases are on one side.
"""

import math
from typing import Any

import numpy as np

from fml.models.arrays.compiled.layout import LEAF, MAX_POLICY_NODES, NODE, Array

_MOST_ROWS = 5_000
_ROUNDS = 4
_EDGE = 0.05  # the share of an action's cases that may lie beyond a first estimate of its border
_MOST_PARTS = 8  # of a leaf


def split_at_oblique_borders(
    nodes: Array, counts: Array, leaves: Array, states: Array, actions: Array
) -> tuple[Array, Array]:
    """Return the tree and its counts, with the leaves that such a border crosses parted along it.

    Each part keeps its leaf's counts, but none of the action if it is wholly beyond the border.
    """
    sensors = np.unique(nodes["feature"][nodes["feature"] != LEAF])
    if len(sensors) < 2:
        return nodes, counts
    from sklearn.tree import DecisionTreeClassifier

    states, leaves = states[:, sensors], leaves.copy()
    for action in np.unique(actions):
        beyond = _beyond_border(states, actions == action)
        for leaf in np.argsort(-np.bincount(leaves[beyond]))[: len(np.unique(leaves[beyond]))]:
            rows = np.flatnonzero(leaves == leaf)
            if not counts[leaf, action] or len(nodes) + 2 * _MOST_PARTS > MAX_POLICY_NODES:
                continue
            classifier = DecisionTreeClassifier(
                criterion="entropy", max_leaf_nodes=_MOST_PARTS, random_state=0
            )
            tree = classifier.fit(states[rows], beyond[rows]).tree_
            parts = nodes_of(tree, sensors)
            shift = len(nodes) - 1  # the root takes the leaf's place
            parts["low"] += shift
            parts["high"] += shift
            tally, reached = np.tile(counts[leaf], (len(parts), 1)), classifier.apply(states[rows])
            tally[np.setdiff1d(reached, reached[~beyond[rows]]), action] = 0
            nodes, counts = np.append(nodes, parts[1:]), np.vstack([counts, tally[1:]])
            nodes[leaf], counts[leaf] = parts[0], tally[0]
            leaves[rows] = np.where(reached, reached + shift, leaf)
    return nodes, counts


def nodes_of(tree: Any, sensors: Array) -> Array:
    """Convert a tree of scikit-learn whose features are these sensors."""
    nodes = np.zeros(tree.node_count, NODE)
    nodes["feature"] = np.where(tree.children_left < 0, LEAF, sensors[np.maximum(tree.feature, 0)])
    nodes["low"], nodes["high"] = tree.children_left, tree.children_right
    nodes["threshold"] = tree.threshold
    return nodes


def _beyond_border(states: Array, tried: Array) -> Array:
    """Mark the rows past a plane that has all cases on one side, if that shortens the description.

    They are compared with as many rows just before the plane.
    """
    from sklearn.linear_model import LogisticRegression

    scaled = (states - states.mean(axis=0)) / states.std(axis=0)
    order = np.random.default_rng(0).permutation(len(tried))
    rivals, best, bits = ~tried, np.zeros(len(tried), bool), 0.0
    for _ in range(_ROUNDS):
        rows = order[(tried | rivals)[order]][:_MOST_ROWS]
        if np.ptp(tried[rows].astype(int)) == 0:
            break
        classifier = LogisticRegression(C=10, max_iter=1_000).fit(scaled[rows], tried[rows])
        scores = classifier.decision_function(scaled)
        beyond = scores < scores[tried].min()
        if (count := int(beyond.sum())) > best.sum():
            nearest = tried[np.argsort(scores)[count : 2 * count]]
            best, bits = beyond, -count * math.log2(1 - nearest.sum() / (len(nearest) + 1))
        rivals = ~tried & (scores < np.quantile(scores[tried], _EDGE))
    return best if bits > states.shape[1] * math.log2(len(tried)) else np.zeros_like(best)
