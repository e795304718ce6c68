"""Turn a table's features into binary tests, with the cases that pass as the bits of words."""

import numpy as np

from fml.models.core.table import Integers
from fml.models.induction.compiled.bit_trees import Reals, Words, pack_tests

FEW_CASES = 200  # of a leaf, below which an exception is rather taken for a rule
_QUANTILES = 16  # thresholds that are tried on a number, besides its lowest values and the extremes
_LOWEST_VALUES = 10
_MOST_LABELS = 6  # whose extremes are thresholds


def binary_tests(
    values: np.ndarray, columns: Integers, cuts: Reals, penalties: Reals
) -> tuple[Integers, Reals, Reals, Words]:
    """Return the columns, thresholds, costs and cases of the tests, the cheapest first.

    Of tests that split the cases alike, one is kept. `values` is [features, cases], `penalties` is
    [features], and the cases come back as [words, tests].
    """
    order = np.argsort(penalties[columns], kind="stable")
    columns, cuts = columns[order], cuts[order]
    everything = as_words(np.ones(values.shape[1], bool))
    tests = np.empty((len(everything), len(columns)), np.uint64)
    pack_tests(values, columns.astype(np.int32), cuts, tests)
    kept = _distinct(tests, everything)
    costs = penalties[columns[kept]].astype(float)
    return columns[kept], cuts[kept], costs, np.ascontiguousarray(tests[:, kept])


def tightest(values: np.ndarray, cut: float) -> float:
    """Return a threshold that is moved across any gap in `values` to the side with fewer cases.

    The exception, such as "holds 11", then claims no values that were not seen.
    """
    high = values > cut
    if 2 * np.count_nonzero(high) <= len(high):
        return float(values[high].min()) - 0.5
    return float(values[~high].max()) + 0.5


def as_words(marks: np.ndarray) -> Words:
    padded = np.zeros(-(-len(marks) // 64) * 64, bool)
    padded[: len(marks)] = marks
    return np.packbits(padded, bitorder="little").view(np.uint64)


def thresholds(values: np.ndarray, labels: Integers, steps: int = 0) -> tuple[Integers, Reals]:
    """Return the column and the threshold of each candidate test.

    `values` is [features, cases]. All numbers together get up to `steps` evenly spaced ones more.
    """
    lows, highs = values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)
    binary, wide = np.flatnonzero(highs - lows == 1), np.flatnonzero(highs - lows > 1)
    numbers = values[wide]
    sample = np.sort(numbers[:, :: 1 + len(labels) // 500], axis=1)
    places = np.linspace(0, sample.shape[1] - 1, _QUANTILES).astype(int)
    cuts = [sample[:, places], lows[wide, None] + np.arange(_LOWEST_VALUES), highs[wide, None] - 1]
    cuts += [np.broadcast_to([-1, 0], (len(wide), 2))]
    cuts += [np.linspace(lows[wide], highs[wide], steps // max(1, len(wide)), axis=1).round()]
    distinct, counts = np.unique(labels, return_counts=True)
    for label in distinct[np.argsort(-counts, kind="stable")[:_MOST_LABELS]]:
        own = numbers[:, labels == label]
        cuts += [own.min(axis=1, keepdims=True) - 1, own.max(axis=1, keepdims=True)]
    table = np.sort(np.hstack(cuts), axis=1)
    useful = (table >= lows[wide, None]) & (table < highs[wide, None])
    useful[:, 1:] &= table[:, 1:] != table[:, :-1]
    columns = np.concatenate((binary, wide[np.nonzero(useful)[0]]))
    return columns, np.concatenate((lows[binary], table[useful])).astype(float) + 0.5


def _distinct(tests: Words, everything: Words) -> Integers:
    """Return the first of each set of tests that split the cases alike, by a random linear hash."""
    salts = np.random.default_rng(0).integers(2**63, size=(len(tests), 1), dtype=np.uint64)
    flipped = np.where(tests[:1] & np.uint64(1), tests ^ everything[:, None], tests)
    keys = ((flipped ^ flipped >> np.uint64(32)) * (salts | np.uint64(1))).sum(axis=0)
    return np.sort(np.unique(keys, return_index=True)[1])
