"""Convert between pixels and blocks. Block sizes differ, so lengths are learned as fractions."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def roundest(measurements: Iterable[tuple[int, int]]) -> float:
    """Return the roundest f with `int(f * unit) == pixels` for pairs of (pixels, unit).

    A pair that contradicts earlier ones is left out, so give the most trusted first.
    """
    low, high = 0.0, math.inf
    for pixels, unit in measurements:
        if pixels / unit < high and (pixels + 1) / unit > low:
            low, high = max(low, pixels / unit), min(high, (pixels + 1) / unit)
    for denominator in (1, 2, 10, 4, 20, 100):
        fraction = math.ceil(low * denominator - 1e-9) / denominator
        if fraction < high - 1e-9:
            return fraction
    return (low + high) / 2


def usual_length(pixels: ArrayLike, blocks: ArrayLike, cases: ArrayLike) -> float:
    """Return, in blocks, the length that is commonest at each block size; 1 if there is none."""
    counts = Counter[tuple[int, int]]()
    for length, block, count in zip(
        *(np.asarray(it).tolist() for it in (pixels, blocks, cases)), strict=True
    ):
        counts[length, block] += count
    commonest: dict[int, int] = {}
    for length, block in (pair for pair, _ in counts.most_common() if pair[0] > 0):
        commonest.setdefault(block, length)
    return roundest((length, block) for block, length in commonest.items()) if commonest else 1.0


def in_pixels(length: float, block: int) -> int:
    """Convert blocks to pixels, truncating as games do. A nudge absorbs floating-point error."""
    return max(-(2**24), min(int(length * block + math.copysign(1e-9, length)), 2**24))


def step_in_pixels(step: float, block: int) -> int:
    """Return a type's step, at least 1. Moves are labelled and played in this unit."""
    return max(1, in_pixels(step, block))
