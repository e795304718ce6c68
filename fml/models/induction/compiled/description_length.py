"""The description length of a table's labels under a greedy decision tree on some columns.

    bits = sum over leaves of (n * H(label) + BITS_PER_LEAF) + sum over splits of mdl_penalty

Here n is the weight of a leaf's cases and H their entropy. The tree is grown breadth first, a
little past splits that cost more than they save, and then pruned to the least bits.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, i32, kernel

BITS_PER_LEAF = 8.0
LEAST_BITS_PER_SPLIT = 1.0  # a useless split is not grown, only to be pruned again
MAX_LEAVES = 400
_MOST_DEBT = 1.5 * BITS_PER_LEAF  # of splits in a row that save less than they cost

Numbers = NDArray[np.uint32]
Reals = NDArray[np.float64]


class Node:
    start: i32  # its range of cases
    end: i32
    column: i32  # -1 in a leaf
    low: i32  # the first of its two children
    bits: f64  # of its labels; after pruning, with those of its subtree
    debt: f64  # bits that the last splits above it cost beyond what they saved


class GreedyTree:
    count: i32  # of nodes in use
    nodes: Annotated[list[Node], Node, 2 * MAX_LEAVES]


GREEDY_TREE = dtype_of(GreedyTree)


@kernel
def _count(cases: Numbers, counts: Numbers, starts: Numbers, n_log_n: Reals) -> float:
    """Add the cases to `counts`, and return the bits of their labels."""
    labels, width = counts.shape[1] - 1, len(starts) - 1
    for case in cases:
        label, weight = case[width], case[width + 1]
        counts[0, label] += weight
        for column in range(width):
            counts[case[column], label] += weight
            counts[case[column], labels] = 1
    total, bits = 0, 0.0
    for label in range(labels):
        total += int(counts[0, label])
        bits -= n_log_n[counts[0, label]]
    counts[0, labels] = total
    return float(bits + n_log_n[total])


@kernel
def _best_cut(counts: Numbers, first: int, end: int, n_log_n: Reals) -> tuple[float, int]:
    """Return the least bits after a split of a column, and the last value of its low side.

    The column's rows of `counts` are cleared on the way.
    """
    labels = counts.shape[1] - 1
    below, total, inner = 0, int(counts[0, labels]), 0.0
    for label in range(labels):
        inner += n_log_n[counts[0, label]]
        counts[1, label] = 0
    best, cut = np.inf, 0
    for value in range(first, end):
        if not counts[value, labels]:
            continue
        counts[value, labels] = 0
        for label in range(labels):
            if counts[value, label]:
                count, low, whole = counts[value, label], counts[1, label], counts[0, label]
                inner += n_log_n[low + count] + n_log_n[whole - low - count]
                inner -= n_log_n[low] + n_log_n[whole - low]
                counts[value, label], counts[1, label] = 0, low + count
                below += int(count)
        bits = n_log_n[below] + n_log_n[total - below] - inner
        if bits < best - 1e-6:
            best, cut = bits, value
    return best, cut


@kernel
def _partition(cases: Numbers, column: int, cut: int) -> int:
    """Move the cases that are at most `cut` in a column to the front, and return their number."""
    low, high = 0, len(cases) - 1
    while low <= high:
        if cases[low, column] <= cut:
            low += 1
        elif cases[high, column] > cut:
            high -= 1
        else:
            for place in range(cases.shape[1]):
                cases[low, place], cases[high, place] = cases[high, place], cases[low, place]
    return low


@entry(ahead="u1[::1], u4[:, ::1], u4[::1], f8[::1], u4[:, ::1], f8[::1]")
def grow_greedy_tree(
    memory: Bytes,
    cases: Numbers,
    starts: Numbers,
    mdl_penalties: Reals,
    counts: Numbers,
    n_log_n: Reals,
) -> None:
    """Grow and prune a `GreedyTree` in `memory`. Of equally good columns, the first wins.

    `cases` is [cases, columns + 2]: a value for each column, a label and a whole weight. Column c
    has the values from `starts[c]` to before `starts[c + 1]`. `counts` is zeros of [values, labels
    + 1], whose last column marks the values in use; its rows 0 and 1 hold sums. `n_log_n[n]` is n
    log2 n.
    """
    tree: GreedyTree = memory.view(GREEDY_TREE)[0]
    nodes, tree.count, grown = tree.nodes, 1, 0
    nodes[0].start, nodes[0].end, nodes[0].debt = 0, len(cases), 0.0
    while grown < tree.count:
        node, grown = nodes[grown], grown + 1
        node_cases = cases[node.start : node.end]
        node.column, node.bits = -1, _count(node_cases, counts, starts, n_log_n)
        least, best_cut, best_column = np.inf, 0, -1
        for column in range(len(mdl_penalties)):
            bits, cut = _best_cut(counts, starts[column], starts[column + 1], n_log_n)
            if (
                bits <= node.bits - LEAST_BITS_PER_SPLIT
                and bits + mdl_penalties[column] < least - 1e-6
            ):
                least, best_cut, best_column = bits + mdl_penalties[column], cut, column
        for label in range(counts.shape[1]):
            counts[0, label] = 0
        debt = max(0.0, node.debt + BITS_PER_LEAF + least - node.bits)
        if node.bits > BITS_PER_LEAF and debt <= _MOST_DEBT and tree.count + 2 <= len(nodes):
            node.column, node.low, tree.count = best_column, tree.count, tree.count + 2
            low, high = nodes[node.low], nodes[node.low + 1]
            low.start, high.end, low.debt, high.debt = node.start, node.end, debt, debt
            low.end = high.start = node.start + _partition(node_cases, best_column, best_cut)
    for index in range(tree.count - 1, -1, -1):
        node = nodes[index]
        node.bits += BITS_PER_LEAF
        if node.column >= 0:
            split = nodes[node.low].bits + nodes[node.low + 1].bits + mdl_penalties[node.column]
            if split >= node.bits:
                node.column = -1
            node.bits = min(split, node.bits)
