"""Find the sensors that a target needs, with no knowledge of what any of them means."""

import numpy as np

from fml.models.core.table import Condition, Table, Tree, route
from fml.models.induction.cases import bits
from fml.models.induction.compiled.description_length import BITS_PER_LEAF
from fml.models.induction.decision_tree import grow_on
from fml.models.induction.feature_selection import Choice, FeatureSelector

_MOST_LEAVES = 8  # in which pairs are sought: those that leave most unexplained
_MOST_LABELS = 4


def analyse(table: Table) -> Tree:
    """Return a tree on the sensors needed. All compete, and then each must earn its place."""
    screen = FeatureSelector(table)
    choice = screen.describe(list(range(len(table.features))))
    for column in reversed(choice.needed):
        if column in choice.needed:
            without = screen.describe([it for it in choice.needed if it != column])
            choice = choice if choice.beats(without) else without
    tree = grow_on(screen, choice._replace(offered=choice.needed))
    paired = [table.features.index(test.feature) for test in paired_tests(table, tree)]
    if not paired:
        return tree
    columns = list(dict.fromkeys(choice.needed + paired))
    return grow_on(screen, Choice(columns, columns, 0.0, 4 * choice.leaves), least_bits=0.0)


def paired_tests(table: Table, tree: Tree) -> list[Condition]:
    """Find two-valued sensors that tell, where a tree is in doubt, only in pairs, as in XOR."""
    if not table.features:
        return []
    lows = table.values.min(axis=0)
    columns = np.flatnonzero(table.values.max(axis=0) - lows == 1)
    leaves = route(tree, table.holds, len(table.labels))
    labels = np.unique(table.labels, return_inverse=True)[1]
    counts = np.zeros((len(tree), labels.max() + 1))
    np.add.at(counts, (leaves, labels), 1)
    price, found = 4 * BITS_PER_LEAF + 2 * np.log2(1 + len(columns)), []
    for leaf in np.argsort(-bits(counts), kind="stable")[:_MOST_LEAVES]:
        if len(columns) > 1 and bits(counts[leaf]) > price:
            rows = np.flatnonzero(leaves == leaf)
            ones = table.values[np.ix_(rows, columns)] - lows[columns]
            commonest = np.argsort(-counts[leaf], kind="stable")[:_MOST_LABELS]
            gains = _joint_gains([ones[labels[rows] == label] for label in commonest])
            if gains.max() > price:
                found += columns[list(np.unravel_index(gains.argmax(), gains.shape))].tolist()
    return [Condition(table.features[it], float(lows[it]) + 0.5) for it in dict.fromkeys(found)]


def _joint_gains(by_label: list[np.ndarray]) -> np.ndarray:
    """Return the bits that each pair of columns saves beyond what the two save alone."""
    both = np.stack([ones.T @ ones for ones in by_label], axis=-1).astype(float)
    totals, first = np.array([len(ones) for ones in by_label], float), both.diagonal().T
    alone = bits(totals) - bits(first) - bits(totals - first)
    cells = both, first[:, None] - both, first - both, totals - first[:, None] - first + both
    return np.asarray(np.round(bits(totals) - sum(map(bits, cells)) - alone[:, None] - alone, 6))
