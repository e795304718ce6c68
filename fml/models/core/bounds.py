"""Merge the conditions on one number into the shortest equivalent ones."""

import math
from collections.abc import Sequence

from fml.models.core.explanation import listed
from fml.models.core.table import Condition

Ranges = list[tuple[float, float]]
"""A set of whole numbers: the lowest and highest of each run, in order. They may be infinite."""

EVERY_NUMBER: Ranges = [(-math.inf, math.inf)]


def tightest(conditions: Sequence[Condition]) -> list[Condition]:
    """Leave out each threshold that a stricter one on the same feature implies."""

    def implies(one: Condition, other: Condition) -> bool:
        is_stricter = (one.threshold > other.threshold) == one.above and one != other
        return (one.feature, one.above) == (other.feature, other.above) and is_stricter

    return [it for it in dict.fromkeys(conditions) if not any(implies(o, it) for o in conditions)]


def complement(ranges: Ranges) -> Ranges:
    lows, highs = (
        [-math.inf, *(it[1] + 1 for it in ranges)],
        [*(it[0] - 1 for it in ranges), math.inf],
    )
    return [(low, high) for low, high in zip(lows, highs, strict=True) if high - low >= 0]


def intersection(first: Ranges, second: Ranges) -> Ranges:
    both = ((max(a, c), min(b, d)) for a, b in first for c, d in second)
    return [(low, high) for low, high in both if low <= high]


def in_words(ranges: Ranges) -> str:
    """Name the numbers, or else their span and its gaps if that is shorter."""
    if not (ranges and (others := complement(ranges))):
        return "any number" if ranges else "no number"
    if len(ranges) == 1:
        return _listed(ranges)
    span = [(ranges[0][0], ranges[-1][1])]
    gaps = f"not {_listed(intersection(span, others))}"
    return min(
        _listed(ranges), f"{_listed(span)} but {gaps}" if complement(span) else gaps, key=len
    )


def _listed(ranges: Ranges) -> str:
    words = []
    for low, high in ranges:
        if math.isinf(low) or math.isinf(high):
            words.append(f"at most {high:.0f}" if math.isinf(low) else f"at least {low:.0f}")
        elif high - low < 2:
            words += [f"{low:.0f}", f"{high:.0f}"]
        else:
            words.append(
                ("{:.0f} to {:.0f}" if ranges[1:] else "between {:.0f} and {:.0f}").format(
                    low, high
                )
            )
    return listed(words)
