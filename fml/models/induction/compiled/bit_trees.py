"""Grow a greedy decision tree on binary tests, with sets of cases as the bits of 64-bit words.

The description length of a tree is the sum of its tests' costs and of its leaves' bits. A leaf of n
cases with k labels of entropy H takes

    n H + LEAF_BITS + k log2(labels of the table) + (k - 1) (log2(m) / 2 + MIXTURE_BITS)

where m is the number of cases without the commonest label. So a certain rule is cheap, and one case
can pay for a simple test, but not for a far-fetched one. In a leaf of few cases an exception is
cheap too, and would pass for chance. So where chance is unusual, each further label costs another
max(0, `doubt` - log2 n). The tree is grown breadth first, a little past splits that cost more than
they save, and then pruned to the least bits.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import Bytes, dtype_of, entry, f64, i64, kernel

LEAF_BITS, MIXTURE_BITS = 2.0, 2.5
MAX_NODES = 255
_MOST_DEBT = 14.0  # bits, of splits in a row that save less than they cost

Words = NDArray[np.uint64]
Reals = NDArray[np.float64]
Counts = NDArray[np.int32]
_ONES, _TWOS, _FOURS = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F))
_BYTES = np.uint64(0x0101010101010101)


class Node:
    test: i64  # -1 in a leaf
    low: i64  # the first of its two children
    leaves: i64  # of its subtree, after pruning
    own_bits: f64  # as a leaf
    bits: f64  # of its subtree, after pruning
    debt: f64  # bits that the last splits above it cost beyond what they saved


class GreedyTree:
    nodes: Annotated[list[Node], Node, MAX_NODES]


GREEDY_TREE = dtype_of(GreedyTree)


@kernel
def _count_bits(word: np.uint64) -> int:
    """The population count, in the form that LLVM turns into one instruction."""
    word = word - (word >> np.uint64(1) & _ONES)
    word = (word & _TWOS) + (word >> np.uint64(2) & _TWOS)
    return int((word + (word >> np.uint64(4)) & _FOURS) * _BYTES >> np.uint64(56))


@entry(ahead="f4[:, ::1], i4[::1], f8[::1], u8[:, ::1]")
def pack_tests(values: NDArray[np.float32], columns: Counts, cuts: Reals, tests: Words) -> None:
    """Set bit c of `tests[:, t]` if `values[columns[t], c] > cuts[t]`. It is [words, tests]."""
    for test in range(len(columns)):
        row, cut = values[columns[test]], np.float32(cuts[test])
        for word in range(len(tests)):
            packed, part = np.uint64(0), row[64 * word : 64 * word + 64]
            for place in range(len(part)):
                packed |= np.uint64(part[place] > cut) << np.uint64(place)
            tests[word, test] = packed


@kernel
def _leaf_bits(
    cases: int, most: int, kinds: int, inner: float, label_bits: float, doubt: float, logs: Reals
) -> float:
    """`inner` is the sum of c log2 c over the labels' counts, and `logs[n]` is log2 n."""
    mixing = (kinds - 1) * (logs[cases - most] / 2 + MIXTURE_BITS + max(0.0, doubt - logs[cases]))
    return float(cases * logs[cases] - inner + LEAF_BITS + kinds * label_bits + mixing)


