"""Made-up tables, for learners apart from any game."""

import numpy as np

from fml.models.core.table import Feature, Table, route


def table_of(values, labels, groups=None):
    columns = range(values.shape[1])
    groups = groups or [[], *([column] for column in columns)]
    features, penalties = [Feature(column) for column in columns], [0.0 for _ in columns]
    weights = np.ones(len(labels))
    return Table(features, penalties, values.astype("f4"), labels, weights, groups, weights)


def likeliest(tree, table):
    return np.array([tree[it].labels[0] for it in route(tree, table.holds, len(table.labels))])


def columns_read(tree):
    return {node.feature.raw for node in tree if hasattr(node, "feature")}


def planted(seed=0, rows=20_000):
    """Label 1 is 0 XOR 1, with noise; label 2 is certain on five cases that have 2 and 3."""
    random = np.random.default_rng(seed)
    values = random.integers(2, size=(rows, 12))
    values[:, 2] = np.arange(rows) < 40
    values[:40, 3] = np.arange(40) < 5
    labels = values[:, 0] ^ values[:, 1] ^ (random.random(rows) < 0.03)
    labels[(values[:, 2] & values[:, 3]) == 1] = 2
    return table_of(values, labels)
