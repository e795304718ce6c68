"""What many steps did to the objects of a world, in one set of arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.board import Objects, joined_objects

OLD, NEW = -1, 1


class Deltas(NamedTuple):
    """A row for each object that a step changed or removed, as it was, and for each as it became.

    Within a step, no id has two rows of one sign, unless a user's model repeats ids.
    """

    objects: Objects  # [rows]
    steps: NDArray[np.int32]  # [rows], rising
    signs: NDArray[np.int8]  # [rows]: `OLD` or `NEW`

    def where(self, mask: NDArray[np.bool_]) -> "Deltas":
        return Deltas(self.objects.compress(mask), self.steps[mask], self.signs[mask])


def joined(parts: Sequence[Deltas]) -> Deltas:
    if len(parts) == 1:
        return parts[0]
    objects = joined_objects(it.objects for it in parts)
    steps = np.concatenate([np.zeros(0, np.int32), *(it.steps for it in parts)])
    return Deltas(
        objects, steps, np.concatenate([np.zeros(0, np.int8), *(it.signs for it in parts)])
    )
