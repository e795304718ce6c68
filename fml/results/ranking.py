"""Formula-1 points and tests of significance, as in the GVGAI papers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
POINTS = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)
SIGNIFICANCE = 0.05


def formula_1(results: Sequence[tuple[float, float, float]]) -> list[float]:
    """Return one game's points, given each agent's win rate, mean score and mean ticks.

    The shorter game wins the last tie-break. Agents still tied share the points of their places.
    """
    keys = [(round(-wins, 9), round(-score, 9), round(ticks, 9)) for wins, score, ticks in results]
    ranked = sorted(keys)
    return [sum(POINTS[ranked.index(it) :][: keys.count(it)]) / keys.count(it) for it in keys]


def mann_whitney(first: Floats, second: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Test each row of one `[tests, trials]` array against that of the other.

    Return the two-sided p, corrected for ties, and whether the first ranks higher. With only two
    values, as in wins, the normal approximation finds too much, so p is exact, as in Fisher's test.
    """
    from scipy.stats import hypergeom, mannwhitneyu

    both, trials = np.hstack([first, second]), first.shape[1]
    varied = np.ptp(both, axis=1) > 0
    p, higher = np.ones(len(first)), np.zeros(len(first), bool)
    if varied.any():
        test = mannwhitneyu(first[varied], second[varied], axis=1, method="asymptotic")
        p[varied] = test.pvalue
        higher[varied] = test.statistic > trials**2 / 2
    top = both == both.max(axis=1, keepdims=True)
    binary = varied & (top | (both == both.min(axis=1, keepdims=True))).all(axis=1)
    ours, theirs = top[binary, :trials].sum(axis=1), top[binary, trials:].sum(axis=1)
    tail = hypergeom.cdf(np.minimum(ours, theirs), 2 * trials, ours + theirs, trials)
    p[binary] = np.minimum(2 * tail, 1)
    return p, higher


def holm(p_values: Floats) -> Floats:
    """Return the p-values adjusted by Holm's step-down method, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
