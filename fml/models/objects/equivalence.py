"""Which histories no tree of a model can tell apart.

A tree tests a time or a count v against thresholds and clocks. Past the highest threshold, the
horizon h, only its phase matters: v is equivalent to `h + (v - h) % p`, where the period p is the
least common multiple of the clocks' periods. A state's hash holds just that much of each clock, and
one candidate of a belief stands for all equivalent ones.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.models.core.table import Condition, Integers
from fml.models.objects.compiled.codes import (
    ATTRIBUTE_SLOTS,
    NEVER,
    NOWHERE,
    TYPE_SLOTS,
    Attribute,
    Selector,
    Stage,
)
from fml.models.objects.compiled.layout import Model
from fml.models.objects.grammar import RESOURCES, TICK, Raw
from fml.models.objects.masks import mask_of, members_of
from fml.models.objects.schema import Schema, Target

Candidates = NDArray[Any]
"""An array of `Candidate` records."""

HISTORY = tuple(
    Raw(it).code for it in (Attribute.AGE, Attribute.IDLE, Attribute.RUN, Attribute.LAST_MOVE)
)
"""The raw features of a sprite's own past that a belief covers."""
_OF_A_SPRITE = slice(Attribute.LAST_MOVE, Attribute.CONTACTS_2 + 1)
_OF_A_TYPE = slice(Attribute.BORN_SO_FAR, Attribute.SINCE_MET + 1)
_LONGEST_PERIOD = 2**31


class Equivalence:
    """The horizon and the period of each attribute, for each type. Those of the tick are type 0's.

    Attributes:
        unknowns_read: by target, whether it reads `HISTORY`, and whose births so far, as a mask.
        with_history, counted: the types of which some target reads the one, and the other.
        timed: the types of which some tree tests the time since a birth, a removal or a contact.
    """

    def __init__(
        self, schema: Schema, tests: Sequence[list[Condition]], raw_features: Sequence[set[int]]
    ) -> None:
        """By target, `tests` are those of its tree, and `raw_features` all that it reads."""
        self._horizons = np.zeros((ATTRIBUTE_SLOTS, TYPE_SLOTS), np.int64)  # [attributes, types]
        self._periods = np.ones_like(self._horizons)
        self.unknowns_read, with_history = list[tuple[bool, int]](), set[int]()
        for target, tree_tests, codes in zip(schema.targets, tests, raw_features, strict=True):
            raws = [Raw.of(code) for code in codes]
            births = mask_of({it.among for it in raws if it.attribute == Attribute.BORN_SO_FAR})
            self.unknowns_read.append((not codes.isdisjoint(HISTORY), births))
            with_history.update(schema.actor_types(target) if self.unknowns_read[-1][0] else ())
            for raw in raws:
                if raw.attribute in (Attribute.LAST_MOVE, Attribute.RUN):  # a run keeps a direction
                    self._horizons[Attribute.LAST_MOVE, _types_read(schema, target, raw)] = NOWHERE
            for test in tree_tests:
                self._add(schema, target, test)
        self.with_history = sorted(with_history)
        self.counted = sorted({it for _, mask in self.unknowns_read for it in members_of(mask)})
        timers = self._horizons[Attribute.SINCE_BORN : Attribute.SINCE_MET + 1]
        self.timed: list[int] = np.flatnonzero(timers.any(axis=0)).tolist()

    def _add(self, schema: Schema, target: Target, test: Condition) -> None:
        """Take in a test. A time limit is left out, or no position would ever recur."""
        feature, raw = test.feature, Raw.of(test.feature.raw)
        attribute, horizon = raw.attribute, math.floor(test.threshold) + 1
        if attribute == Attribute.AGES:
            attribute, horizon = Attribute.AGE, feature.bits.bit_length()
        elif not raw.is_number or (feature.raw == TICK and target.stage == Stage.ENDING):
            horizon = 0
        for type_id in _types_read(schema, target, raw):
            if feature.modulus:
                period = math.lcm(int(self._periods[attribute, type_id]), feature.modulus)
                self._periods[attribute, type_id] = min(period, _LONGEST_PERIOD)
            else:
                horizon = 1 if horizon >= NEVER else horizon
                self._horizons[attribute, type_id] = max(
                    self._horizons[attribute, type_id], horizon
                )

    def set_clocks(self, model: Model) -> None:
        """Tell the kernels what to hash, and which timers to keep."""
        types: Any = model.types
        types["clocks"]["horizon"], types["clocks"]["period"] = self._horizons.T, self._periods.T
        matters = (self._horizons > 0) | (self._periods > 1)
        types["has_clocks"] = matters[_OF_A_SPRITE].any(axis=0)
        model.timed = mask_of(np.flatnonzero(matters[_OF_A_TYPE].any(axis=0)).tolist())
        model.tick_clock.horizon = self._horizons[Attribute.TICK, 0]
        model.tick_clock.period = self._periods[Attribute.TICK, 0]

    def most_births(self, type_id: int) -> int:
        """Return the count of births from which on all are alike."""
        return int(self._horizons[Attribute.BORN_SO_FAR, type_id])

    def distinct_ages(self, type_id: int) -> int:
        """Return the age from which on each is like some lower one."""
        return int(self._horizons[Attribute.AGE, type_id] + self._periods[Attribute.AGE, type_id])

    def classes(self, candidates: Candidates, types: Integers | int, tick: int) -> Integers:
        """Return [candidates]: the number of each one's equivalence class, ascending by unknown.

        `types` is the type that each candidate is about.
        """
        is_history = candidates["unknown"] >= 0
        columns = np.array(
            [
                self._folded(Attribute.AGE, types, tick - candidates["born_at"]) * is_history,
                self._folded(Attribute.IDLE, types, tick - candidates["moved_at"]) * is_history,
                self._folded(Attribute.RUN, types, candidates["run"]),
                self._folded(Attribute.LAST_MOVE, types, candidates["last_direction"]),
                self._folded(Attribute.BORN_SO_FAR, types, candidates["births"]),
                candidates["unknown"],
            ]
        )
        order = np.lexsort(columns)
        numbers = np.zeros(len(candidates), np.int64)
        numbers[order[1:]] = np.diff(columns[:, order]).any(axis=0).cumsum()
        return numbers

    def _folded(self, attribute: Attribute, types: Integers | int, values: Integers) -> Integers:
        horizon, period = self._horizons[attribute, types], self._periods[attribute, types]
        return np.where(values < horizon, values, horizon + (values - horizon) % period)


def _types_read(schema: Schema, target: Target, raw: Raw) -> list[int]:
    """Return the types whose sprites, or whose births and timers, a raw feature is about."""
    if raw.attribute == Attribute.TICK:
        return [0]
    if raw.selector == Selector.SELF:
        return list(schema.actor_types(target))
    if raw.selector == Selector.AVATAR:
        return list(schema.having("avatar"))
    if raw.attribute in RESOURCES:
        return []
    return [it for it in members_of(schema.members(raw.among)) if it < len(schema.types)]
