"""What passes between representations and learners: a table goes in, and a tree comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
Array = NDArray[Any]
Integers = NDArray[np.int64]


class Feature(msgspec.Struct, frozen=True, array_like=True):
    """A column of a table, derived from the raw feature whose number is `raw`.

    With `bits`, it is whether the raw value has any of them. With a `modulus`, it is `(raw value -
    phase) % modulus`. Otherwise it is the raw value itself.
    """

    raw: Count
    bits: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    modulus: Count = 0
    phase: Count = 0

    def values(self, raw_values: Integers) -> NDArray[np.int64 | np.bool_]:
        if self.bits:
            return np.asarray(raw_values & self.bits != 0)
        return (raw_values - self.phase) % self.modulus if self.modulus else raw_values


class Condition(msgspec.Struct, frozen=True, array_like=True):
    """`feature > threshold`, or its negation unless `above`."""

    feature: Feature
    threshold: float = 0.5
    above: bool = True

    def __invert__(self) -> "Condition":
        return Condition(self.feature, self.threshold, not self.above)

    @property
    def test(self) -> "Condition":
        """The same comparison as a `Split` makes it, never negated."""
        return self if self.above else ~self


Holds = Callable[[Condition], NDArray[np.bool_]]
"""Marks the cases that meet a condition."""


@dataclass(frozen=True)
class Table:
    """The training cases of one target.

    With `groups` of columns, the first is always used and the others if they save bits. Without
    any, each feature is a candidate on its own, and `weights` are all 1.
    """

    features: list[Feature]
    mdl_penalties: list[float]  # [features]: bits to state a test, with its threshold or phase
    values: NDArray[np.float32]  # [cases, features], small whole numbers
    labels: Integers  # [cases]
    weights: NDArray[np.float64]  # [cases], whole: for choosing tests; leaves count `cases`
    groups: list[list[int]]
    cases: NDArray[np.float64]  # [cases]: how many real ones each row of a subsample stands for
    extra_leaf_bits: float = 0.0  # where a leaf has many probabilities to state
    seldom_random: bool = False  # even a single exception is likely to have a cause

    def holds(self, condition: Condition) -> NDArray[np.bool_]:
        values = self.values[:, self.features.index(condition.feature)]
        return np.asarray((values > condition.threshold) == condition.above)


class Split(msgspec.Struct, tag=True, array_like=True):
    """Go to node `low` if the feature is at most `threshold`, else to `high`. Both come later."""

    feature: Feature
    threshold: float
    low: Count
    high: Count

    @property
    def test(self) -> Condition:
        return Condition(self.feature, self.threshold)


class Leaf(msgspec.Struct, tag=True, array_like=True):
    """A distribution over labels."""

    labels: list[Int32]  # the likeliest first
    probabilities: list[Share]
    cases: Amount  # of training that reach it
    premise: list[Condition] | None = None  # in a list of rules, whose leaves are in its order


Tree = list[Split | Leaf]
"""The root comes first. Branches may join again, so a list of rules is a tree too."""


def leaf_of(labels: Integers, counts: NDArray[np.float64]) -> Leaf:
    """Return the leaf with the relative frequencies of the labels that have a count."""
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
    """Tell whether every walk through a tree stays within bounds."""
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


def leaves_of(tree: Tree) -> dict[int, Leaf]:
    """Return a tree's leaves by their place in it."""
    return {index: node for index, node in enumerate(tree) if isinstance(node, Leaf)}


def size_of(tree: Tree) -> int:
    """Count a tree's conditions and probabilities.

    A list of rules counts the conditions of its premises, and not the splits that it is run as.
    """
    leaves = leaves_of(tree).values()
    is_list = all(leaf.premise is not None for leaf in leaves)
    conditions = sum(len(it.premise or ()) for it in leaves) if is_list else len(tree) - len(leaves)
    return conditions + sum(len(leaf.probabilities) for leaf in leaves)


def tests_of(tree: Tree) -> list[Condition]:
    """Return a tree's distinct tests, in the order of its nodes."""
    return list(dict.fromkeys(node.test for node in tree if isinstance(node, Split)))
