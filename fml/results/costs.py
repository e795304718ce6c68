"""What a model of a comparison costs: its size, and the time that it took to fit."""

from collections.abc import Sequence

import msgspec

from fml.results.accuracy import mean_of_known


class Cost(msgspec.Struct):
    size: float  # conditions and probabilities, as `Model.size_` counts them
    fit_seconds: float | None = None  # of CPU time, if a comparison fitted it


Costs = dict[tuple[str, str], Cost]
"""By a game's digest and a model's settings."""


def mean_cost(parts: Sequence[Cost]) -> Cost | None:
    """Average each figure over the fits or games that have it."""
    if not parts:
        return None
    size = sum(it.size for it in parts) / len(parts)
    return Cost(size, mean_of_known(it.fit_seconds for it in parts))
