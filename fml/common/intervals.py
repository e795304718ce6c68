"""Estimates of rates, means and ratios, with 95% confidence intervals.

Cases come in independent clusters, such as the transitions of an episode or the episodes of a game.
Arguments are then arrays of shape [clusters], with a sum or a count for each.

A rare event may be missing from a sample. So each bound is computed with one more cluster, as large
as the largest: the worst possible one for the lower bound, and the best for the upper. That is how
Clopper and Pearson's interval treats single cases. `_bound` has the formula.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]

_TAIL = 0.025  # the probability beyond each bound
_LEAST_P = 1e-9
_FARTHEST_RATIO = 1e6  # a bound on a ratio beyond this counts as none


class Estimate(msgspec.Struct, frozen=True):
    """A point estimate and its interval.

    `value` is None if there is nothing to divide by. A bound is None if the data sets none.
    """

    value: float | None
    low: float | None
    high: float | None
    count: int  # of the cases behind it

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        if self.low is None and self.high is None:
            return f"{_share_text(self.value)} (no interval)"
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return f"{_share_text(self.value)} ({_share_text(low)} to {_share_text(high)})"


_NO_CASES = Estimate(None, None, None, 0)


def _share_text(share: float) -> str:
    """Write three decimals, or more if a share would be rounded to 0 or 1."""
    gap = min(abs(share), abs(share - 1))
    return f"{share:z.{math.ceil(-math.log10(gap)) if 1e-9 < gap < 5e-4 else 3}f}"


def score_text(score: float) -> str:
    """Write a score or a return with four significant digits, and at least two decimals."""
    if not math.isfinite(score):
        return str(score)
    magnitude = math.floor(math.log10(abs(score))) if score else 0
    return f"{score:z.{min(max(3 - magnitude, 2), 12)}f}".rstrip("0").removesuffix(".")


def return_text(mean: Estimate) -> str:
    value, *bounds = (score_text(it) for it in (mean.value, mean.low, mean.high) if it is not None)
    return f"{value} ({' to '.join(bounds) or 'no interval'})"


def proportion(hits: float, count: int) -> Estimate:
    """Estimate the share `k / n` of independent cases, with Clopper and Pearson's interval.

    The bounds are the 2.5% quantile of `Beta(k, n - k + 1)` and the 97.5% quantile of
    `Beta(k + 1, n - k)`.
    """
    if not count:
        return _NO_CASES
    low = _beta_quantile(hits, count - hits + 1, _TAIL)
    return Estimate(hits / count, low, _beta_quantile(hits + 1, count - hits, 1 - _TAIL), count)


def pooled_share(hits: ArrayLike, counts: ArrayLike, *, most_misses: float = 0) -> Estimate:
    """Estimate the share `sum(hits) / sum(counts)` of cases that come in clusters.

    `most_misses` is the size of the worst possible cluster, if that may exceed all of `counts`.
    """
    hits, counts = _nonempty(counts, hits)
    if not len(counts):
        return _NO_CASES
    size = float(counts.max())
    low = _bound(hits, counts, 0, max(size, most_misses), _TAIL)
    high = _bound(hits, counts, 1, size, 1 - _TAIL)
    return Estimate(float(hits.sum() / counts.sum()), low, high, round(counts.sum()))


def zero_share(count: int) -> Estimate:
    """Return a share that is 0 by its definition, and so has no uncertainty."""
    return Estimate(0.0, 0.0, 0.0, count) if count else _NO_CASES


def win_rate(wins: Sequence[float], episodes: Sequence[int]) -> Estimate:
    """Estimate a win rate from sums by game. Clusters are games, or one game's episodes."""
    if np.count_nonzero(episodes) > 1:
        return pooled_share(wins, episodes)
    return proportion(float(sum(wins)), int(sum(episodes)))


def paired_difference(gains: ArrayLike, counts: ArrayLike) -> Estimate:
    """Estimate the difference of two win rates on the same runs, `sum(gains) / sum(counts)`.

    For each cluster, `gains` has the first agent's wins less the second's, and `counts` the runs.
    """
    gains, counts = _nonempty(counts, gains)
    if not len(counts):
        return _NO_CASES
    low, high = _mean_bounds(gains, counts, -1, 1)
    return Estimate(float(gains.sum() / counts.sum()), low, high, round(counts.sum()))


def retention(
    learned: ArrayLike, true: ArrayLike, counts: ArrayLike, random: ArrayLike | None = None
) -> Estimate:
    """Estimate `(learned - random) / (true - random)` from wins on the same runs.

    Without `random` it is `learned / true`. As in Fieller's method, the interval holds each ratio r
    for which the interval of the mean of `learned - r * true - (1 - r) * random` holds 0. Its ends
    are found by bisection.
    """
    *wins, counts = _nonempty(counts, learned, true, *([] if random is None else [random]))
    runs, floor = round(counts.sum()), 0 if random is None else wins[2].sum()
    if wins[1].sum() <= floor:
        return Estimate(None, None, None, runs)
    value = float((wins[0].sum() - floor) / (wins[1].sum() - floor))

    def plausible(ratio: float) -> bool:
        weights = np.array([1, -ratio, ratio - 1][: len(wins)])
        extremes = weights.clip(max=0).sum(), weights.clip(min=0).sum()
        low, high = _mean_bounds(weights @ wins, counts, *extremes)
        return low <= 0 <= high

    low = _farthest(plausible, value, 0 if random is None else -_FARTHEST_RATIO)
    high = _farthest(plausible, value, _FARTHEST_RATIO)
    return Estimate(value, (low or 0.0) if random is None else low, high, runs)


