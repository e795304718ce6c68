"""Which histories no tree of a model can tell apart, so that one candidate can stand for them.

A tree tests a time or a count v against thresholds and clocks. Past the highest threshold, the
horizon h, only its phase matters: v is equivalent to `h + (v - h) % p`, where the period p is the
least common multiple of the clocks' periods.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.models.core.table import Condition, Integers
from fml.models.objects.compiled.codes import TYPE_SLOTS, RawFeature, argument_of, base_of
from fml.models.objects.schema import Schema, Target

Candidates = NDArray[Any]
"""An array of `Candidate` records."""

HISTORY = RawFeature.AGE, RawFeature.IDLE, RawFeature.RUN, RawFeature.LAST_MOVE
_LONGEST_PERIOD = 2**31


class Equivalence:
    """The horizon and the period of each raw feature, for each type."""

    def __init__(
        self, schema: Schema, tests: Sequence[list[Condition]], raw_features: Sequence[set[int]]
    ) -> None:
        """By target, `tests` are those of its tree, and `raw_features` all that it reads."""
        self._horizons = np.zeros((len(RawFeature), TYPE_SLOTS), np.int64)  # [raw features, types]
        self._periods = np.ones_like(self._horizons)
        self._read = np.zeros_like(self._horizons, bool)
        for target, tree_tests, raws in zip(schema.targets, tests, raw_features, strict=True):
            for raw in raws:
                self._read[base_of(raw), _types_read(schema, target, raw)] = True
            for test in tree_tests:
                base, modulus = base_of(test.feature.raw), test.feature.modulus
                for type_id in _types_read(schema, target, test.feature.raw):
                    if modulus:
                        period = math.lcm(int(self._periods[base, type_id]), modulus)
                        self._periods[base, type_id] = min(period, _LONGEST_PERIOD)
                    else:
                        horizon = min(math.floor(test.threshold) + 1, _LONGEST_PERIOD)
                        self._horizons[base, type_id] = max(self._horizons[base, type_id], horizon)

    @property
    def with_history(self) -> list[int]:
        """The types of which some target reads a sprite's history."""
        return list(np.flatnonzero(self._read[list(HISTORY)].any(axis=0)).tolist())

    @property
    def counted(self) -> list[int]:
        """The types of which some target reads the births so far."""
        return list(np.flatnonzero(self._read[RawFeature.BORN_SO_FAR]).tolist())

    def most_births(self, type_id: int) -> int:
        """Return the count of births from which on all are alike."""
        return int(self._horizons[RawFeature.BORN_SO_FAR, type_id])

    def distinct_ages(self, type_id: int) -> int:
        """Return the age from which on each is like some lower one."""
        return int(self._horizons[RawFeature.AGE, type_id] + self._periods[RawFeature.AGE, type_id])

    def classes(self, candidates: Candidates, types: Integers | int, tick: int) -> Integers:
        """Return [candidates]: the number of each one's equivalence class, ascending by unknown.

        `types` is the type that each candidate is about.
        """
        is_history = candidates["unknown"] >= 0
        horizons = self._horizons[RawFeature.RUN] + self._horizons[RawFeature.LAST_MOVE]
        columns = np.array(
            [
                self._folded(RawFeature.AGE, types, tick - candidates["born_at"]) * is_history,
                self._folded(RawFeature.IDLE, types, tick - candidates["moved_at"]) * is_history,
                self._folded(RawFeature.RUN, types, candidates["run"]),
                candidates["last_direction"] * (horizons[types] > 0),  # a run continues only in it
                self._folded(RawFeature.BORN_SO_FAR, types, candidates["births"]),
                candidates["unknown"],
            ]
        )
        order = np.lexsort(columns)
        numbers = np.zeros(len(candidates), np.int64)
        numbers[order[1:]] = np.diff(columns[:, order]).any(axis=0).cumsum()
        return numbers

    def _folded(self, base: RawFeature, types: Integers | int, values: Integers) -> Integers:
        horizon, period = self._horizons[base, types], self._periods[base, types]
        return np.where(values < horizon, values, horizon + (values - horizon) % period)


def _types_read(schema: Schema, target: Target, raw: int) -> list[int]:
    """Return the types whose births, or whose sprites, a target's raw feature is about."""
    if base_of(raw) == RawFeature.BORN_SO_FAR:
        return [argument_of(raw)]
    return list(schema.actor_types(target))
