"""Find the pairs of features that a search by one feature at a time misses."""

import numpy as np

from fml.models.core.table import Condition, Integers, Table
from fml.models.induction.cases import bits
from fml.models.induction.compiled.description_length import BITS_PER_LEAF

_MOST_CONTEXTS = 8  # in which pairs are sought: those that leave most unexplained
_MOST_LABELS = 4
_MOST_COLUMNS = 256  # whose pairs are scored in bits


def paired_tests(table: Table, contexts: Integers) -> list[Condition]:
    """Find pairs of binary features that predict the label only together, as in XOR.

    `contexts` numbers each case by what is already known of it, and pairs are sought in the most
    uncertain ones. A pair is taken if its joint gain beats the cost of four leaves and of naming
    two columns.
    """
    if not table.features:
        return []
    lows = table.values.min(axis=0)
    columns = np.flatnonzero(table.values.max(axis=0) - lows == 1)
    labels = np.unique(table.labels, return_inverse=True)[1]
    counts = np.zeros((contexts.max() + 1, labels.max() + 1))
    np.add.at(counts, (contexts, labels), 1)
    mdl_penalty, paired = 4 * BITS_PER_LEAF + 2 * np.log2(1 + len(columns)), []
    for context in np.argsort(-bits(counts), kind="stable")[:_MOST_CONTEXTS]:
        if len(columns) > 1 and bits(counts[context]) > mdl_penalty:
            rows = np.flatnonzero(contexts == context)
            ones = table.values[np.ix_(rows, columns)] - lows[columns]
            commonest = np.argsort(-counts[context], kind="stable")[:_MOST_LABELS]
            hopeful = _most_interacting(ones, labels[rows] == commonest[0])
            gains = _joint_gains([ones[np.ix_(labels[rows] == it, hopeful)] for it in commonest])
            if gains.max() > mdl_penalty:
                pair = list(np.unravel_index(gains.argmax(), gains.shape))
                paired += columns[hopeful[pair]].tolist()
    return [Condition(table.features[it], float(lows[it]) + 0.5) for it in dict.fromkeys(paired)]


def _most_interacting(ones: np.ndarray, marks: np.ndarray) -> Integers:
    """Return the columns whose product with some other one covaries most with [cases] of marks."""
    if ones.shape[1] <= _MOST_COLUMNS:
        return np.arange(ones.shape[1])
    centred = ones - ones.mean(axis=0)
    products = abs((centred.T * (marks - marks.mean()).astype(np.float32)) @ centred)
    np.fill_diagonal(products, 0)
    return np.sort(np.argsort(-products.max(axis=0).round(2), kind="stable")[:_MOST_COLUMNS])


def _joint_gains(by_label: list[np.ndarray]) -> np.ndarray:
    """Return [columns, columns]: `gain(a, b) - gain(a) - gain(b)` in bits.

    `by_label` has a matrix of 0 and 1, [cases, columns], for each label.
    """
    both = np.stack([ones.T @ ones for ones in by_label], axis=-1).astype(float)
    totals, first = np.array([len(ones) for ones in by_label], float), both.diagonal().T
    alone = bits(totals) - bits(first) - bits(totals - first)
    cells = both, first[:, None] - both, first - both, totals - first[:, None] - first + both
    return np.asarray(np.round(bits(totals) - sum(map(bits, cells)) - alone[:, None] - alone, 6))
