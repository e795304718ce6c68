"""Pixels differ between levels, so lengths are learned as round fractions."""

import math
from collections.abc import Iterable

import pandas as pd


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


def usual_length(pixels: Iterable[int], blocks: Iterable[int]) -> float:
    """Return, in blocks, the length that is commonest at each block size; 1 if there is none."""
    pairs = pd.DataFrame({"pixels": pixels, "block": blocks})
    commonest = pairs[pairs["pixels"] > 0].value_counts().reset_index().drop_duplicates("block")
    return (
        roundest(zip(commonest["pixels"], commonest["block"], strict=True))
        if len(commonest)
        else 1.0
    )


def in_pixels(length: float, block: int) -> int:
    """Truncate as games do; the nudge undoes a product that lands just under a whole number."""
    return max(-(2**24), min(int(length * block + math.copysign(1e-9, length)), 2**24))


def step_in_pixels(step: float, block: int) -> int:
    """Moves are labelled, imputed and played in this one unit, which is never 0."""
    return max(1, in_pixels(step, block))
