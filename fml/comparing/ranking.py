"""Formula-1 points and tests of significance, as in the GVGAI papers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

POINTS = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)
SIGNIFICANCE = 0.05


def formula_1(results: Sequence[tuple[float, float, float]]) -> list[float]:
    """Return one game's points, given each agent's win rate, mean score and mean ticks.

    The shorter game wins the last tie-break. Agents still tied share the points of their places.
    """
    keys = [(round(-wins, 9), round(-score, 9), round(ticks, 9)) for wins, score, ticks in results]
    ranked = sorted(keys)
    return [sum(POINTS[ranked.index(it) :][: keys.count(it)]) / keys.count(it) for it in keys]


def mann_whitney(first: ArrayLike, second: ArrayLike) -> tuple[float, bool]:
    """Return the two-sided p, corrected for ties, and whether the first sample ranks higher."""
    from scipy.stats import mannwhitneyu

    x, y = np.asarray(first, float), np.asarray(second, float)
    if np.ptp(np.concatenate([x, y])) == 0:
        return 1.0, False
    test = mannwhitneyu(x, y, alternative="two-sided")
    return float(test.pvalue), bool(test.statistic > len(x) * len(y) / 2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values adjusted by Holm's step-down method, in the order given."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted]
