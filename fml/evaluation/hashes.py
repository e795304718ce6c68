"""Tell rows of whole numbers apart by 64-bit hashes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def hashed(*columns: Any) -> Hashes:
    """Mix whole numbers, row by row, as SplitMix64 does."""
    mixed = np.zeros(np.broadcast(*columns).shape, np.uint64)
    for column in columns:
        mixed += np.asarray(column).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(30)
        mixed *= np.uint64(0xBF58476D1CE4E5B9)
        mixed ^= mixed >> np.uint64(27)
    return mixed * np.uint64(0x94D049BB133111EB)
