"""A table as counts of its labels for each combination of some binary tests.

The learners of rules and of networks search over these, which are far fewer than the table's rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy

from fml.models.core.table import Condition, Integers, Leaf, Table, leaf_of
from fml.models.induction.compiled.description_length import BITS_PER_LEAF
from fml_engine.contract.errors import InputError

MAX_PREMISES = 500_000
_CELLS_AT_ONCE = 2**23
_ANY_GAIN = 1e-3  # bits

Reals = NDArray[np.float64]
Premise = tuple[int, ...]
"""Items, in rising order. Item 2t says that test t holds, and 2t + 1 that it does not."""


def bits(counts: Reals) -> Reals:
    """Return the code length of labels: `n * H = n log2 n - sum c log2 c`.

    The counts c of the labels are the last axis, and n is their sum.
    """
    totals = counts.sum(axis=-1)
    return np.asarray((xlogy(totals, totals) - xlogy(counts, counts).sum(axis=-1)) / math.log(2))


def bits_saved(part: Reals, whole: Reals) -> Reals:
    """Return the information gain, in bits, of coding `part` of the cases apart from the rest."""
    return bits(whole) - bits(part) - bits(np.maximum(whole - part, 0))


@dataclass(frozen=True)
class Cases:
    tests: list[Condition]
    passes: NDArray[np.bool_]  # [rows, tests]; no two rows are equal
    labels: Integers  # [labels], rising
    counts: Reals  # [rows, labels], by the table's weights: to choose rules by
    frequencies: Reals  # [rows, labels], in real cases: to estimate probabilities by
    rows: Integers  # [cases of the table]: the row that each is counted in

    @classmethod
    def of(cls, table: Table, tests: list[Condition]) -> "Cases":
        keys = np.zeros(len(table.labels), np.int64)
        for place, test in enumerate(tests):
            keys |= table.holds(test).astype(np.int64) << place
        rows, distinct = pd.factorize(keys, sort=True)
        columns, labels = pd.factorize(table.labels, sort=True)
        cells, size = rows * len(labels) + columns, len(distinct) * len(labels)
        counts, frequencies = (
            np.bincount(cells, weights, size).reshape(-1, len(labels)).astype(float)
            for weights in (table.weights, table.cases)
        )
        passes = (distinct[:, None] >> np.arange(len(tests)) & 1).astype(bool)
        return cls(tests, passes, labels, counts, frequencies, rows)

    @cached_property
    def items(self) -> NDArray[np.bool_]:
        """[items, rows]: whether each row has each item."""
        both = np.stack([self.passes.T, ~self.passes.T], axis=1)
        return both.reshape(2 * len(self.tests), len(self.passes))

    @cached_property
    def deterministic(self) -> bool:
        """Whether the tests determine the label."""
        return bool((np.count_nonzero(self.counts, axis=1) == 1).all())

    @property
    def mdl_penalty(self) -> float:
        """The bits that one rule must save: `8 + log2(1 + 2T)` for T binary tests.

        It is nearly zero if the tests determine the label, since a single case then proves a rule.
        """
        return (
            _ANY_GAIN if self.deterministic else BITS_PER_LEAF + math.log2(1 + 2 * len(self.tests))
        )

    def cover(self, premise: Premise) -> NDArray[np.bool_]:
        """Mark the rows that meet a premise."""
        return np.asarray(self.items[list(premise)].all(axis=0))

    def tally(self, premises: Sequence[Premise], values: Reals) -> Reals:
        """Sum `values`, [rows, columns], over the rows of each premise: [premises, columns]."""
        items = np.vstack([self.items, np.ones(len(self.passes), bool)])
        longest = max(map(len, premises), default=0)
        padded = np.array([it + (-1,) * (1 + longest - len(it)) for it in premises], int)
        at_once = 1 + _CELLS_AT_ONCE // len(self.passes) // (1 + longest)
        sums = [
            items[padded[start : start + at_once]].all(axis=1) @ values
            for start in range(0, len(premises), at_once)
        ]
        return np.concatenate([values[:0], *sums])

    def require_room(self, longest: int) -> None:
        """Refuse a search over more than `MAX_PREMISES` premises of up to `longest` items."""
        count = sum(math.comb(len(self.tests), size) * 2**size for size in range(longest + 1))
        if count > MAX_PREMISES:
            raise InputError(
                f"{longest} conditions on {len(self.tests)} tests make {count:,} candidate "
                f"rules, where the limit is {MAX_PREMISES:,}; lower max_conditions or max_inputs"
            )

    def conditions(self, premise: Premise) -> list[Condition]:
        return [~self.tests[item // 2] if item % 2 else self.tests[item // 2] for item in premise]

    def leaf(self, rows: np.ndarray, premise: Premise | None = None) -> Leaf:
        """Return the distribution of the label in some rows, as a rule if there is a premise."""
        leaf = leaf_of(self.labels, self.frequencies[rows].sum(axis=0))
        leaf.premise = None if premise is None else self.conditions(premise)
        return leaf
