"""What passes between sensors and learners: a table goes one way, and a tree comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
Integers = NDArray[np.int64]


class Feature(msgspec.Struct, frozen=True, array_like=True):
    """A probe's reading, whether it has any of `bits`, or the ticks since a clock struck."""

    raw: Count
    bits: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    modulus: Count = 0
    phase: Count = 0

    def values(self, readings: Integers) -> NDArray[np.int64 | np.bool_]:
        if self.bits:
            return np.asarray(readings & self.bits != 0)
        return (readings - self.phase) % self.modulus if self.modulus else readings


class Condition(msgspec.Struct, frozen=True, array_like=True):
    feature: Feature
    threshold: float = 0.5
    above: bool = True

    def __invert__(self) -> "Condition":
        return Condition(self.feature, self.threshold, not self.above)

    @property
    def test(self) -> "Condition":
        """The same question, asked the way that a `Split` does."""
        return self if self.above else ~self


Holds = Callable[[Condition], NDArray[np.bool_]]
"""Marks the cases that meet a condition."""


@dataclass(frozen=True)
class Table:
    """The cases of one question."""

    features: list[Feature]
    mdl_penalties: list[
        float
    ]  # bits to state a test on each: a threshold or a phase may fit by chance
    values: NDArray[np.float32]  # [cases, sensors], small whole numbers
    labels: Integers
    weights: NDArray[np.float64]  # how much each case matters; leaves count it once all the same
    groups: list[list[int]]  # of columns: the first is always used, the others if they pay
    subsample_weights: dict[int, float]  # by label: how many real cases each row stands for
    extra_leaf_bits: float = 0.0  # where a leaf has many chances to state

    def holds(self, condition: Condition) -> NDArray[np.bool_]:
        values = self.values[:, self.features.index(condition.feature)]
        return np.asarray((values > condition.threshold) == condition.above)


class Split(msgspec.Struct, tag=True, array_like=True):
    """Go to node `low` if the sensor is at most `threshold`, else to `high`. Both come later."""

    feature: Feature
    threshold: float
    low: Count
    high: Count

    @property
    def test(self) -> Condition:
        return Condition(self.feature, self.threshold)


class Leaf(msgspec.Struct, tag=True, array_like=True):
    labels: list[Int32]  # the likeliest first
    probabilities: list[Share]
    cases: Amount
    premise: list[Condition] | None = None  # in a list of rules, whose leaves are in its order


Tree = list[Split | Leaf]
"""The root comes first. Branches may join again, so a list of rules is a tree too."""


def leaf_of(labels: Integers, counts: NDArray[np.float64]) -> Leaf:
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    total = float(counts.sum())
    return Leaf(labels[order].tolist(), (counts[order] / total).tolist(), total)


def route(tree: Tree, holds: Holds, count: int) -> Integers:
    """Return the leaf that each of `count` cases comes to."""
    places = np.zeros(count, np.int64)
    waiting = {0: [np.arange(count)]}
    marks: dict[Condition, NDArray[np.bool_]] = {}
    for index, node in enumerate(tree):
        cases = np.concatenate(waiting.pop(index, [places[:0]]))
        if isinstance(node, Leaf):
            places[cases] = index
        elif len(cases):
            if node.test not in marks:
                marks[node.test] = holds(node.test)
            high = marks[node.test][cases]
            waiting.setdefault(node.low, []).append(cases[~high])
            waiting.setdefault(node.high, []).append(cases[high])
    return places


def is_sound(tree: Tree, is_known: Callable[[Feature], bool], labels: range) -> bool:
    """Would a walk through it stay within bounds?"""
    for index, node in enumerate(tree):
        if isinstance(node, Split):
            sound = is_known(node.feature)
            sound &= index < node.low < len(tree) and index < node.high < len(tree)
        else:
            sound = 0 < len(node.labels) == len(node.probabilities)
            sound &= abs(sum(node.probabilities) - 1) < 1e-6
            sound &= all(label in labels for label in node.labels)
        if not sound:
            return False
    return bool(tree)


def tests_of(tree: Tree) -> list[Condition]:
    return list(dict.fromkeys(node.test for node in tree if isinstance(node, Split)))