@kernel
def _score_tests(
    tests: Words,
    labels: Words,
    cases: Words,
    costs: Reals,
    logs: Reals,
    counts: Counts,
    out: Reals,
    doubt: float,
) -> float:
    """Return the bits of some cases as one leaf, and put those of each test's two into `out`.

    A test that tells nothing gets infinity. The last column of `counts` takes the totals.
    """
    width, kinds, size, inner, label_bits = tests.shape[1], 0, 0, 0.0, logs[len(labels)]
    most = 0
    for label in range(len(labels)):
        total = 0
        for word in range(len(cases)):
            total += _count_bits(cases[word] & labels[label, word])
        if total:
            counts[kinds, width], counts[kinds, width + 1] = total, label
            kinds, size, inner = kinds + 1, size + total, inner + total * logs[total]
            most = max(most, total)
    for kind in range(kinds if kinds > 1 else 0):
        row = counts[kind]
        row[:width] = 0
        for word in range(len(cases)):
            members, packed = cases[word] & labels[row[width + 1], word], tests[word]
            for test in range(width if members else 0):
                row[test] += _count_bits(packed[test] & members)
    for test in range(width):
        high = high_kinds = low_kinds = high_most = low_most = 0
        high_inner = low_inner = 0.0
        for kind in range(kinds if kinds > 1 else 0):
            passed, failed = counts[kind, test], counts[kind, width] - counts[kind, test]
            high, high_inner = high + passed, high_inner + passed * logs[passed]
            low_inner += failed * logs[failed]
            high_kinds, low_kinds = high_kinds + (passed > 0), low_kinds + (failed > 0)
            high_most, low_most = max(high_most, passed), max(low_most, failed)
        low, out[test] = size - high, np.inf
        left = high * logs[high] - high_inner + low * logs[low] - low_inner
        if high and low and left < size * logs[size] - inner - 0.5:
            out[test] = costs[test] + _leaf_bits(
                high, high_most, high_kinds, high_inner, label_bits, doubt, logs
            )
            out[test] += _leaf_bits(low, low_most, low_kinds, low_inner, label_bits, doubt, logs)
    return _leaf_bits(size, most, kinds, inner, label_bits, doubt, logs)


@entry(
    ahead="u1[::1], u8[:, ::1], u8[:, ::1], f8[::1], f8[::1], "
    "u8[:, ::1], i4[:, ::1], f8[:, ::1], f8, i8"
)
def grow_greedily(
    memory: Bytes,
    tests: Words,
    labels: Words,
    costs: Reals,
    logs: Reals,
    sets: Words,
    counts: Counts,
    scores: Reals,
    doubt: float,
    first_test: int,
) -> None:
    """Grow and prune a `GreedyTree` in `memory`, on the cases in `sets[0]`.

    The root takes `first_test`, unless that is -1. Of equally good tests, the first wins.
    `labels` is [labels, words], `sets` [MAX_NODES, words] and `counts` [labels, tests + 2].
    `scores` is [2, tests]; its first row gets those of the root.
    """
    tree: GreedyTree = memory.view(GREEDY_TREE)[0]
    nodes, count, grown = tree.nodes, 1, 0
    nodes[0].debt = 0.0
    while grown < count:
        node, out = nodes[grown], scores[min(grown, 1)]
        node.own_bits = _score_tests(tests, labels, sets[grown], costs, logs, counts, out, doubt)
        best, least = -1, np.inf
        for test in range(len(out)):
            if out[test] < least - 1e-6:
                best, least = test, out[test]
        if grown == 0 and first_test >= 0:
            best, least = first_test, min(out[first_test], node.own_bits)
        debt, node.test = max(0.0, node.debt + least - node.own_bits), -1
        worthwhile = best >= 0 and node.own_bits > costs[best] + 2 * LEAF_BITS
        if worthwhile and debt <= _MOST_DEBT and count + 2 <= MAX_NODES:
            node.test, node.low, count = best, count, count + 2
            nodes[node.low].debt = nodes[node.low + 1].debt = debt
            for word in range(sets.shape[1]):
                sets[node.low, word] = sets[grown, word] & ~tests[word, best]
                sets[node.low + 1, word] = sets[grown, word] & tests[word, best]
        grown += 1
    for index in range(count - 1, -1, -1):
        node = nodes[index]
        node.bits, node.leaves = node.own_bits, 1
        if node.test >= 0:
            low, high = nodes[node.low], nodes[node.low + 1]
            if low.bits + high.bits + costs[node.test] < node.own_bits:
                node.bits = low.bits + high.bits + costs[node.test]
                node.leaves = low.leaves + high.leaves
            else:
                node.test = -1