def return_retention(learned: Reals, true: Reals, random: Reals) -> Estimate:
    """Estimate `(learned - random) / (true - random)` from returns on the same runs.

    The interval is found as that of `retention`, with `mean_gain` for the mean.
    """
    kept, possible = learned - random, true - random
    if possible.sum() <= 0:
        return Estimate(None, None, None, len(true))
    value = float(kept.sum() / possible.sum())

    def plausible(ratio: float) -> bool:
        return _may_be_zero(kept - ratio * possible, _TAIL)

    ends = (_farthest(plausible, value, it) for it in (-_FARTHEST_RATIO, _FARTHEST_RATIO))
    return Estimate(value, next(ends), next(ends), len(true))


def mean_gain(gains: Reals, tail: float = _TAIL) -> Estimate:
    """Estimate the mean difference of two agents' returns on the same runs, as `mean_of` does.

    If all differences are equal, the added run has the opposite one. That is the sign test.
    """
    return mean_of(gains.tolist(), () if np.ptp(gains) else [-gains[0]], tail)


def p_of_gain(gains: Reals) -> float:
    """Return the two-sided p of no gain: one less the level of the interval that ends at 0.

    It is at least that of the paired t-test, and at least `_LEAST_P`.
    """
    least, usual = math.log(_LEAST_P), math.log(2 * _TAIL)

    def is_refuted(log_p: float) -> bool:
        return not _may_be_zero(gains, math.exp(log_p) / 2)

    if not is_refuted(0):
        return 1.0
    near, far = (usual, least) if is_refuted(usual) else (0, usual)
    found = _farthest(is_refuted, near, far, 1e-3)
    return _LEAST_P if found is None else math.exp(found - 1e-9)  # so that 0.05 is not met


def _may_be_zero(gains: Reals, tail: float) -> bool:
    mean = mean_gain(gains, tail)
    return mean.low is None or mean.high is None or mean.low <= 0 <= mean.high


def _farthest(
    holds: Callable[[float], bool], near: float, far: float, precision: float = 1e-6
) -> float | None:
    """Find by bisection how far from `near` something holds. None if it still does at `far`."""
    if holds(far):
        return None
    while abs(far - near) > precision * max(1, 1e-6 * abs(near)):
        middle = (near + far) / 2
        near, far = (middle, far) if holds(middle) else (near, middle)
    return near


def mean_of(values: Sequence[float], others: Iterable[float] = (), tail: float = _TAIL) -> Estimate:
    """Estimate the mean of independent returns. `others` are further returns in the same game.

    Returns have no known limits, so the added episode lies `2 h + s` beyond all that were seen,
    where s is the standard deviation and `h = t * s / sqrt(n)` is half of Student's interval. The
    result is at least as wide as Student's. There is no interval if all returns are equal, since
    nothing then tells how far another may lie.
    """
    from scipy.special import stdtrit

    returns, count = np.array(values, float), len(values)
    mean, seen = float(returns.mean()), [*values, *others]
    if count < 2 or min(seen) == max(seen):
        return Estimate(mean, None, None, count)
    spread = float(returns.std(ddof=1))
    half = float(stdtrit(count - 1, 1 - tail)) * spread / math.sqrt(count)
    margin = 2 * half + spread
    low, high = _mean_bounds(returns, np.ones(count), min(seen) - margin, max(seen) + margin, tail)
    return Estimate(mean, min(low, mean - half), max(high, mean + half), count)


def _nonempty(counts: ArrayLike, *sums: ArrayLike) -> list[Reals]:
    """Return the sums, and then the counts, of the clusters that have cases."""
    kept = np.asarray(counts, float) > 0
    return [np.asarray(it, float)[kept] for it in (*sums, counts)]


def _mean_bounds(
    sums: Reals, counts: Reals, least: float, most: float, tail: float = _TAIL
) -> tuple[float, float]:
    """Bound the mean of cases that each lie from `least` to `most`."""
    size = float(counts.max())
    return _bound(sums, counts, least, size, tail), _bound(sums, counts, most, size, 1 - tail)


def _bound(sums: Reals, counts: Reals, extreme: float, size: float, level: float) -> float:
    """Return a quantile of the mean, after adding a cluster of `size` cases at `extreme`.

    It is that of a beta distribution between the lowest and the highest cluster, with the moments
    of the Bayesian bootstrap over the m clusters: the mean `p = sum(sums) / sum(counts)`, and the
    variance `m / (m + 1) * sum((sums - p * counts)^2) / sum(counts)^2`. That approximates Gaffke's
    bound for a bounded mean, and is Clopper and Pearson's if each cluster is one hit or one miss.
    """
    means, weights = np.append(sums / counts, extreme), np.append(counts, size)
    lowest, span, weights = float(means.min()), float(np.ptp(means)), weights / weights.sum()
    if not span:
        return lowest
    shares = (means - lowest) / span
    share = float(weights @ shares)
    variance = float(np.sum((weights * (shares - share)) ** 2)) * len(means) / (len(means) + 1)
    cases = share * (1 - share) / variance - 1
    return lowest + span * _beta_quantile(share * cases, (1 - share) * cases, level)


def _beta_quantile(a: float, b: float, level: float) -> float:
    from scipy.special import betaincinv

    return 0.0 if a <= 0 else 1.0 if b <= 0 else float(betaincinv(a, b, level))
