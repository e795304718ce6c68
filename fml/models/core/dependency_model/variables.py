"""What a representation says of its training steps: a column for each sensor and each target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fml.models.core.table import Array, Condition, Holds, Tree, leaves_of, route

FIRST_SLICE = "before the step"
MOST_STEPS = 20_000  # that are read; more are sampled


class Comparison(NamedTuple):
    """A binary test of a sensor's values, with the words for failing it and for passing it."""

    sensor: "Variable"
    holds: Callable[[Array], Array]
    words: tuple[str, str]


@dataclass(eq=False)
class Variable:
    """A sensor or a target. In a list of them, each comes after all that it depends on.

    A target with a `tree` has its labels as values. Any other variable's table is counted.
    """

    name: str
    stage: str
    values: Array  # [steps]
    is_read: Array  # [steps]; a target that was not asked has the label 0
    word: Callable[[Any], str]  # for a value
    is_target: bool = False  # it gets no parents but its tree's sensors, or its `causes`
    causes: "list[Variable]" = field(default_factory=list)  # with a tree: of its being asked
    tree: Tree | None = None
    reads: dict[Condition, Comparison] = field(default_factory=dict)  # for each test of the tree
    comparisons: list[Comparison] = field(default_factory=list)  # that no tree makes of it
    is_binned: bool = False  # a number that is cut at quantiles, if it has many values
    is_optional: bool = False  # no tree reads it, and it is left out unless it has a child


def predicted(tree: Tree, holds: Holds, count: int, labels: int) -> Array:
    """Return [count, labels]: the probabilities that a tree gives to some cases."""
    probabilities = np.zeros((len(tree), labels))
    for index, leaf in leaves_of(tree).items():
        probabilities[index, leaf.labels] = leaf.probabilities
    return probabilities[route(tree, holds, count)]


def sampled_steps(count: int, most: int = MOST_STEPS) -> Array:
    """Return up to `most` of so many steps, in their order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
