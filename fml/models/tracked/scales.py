"""Find how the values beside a grid are counted as resources."""

import math
from collections.abc import Sequence

import numpy as np

from fml.models.tracked.schema import Scale
from fml_datasets.arrays.episode import ArrayEpisode

_LARGEST_AMOUNT = 10**6


def find_scales(episodes: Sequence[ArrayEpisode]) -> dict[str, Scale]:
    """A value that is not whole is counted in its least change, or in thousandths of its size.

    One that goes below 0 is counted from a power of ten that lies far below all that were seen.
    """
    scales = {}
    for name in sorted({name for it in episodes for name in it.resources}):
        runs = [it.resources[name] for it in episodes if name in it.resources]
        values, steps = np.concatenate(runs), abs(np.concatenate([np.diff(it) for it in runs]))
        scale, size = Scale(), abs(values).max()
        if (values != np.rint(values)).any() or size > _LARGEST_AMOUNT:
            least = steps[steps > 0].min() if steps.any() else 0
            scale.unit = float(f"{max(least, size / 1_000):.4g}")
        if values.min() < 0:
            scale.zero = 10 ** math.ceil(math.log10(10 - 10 * values.min() / scale.unit))
        if scale != Scale():
            scales[name] = scale
    return scales
