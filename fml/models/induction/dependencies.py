"""The dependency analysis (Dockhorn and Kruse, 2018): the features that a target depends on.

It ignores the table's groups, and so all knowledge of what the features mean. A greedy tree picks
among all of them, and backward elimination drops each one that does not shorten the description.
Then pairs are added that are informative only together.
"""

import numpy as np

from fml.models.core.table import Condition, Table, Tree, route
from fml.models.induction.cart import grow_on
from fml.models.induction.cases import bits
from fml.models.induction.compiled.description_length import BITS_PER_LEAF
from fml.models.induction.feature_selection import Choice, FeatureSelector

_MOST_LEAVES = 8  # in which pairs are sought: those that leave most unexplained
_MOST_LABELS = 4


def analyse(table: Table) -> Tree:
    """Return a tree on the features that the labels depend on."""
    selector = FeatureSelector(table)
    choice = selector.describe(list(range(len(table.features))))
    for column in reversed(choice.needed):
        if column in choice.needed:
            without = selector.describe([it for it in choice.needed if it != column])
            choice = choice if choice.beats(without) else without
    tree = grow_on(selector, choice._replace(candidates=choice.needed))
    paired = [table.features.index(test.feature) for test in paired_tests(table, tree)]
    if not paired:
        return tree
    columns = list(dict.fromkeys(choice.needed + paired))
    return grow_on(selector, Choice(columns, columns, 0.0, 4 * choice.leaves), least_bits=0.0)


def paired_tests(table: Table, tree: Tree) -> list[Condition]:
    """Find pairs of binary features that predict the label only together, as in XOR.

    They are sought in the tree's most uncertain leaves. A pair is taken if its joint gain beats the
    cost of four leaves and of naming two columns.
    """
    if not table.features:
        return []
    lows = table.values.min(axis=0)
    columns = np.flatnonzero(table.values.max(axis=0) - lows == 1)
    leaves = route(tree, table.holds, len(table.labels))
    labels = np.unique(table.labels, return_inverse=True)[1]
    counts = np.zeros((len(tree), labels.max() + 1))
    np.add.at(counts, (leaves, labels), 1)
    mdl_penalty, paired = 4 * BITS_PER_LEAF + 2 * np.log2(1 + len(columns)), []
    for leaf in np.argsort(-bits(counts), kind="stable")[:_MOST_LEAVES]:
        if len(columns) > 1 and bits(counts[leaf]) > mdl_penalty:
            rows = np.flatnonzero(leaves == leaf)
            ones = table.values[np.ix_(rows, columns)] - lows[columns]
            commonest = np.argsort(-counts[leaf], kind="stable")[:_MOST_LABELS]
            gains = _joint_gains([ones[labels[rows] == label] for label in commonest])
            if gains.max() > mdl_penalty:
                paired += columns[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()
    return [Condition(table.features[it], float(lows[it]) + 0.5) for it in dict.fromkeys(paired)]


def _joint_gains(by_label: list[np.ndarray]) -> np.ndarray:
    """Return [columns, columns]: `gain(a, b) - gain(a) - gain(b)` in bits.

    `by_label` has a matrix of 0 and 1, [cases, columns], for each label.
    """
    both = np.stack([ones.T @ ones for ones in by_label], axis=-1).astype(float)
    totals, first = np.array([len(ones) for ones in by_label], float), both.diagonal().T
    alone = bits(totals) - bits(first) - bits(totals - first)
    cells = both, first[:, None] - both, first - both, totals - first[:, None] - first + both
    return np.asarray(np.round(bits(totals) - sum(map(bits, cells)) - alone[:, None] - alone, 6))
