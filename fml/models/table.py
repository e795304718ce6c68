"""What passes between sensors and learners: a table goes one way, and a tree comes back."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Integers = NDArray[np.int64]


class Sensor(msgspec.Struct, frozen=True, array_like=True):
    """A probe's reading, whether it has any of `bits`, or the ticks since a clock struck."""

    probe: Count
    bits: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    modulus: Count = 0
    phase: Count = 0

    def values(self, readings: Integers) -> NDArray[np.int64 | np.bool_]:
        if self.bits:
            return np.asarray(readings & self.bits != 0)
        return (readings - self.phase) % self.modulus if self.modulus else readings


@dataclass(frozen=True)
class Table:
    """The cases of one question."""

    sensors: list[Sensor]
    prices: list[float]  # bits to state a test on each: a threshold or a phase may fit by chance
    inputs: NDArray[np.float32]  # [cases, sensors], small whole numbers
    labels: Integers
    weights: NDArray[np.float64]  # how much each case matters; leaves count it once all the same
    groups: list[list[int]]  # of columns: the first is always used, the others if they pay
    thinning: dict[int, float]  # by label: how many real cases each row stands for


class Split(msgspec.Struct, tag=True, array_like=True):
    """Go to node `low` if the sensor is at most `threshold`, else to `high`. Both come later."""

    sensor: Sensor
    threshold: float
    low: Count
    high: Count


class Leaf(msgspec.Struct, tag=True, array_like=True):
    labels: list[Int32]  # the likeliest first
    chances: list[float]
    cases: float


Tree = list[Split | Leaf]
"""The root comes first. Branches may join again, so a list of rules is a tree too."""
