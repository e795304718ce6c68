"""Made-up tables, for learners apart from any game."""

import numpy as np

from fml.models.core.table import Feature, Table, route


def table_of(inputs, labels, groups=None):
    columns = range(inputs.shape[1])
    groups = groups or [[], *([column] for column in columns)]
    sensors, prices = [Feature(column) for column in columns], [0.0 for _ in columns]
    return Table(sensors, prices, inputs.astype("f4"), labels, np.ones(len(labels)), groups, {})


def likeliest(tree, table):
    return np.array([tree[it].labels[0] for it in route(tree, table.holds, len(table.labels))])


def columns_read(tree):
    return {node.feature.raw for node in tree if hasattr(node, "feature")}


def planted(seed=0, rows=20_000):
    """Label 1 is 0 XOR 1, with noise; label 2 is certain on five cases that have 2 and 3."""
    random = np.random.default_rng(seed)
    inputs = random.integers(2, size=(rows, 12))
    inputs[:, 2] = np.arange(rows) < 40
    inputs[:40, 3] = np.arange(40) < 5
    labels = inputs[:, 0] ^ inputs[:, 1] ^ (random.random(rows) < 0.03)
    labels[(inputs[:, 2] & inputs[:, 3]) == 1] = 2
    return table_of(inputs, labels)
