"""Which histories a model's trees tell apart. The others need only one candidate between them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.models.core.table import Condition, Integers
from fml.models.objects.compiled.codes import TYPE_SLOTS, RawFeature
from fml.models.objects.schema import WORLD, Schema, Target

Candidates = NDArray[Any]
"""An array of `Candidate` records."""

HISTORY = RawFeature.AGE, RawFeature.IDLE, RawFeature.RUN, RawFeature.LAST_MOVE
_LONGEST_PERIOD = 2**31


class Resolution:
    """From its `horizon` on, a count or a time matters only modulo its `period`."""

    def __init__(
        self, schema: Schema, tests: Sequence[list[Condition]], probes: Sequence[set[int]]
    ) -> None:
        """By question, `tests` are those of the tree, and `probes` all that are read."""
        self._horizons = np.zeros((len(RawFeature), TYPE_SLOTS), np.int64)  # by probe and type
        self._periods = np.ones_like(self._horizons)
        self._read = np.zeros_like(self._horizons, bool)
        for question, asked, codes in zip(schema.questions, tests, probes, strict=True):
            for code in codes:
                self._read[code & 255, _types_read(schema, question, code)] = True
            for test in asked:
                probe, modulus = test.feature.raw & 255, test.feature.modulus
                for kind in _types_read(schema, question, test.feature.raw):
                    if modulus:
                        period = math.lcm(int(self._periods[probe, kind]), modulus)
                        self._periods[probe, kind] = min(period, _LONGEST_PERIOD)
                    else:
                        horizon = min(math.floor(test.threshold) + 1, _LONGEST_PERIOD)
                        self._horizons[probe, kind] = max(self._horizons[probe, kind], horizon)

    @property
    def with_history(self) -> list[int]:
        """The types of which some question reads a sprite's history."""
        return list(np.flatnonzero(self._read[list(HISTORY)].any(axis=0)).tolist())

    @property
    def counted(self) -> list[int]:
        """The types of which some question reads the births so far."""
        return list(np.flatnonzero(self._read[RawFeature.BORN_SO_FAR]).tolist())

    def most_births(self, kind: int) -> int:
        """Return the count of births from which on all are alike."""
        return int(self._horizons[RawFeature.BORN_SO_FAR, kind])

    def distinct_ages(self, kind: int) -> int:
        """Return the age from which on each is like some lower one."""
        return int(self._horizons[RawFeature.AGE, kind] + self._periods[RawFeature.AGE, kind])

    def classes(self, candidates: Candidates, kinds: Integers | int, tick: int) -> Integers:
        """Number the candidates in the order of their unknowns, and alike if no tree ever differs.

        `kinds` is the type that each is about.
        """
        is_history = candidates["unknown"] >= 0
        horizons = self._horizons[RawFeature.RUN] + self._horizons[RawFeature.LAST_MOVE]
        columns = np.array(
            [
                self._folded(RawFeature.AGE, kinds, tick - candidates["born_at"]) * is_history,
                self._folded(RawFeature.IDLE, kinds, tick - candidates["moved_at"]) * is_history,
                self._folded(RawFeature.RUN, kinds, candidates["run"]),
                candidates["last_way"] * (horizons[kinds] > 0),  # a run goes on only that way
                self._folded(RawFeature.BORN_SO_FAR, kinds, candidates["births"]),
                candidates["unknown"],
            ]
        )
        order = np.lexsort(columns)
        numbers = np.zeros(len(candidates), np.int64)
        numbers[order[1:]] = np.diff(columns[:, order]).any(axis=0).cumsum()
        return numbers

    def _folded(self, probe: RawFeature, kinds: Integers | int, values: Integers) -> Integers:
        horizon, period = self._horizons[probe, kinds], self._periods[probe, kinds]
        return np.where(values < horizon, values, horizon + (values - horizon) % period)


def _types_read(schema: Schema, question: Target, code: int) -> list[int]:
    """Return the types whose births, or whose sprites, a probe of a question is about."""
    if code & 255 == RawFeature.BORN_SO_FAR:
        return [code >> 8]
    if question.stage == "birth" and (parent := schema.births[question.subject].parent) != WORLD:
        return [parent]
    return list(question.types or schema.having("avatar"))
