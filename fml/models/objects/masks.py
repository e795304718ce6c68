"""Sets as bit masks, in which bit t stands for type t, or for a direction or an action."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fml.models.objects.compiled.codes import EDGE

TYPE_BITS = np.arange(EDGE.bit_length())  # `mask >> TYPE_BITS & 1` is a mask as an array


def mask_of(indices: Iterable[int]) -> int:
    return sum(1 << index for index in indices)


def union_of(masks: ArrayLike) -> int:
    return int(np.bitwise_or.reduce(np.asarray(masks, np.int64)))


def intersection_of(masks: ArrayLike) -> int:
    return int(np.bitwise_and.reduce(np.asarray(masks, np.int64), initial=2 * EDGE - 1))


def single_bits(mask: int) -> list[int]:
    """Return a mask for each member of a set, in ascending order."""
    return [1 << index for index in range(mask.bit_length()) if mask >> index & 1]


def members_of(mask: int) -> list[int]:
    """Return the members of a set, in ascending order."""
    return [index for index in range(mask.bit_length()) if mask >> index & 1]
