"""Figures with their 95% intervals."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

_Z = 1.959964
_RESAMPLES = 1000


class Estimate(msgspec.Struct, frozen=True):
    """`value` is None where there is nothing to divide by; a bound, where the data sets none."""

    value: float | None
    low: float | None
    high: float | None
    count: int  # of the cases behind it

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        if self.low is None and self.high is None:
            return f"{self.value:.3f} (too few runs for an interval)"
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return f"{self.value:.3f} ({low:.3f} to {high:.3f})"


def proportion(hits: float, count: int) -> Estimate:
    """A share of independent cases, with Wilson's interval."""
    if not count:
        return Estimate(None, None, None, 0)
    return Estimate(hits / count, *_wilson(hits, count), count)


def pooled_share(hits: Sequence[int], counts: Sequence[int]) -> Estimate:
    """A share of cases that come in episodes, given as the sums of each episode.

    Cases of one episode are alike, so whole episodes are resampled. That alone would give no
    width where no error was seen, so the interval is at least as wide as Wilson's.
    """
    if not sum(counts):
        return Estimate(None, None, None, 0)
    low, high = _wilson(sum(hits), sum(counts))
    sums = np.array([(hit, count) for hit, count in zip(hits, counts, strict=True) if count])
    draws = np.random.default_rng(0).multinomial(len(sums), [1 / len(sums)] * len(sums), _RESAMPLES)
    resampled = draws @ sums
    lower, upper = np.quantile(resampled[:, 0] / resampled[:, 1], [0.025, 0.975]).tolist()
    return Estimate(sum(hits) / sum(counts), min(low, lower), max(high, upper), sum(counts))


def mean_of(values: Sequence[float]) -> Estimate:
    """With Student's interval."""
    from scipy.stats import t

    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return Estimate(mean, None, None, count)
    half = float(t.ppf(0.975, count - 1) * np.std(values, ddof=1)) / math.sqrt(count)
    return Estimate(mean, mean - half, mean + half, count)


def paired_difference(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """The difference of two win rates on the same runs, with Agresti and Min's interval.

    It adds half a run of each of the four kinds, so that runs that all agree leave it some width.
    """
    if not first:
        return Estimate(None, None, None, 0)
    gaps, count = np.subtract(first, second), len(first) + 2
    value, centre = float(gaps.mean()), float(gaps.sum()) / count
    half = _Z * math.sqrt(((float(gaps @ gaps) + 1) / count - centre**2) / count)
    return Estimate(value, max(centre - half, -1.0), min(centre + half, 1.0), len(first))


def retention(learned: float, true: float, episodes: int, random: float | None = None) -> Estimate:
    """The ratio of two win rates, given as wins, less the random agent's if that is given.

    The interval holds each r for which `learned - r * true - (1 - r) * random` may be 0, with the
    variance recovered from the Wilson interval of each rate (MOVER). It takes the agents as
    independent, though they play the same seeds, which errs on the wide side.
    """
    floor = random or 0
    if true <= floor:
        return Estimate(None, None, None, episodes)
    value = (learned - floor) / (true - floor)
    wins = [learned, true] + ([] if random is None else [random])

    def plausible(ratio: float) -> bool:
        terms = list(zip((1, -ratio, ratio - 1), wins, strict=False))
        centre = sum(weight * won / episodes for weight, won in terms)
        toward_zero = min if centre > 0 else max
        slack = [
            toward_zero(weight * (end - won / episodes) for end in _wilson(won, episodes))
            for weight, won in terms
        ]
        return abs(centre) <= math.hypot(*slack)

    def bound(far: float) -> float | None:
        if plausible(far):
            return None
        near = value
        for _ in range(60):
            middle = (near + far) / 2
            near, far = (middle, far) if plausible(middle) else (near, middle)
        return near

    low = bound(-1e6)
    return Estimate(value, max(low or 0.0, 0.0) if random is None else low, bound(1e6), episodes)


def _wilson(hits: float, count: int) -> tuple[float, float]:
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return 0.0 if hits == 0 else centre - half, 1.0 if hits == count else centre + half
