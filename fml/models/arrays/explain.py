"""Name the features, conditions and effects of a model of values or of a grid."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from msgspec.structs import replace

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.layout import ACTION, BLOCKS, EQUALS, HINGE, NEIGHBOUR, THE_ACTION
from fml.models.arrays.schema import LEGALITY, REWARD, Schema
from fml.models.core.bounds import (
    EVERY_NUMBER,
    Ranges,
    complement,
    in_words,
    intersection,
    tightest,
)
from fml.models.core.rule_summary import Rule
from fml.models.core.table import Condition
from fml.models.factored.explain import Words
from fml.models.factored.schema import ENDING, Effect, RawFeature, Target, Term

_SUBJECTS = {ENDING: "episode", REWARD: "reward"}
_ENDINGS = "goes on", "ends", "is won", "is lost"
_NO_ENDINGS = "does not go on", "does not end", "is not won", "is not lost"
_SIDES = "left of it", "right of it", "above it", "below it"
_NEIGHBOURS = (
    *_SIDES,
    *(f"{level} it to the {side}" for level in ("above", "below") for side in ("left", "right")),
    *(f"two cells {side}" for side in _SIDES),
)
_OF_VALUES = "{}", "the next {}", "the change of {}", "{}"
_OF_SYMBOLS = "the number of {}", "the next number of {}", "the gain of {}", "the loss of {}"
_MOST_TERMS, _MOST_TEXTS = 6, 6  # that are named one by one


class ArrayWords(Words):
    def __init__(self, schema: Schema, target: Target) -> None:
        self._schema, self.target, self._sensors = schema, target, schema.space.sensors
        variable = target.variable
        self._neighbours, self._centre = _NEIGHBOURS, "it"
        self.is_legality = variable <= LEGALITY
        if self.is_legality:
            self.subject = f"action {schema.space.actions[LEGALITY - variable]}"
            self._centre = " or ".join(map(self._name, schema.anchors))
            self._neighbours = tuple(it.replace(" it", f" {self._centre}") for it in _NEIGHBOURS)
        else:
            self.subject = _SUBJECTS.get(variable) or self._name(variable)
        self.node = f"next {self.subject}" if variable >= 0 else self.subject

    def parent(self, place: int) -> str:
        raw = self.target.features[place]
        plain = RawFeature(raw.slot) if raw.test == HINGE else raw
        return self._quantity(plain).removeprefix("the ")

    def _name(self, index: int) -> str:
        """Name a sensor or a symbol."""
        if self._sensors:
            return self._sensors[index].name
        known = 0 <= index < self._schema.width
        return self._schema.space.symbol(self._schema.symbols[index]) if known else "the edge"

    def _quantity(self, raw: RawFeature) -> str:
        """Name what a feature reads, apart from any test for equality."""
        if raw.test == HINGE:
            sign = "+" if raw.value < 0 else "-"
            return f"max(0, {self._quantity(RawFeature(raw.slot))} {sign} {abs(raw.value):.4g})"
        if raw.test == layout.AROUND:
            return f"the number of {self._name(int(raw.value))} round {self._centre}"
        if raw.slot < NEIGHBOUR:
            return ("the action", "the ending", "its margin", "its row", "its column")[raw.slot]
        if raw.slot < BLOCKS:
            return f"what is {self._neighbours[raw.slot - NEIGHBOUR]}"
        if raw.slot >= layout.CELLS:
            row, column = divmod(raw.slot - layout.CELLS, self._schema.columns)
            return f"the cell in row {row} and column {column}"
        if earlier := self._schema.earlier_at(raw.slot):
            name = "the action" if earlier.source == THE_ACTION else self._name(earlier.source)
            return f"{name} {earlier.steps} step{'s' * (earlier.steps > 1)} ago"
        block, index = divmod(raw.slot - BLOCKS, self._schema.width)
        if block > layout.LOST:
            return self._schema.custom_sensors[raw.slot - BLOCKS - 4 * self._schema.width]
        return (_OF_VALUES if self._sensors else _OF_SYMBOLS)[block].format(self._name(index))

    def feature(self, raw: RawFeature, holds: bool = True) -> str:
        """Name a feature. An indicator is said as a clause, and denied unless it `holds`."""
        if raw.test != EQUALS:
            return self._quantity(raw)
        value, verb = int(raw.value), "is" if holds else "is not"
        if raw.slot == layout.ENDED:
            return f"the episode {(_ENDINGS if holds else _NO_ENDINGS)[value % 4]}"
        if raw.slot == ACTION:
            return f"the action {verb} {dict(enumerate(self._schema.space.actions)).get(value)}"
        if raw.slot < BLOCKS:
            return f"{self._name(value)} {verb} {self._neighbours[raw.slot - NEIGHBOUR]}"
        if raw.slot >= layout.CELLS:
            return f"{self._quantity(raw)} {verb} {self._name(value)}"
        if self._schema.earlier_at(raw.slot):
            return f"{self._quantity(raw)} {verb.replace('is', 'was')} {self.value(raw, value)}"
        index = (raw.slot - BLOCKS) % self._schema.width
        if not self._sensors:
            return f"{'no ' if holds else ''}{self._name(index)} is on the board"
        if self._texts(raw, (layout.CHANGE,)):
            return f"{self._name(index)} {'stays' if holds else 'changes'}"
        return f"{self._quantity(raw)} {verb} {self._sensors[index].word(raw.value)}"

    def value(self, raw: RawFeature, value: float) -> str:
        """Name a value of the slot that a feature reads."""
        if raw.slot == ACTION:
            return self._schema.space.actions[int(value)]
        if raw.test != layout.AROUND and NEIGHBOUR <= raw.slot < BLOCKS:
            return self._name(int(value))
        if (earlier := self._schema.earlier_at(raw.slot)) and self._schema.names_of(earlier):
            return dict(enumerate(self._schema.names_of(earlier))).get(int(value), "none")
        return texts[int(value)] if (texts := self._texts(raw)) else f"{value:.6g}"

    def condition(self, condition: Condition) -> str:
        raw, limit = self.target.features[condition.feature.raw], condition.threshold
        if raw.test == EQUALS:
            return self.feature(raw, condition.above)
        name, index = self._quantity(raw), (raw.slot - BLOCKS) % self._schema.width
        if self._texts(raw):
            return self._among([condition])
        if self._texts(raw, (layout.CHANGE,)):
            return _shift(self._name(index), math.floor(limit), condition.above)
        if self._whole_number(condition):
            return f"{name} is {in_words(self._allowed([condition]))}"
        return f"{name} is {'above' if condition.above else 'at most'} {limit:.4g}"

    def all_of(self, conditions: Sequence[Condition]) -> str:
        return self._joined(conditions, [])

    def premise(self, rule: Rule) -> tuple[str, list[str]]:
        """An exception on one whole number joins the rule's conditions on that number."""
        numbers = set(map(self._whole_number, rule.conditions)) - {""}
        merged = [
            it
            for it in rule.exceptions
            if len(read := set(map(self._whole_number, it))) == 1 and read <= numbers
        ]
        others = [self.all_of(it) for it in rule.exceptions if it not in merged]
        return self._joined(rule.conditions, merged), others

    def _joined(self, conditions: Sequence[Condition], exceptions: list[list[Condition]]) -> str:
        """Join conditions, with those on one slot side by side, and on a whole number as one."""
        features, allowed = self.target.features, dict[str, Ranges]()
        parts = [(it, self._allowed([it])) for it in conditions if self._whole_number(it)]
        parts += [(it[0], complement(self._allowed(it))) for it in exceptions]
        for condition, ranges in parts:
            name = self._whole_number(condition)
            allowed[name] = intersection(allowed.get(name, EVERY_NUMBER), ranges)
        ordered = sorted(
            tightest(conditions), key=lambda it: (features[it.feature.raw].slot, not it.above)
        )
        groups = groupby(ordered, lambda it: features[it.feature.raw].slot)
        phrases = (phrase for _, group in groups for phrase in self._together(list(group), allowed))
        return " and ".join(dict.fromkeys(phrases))

    def _together(self, conditions: list[Condition], allowed: dict[str, Ranges]) -> list[str]:
        """Say the conditions on one slot. `allowed` has the values of whole numbers, by name."""
        raws = [self.target.features[it.feature.raw] for it in conditions]
        if self._texts(first := raws[0]):
            return [self._among(conditions)]
        if first.slot == ACTION and not any(it.above for it in conditions):
            left = set(range(len(self._schema.space.actions))) - {it.value for it in raws}
            if len(left) == 1:
                return [self.feature(replace(first, value=left.pop()))]
        return [
            f"{name} is {in_words(allowed[name])}" if name else self.condition(it)
            for it, name in zip(conditions, map(self._whole_number, conditions), strict=True)
        ]

    def _whole_number(self, condition: Condition) -> str:
        """Name the whole number that a condition tests, or nothing if it tests another thing."""
        raw = self.target.features[condition.feature.raw]
        is_text = self._texts(raw, (layout.NOW, layout.NEXT, layout.CHANGE))
        is_indicator = raw.test == EQUALS and not (self._sensors and raw.slot >= BLOCKS)
        is_real = raw.slot == layout.MARGIN or raw.test == HINGE
        is_real |= raw.slot >= BLOCKS + 4 * self._schema.width  # a custom sensor
        index = (raw.slot - BLOCKS) % self._schema.width
        if is_text or is_indicator or is_real or (self._sensors and not self._schema.whole[index]):
            return ""
        return self._quantity(raw)

    def _allowed(self, conditions: list[Condition]) -> Ranges:
        """Return the values that meet some conditions on one whole number."""
        allowed = EVERY_NUMBER
        for it in conditions:
            raw, least = self.target.features[it.feature.raw], math.floor(it.threshold) + 1
            ranges = [(raw.value, raw.value) if raw.test == EQUALS else (least, math.inf)]
            allowed = intersection(allowed, ranges if it.above else complement(ranges))
        return allowed

    def _texts(
        self, raw: RawFeature, blocks: Sequence[int] = (layout.NOW, layout.NEXT)
    ) -> tuple[str, ...]:
        """Return the texts of a sensor that is read in one of the blocks; none for a number."""
        block, index = divmod(raw.slot - BLOCKS, self._schema.width)
        return self._sensors[index].labels if self._sensors and block in blocks else ()

    def _among(self, conditions: list[Condition]) -> str:
        """Name the texts that conditions on one text sensor allow, or else those they exclude."""
        raws = [self.target.features[it.feature.raw] for it in conditions]
        name, texts = self._quantity(raws[0]), self._texts(raws[0])
        codes = np.arange(len(texts))
        for raw, it in zip(raws, conditions, strict=True):
            values = codes == raw.value if raw.test == EQUALS else codes
            codes = codes[(values > it.threshold) == it.above]
        allowed, ordered = {texts[it] for it in codes}, sorted(texts)
        if len(allowed) == 1:
            return f"{name} is {allowed.pop()}"
        ours, others = (_in_ranges(it, ordered) for it in (allowed, set(texts) - allowed))
        if not ours or (0 < len(others) <= len(ours) and 2 * len(allowed) > len(texts)):
            return f"{name} is {'not' if len(others) == 1 else 'neither'} {' nor '.join(others)}"
        return f"{name} is {'either ' if len(ours) > 1 else ''}{' or '.join(ours)}"

    def effect(self, effect: Effect) -> str:
        variable, amount = self.target.variable, effect.amount
        if variable == ENDING:
            return _ENDINGS[int(amount) % 4]
        if self.is_legality:
            return "is illegal" if amount else "is legal"
        if effect.adds_trend:
            return f"follows its trend, {amount:+.2g}" if amount else "follows its trend"
        if variable == REWARD:
            return f"is {amount:.4g}"
        if effect.adds_old:
            return f"{'rises' if amount > 0 else 'falls'} by {abs(amount):g}" if amount else "stays"
        sensors = self._sensors
        return f"becomes {sensors[variable].word(amount) if sensors else self._name(int(amount))}"

    def trend(self, is_usual: bool) -> str:
        terms = self.target.trend
        said = " ".join(map(self._term, terms[:_MOST_TERMS])).removeprefix("+ ") or "0"
        said = "-" + said[2:] if said.startswith("- ") else said
        more = f" + ... ({len(terms)} terms in all)" if len(terms) > _MOST_TERMS else ""
        if self.target.variable == ENDING:
            return f"its margin is {said}{more}"
        verb = "is" if self.target.variable == REWARD else "changes by"
        verb = verb if is_usual else "has the trend"
        return f"{verb} {said}{more}, give or take {self.target.scatter:.1g}"

    def _term(self, term: Term) -> str:
        factors = []
        for place in dict.fromkeys(term.factors):
            raw, power = self.target.features[place], term.factors.count(place)
            name = f"[{self.feature(raw)}]" if raw.test == EQUALS else self._quantity(raw)
            if raw.centre:
                name = f"({name} {'+' if raw.centre < 0 else '-'} {abs(raw.centre):g})"
            factors.append(f"{name}^{power}" if power > 1 else name)
        return " * ".join([f"{'-' if term.weight < 0 else '+'} {abs(term.weight):.4g}", *factors])


def _shift(name: str, floor: int, above: bool) -> str:
    """Say a threshold on the change of a text, which compares places in its list of texts."""
    if floor in (0, -1):
        way = "a later" if floor == 0 else "an earlier"
        verb = "changes" if above == (floor == 0) else "does not change"
        return f"{name} {verb} to {way} one of its texts"
    count, way = (floor + 1, "on") if floor > 0 else (-floor, "back")
    verb = "moves" if above == (floor > 0) else "does not move"
    return f"{name} {verb} {count} or more places {way} in the list of its texts"


def _in_ranges(chosen: set[str], ordered: list[str]) -> list[str]:
    """List the chosen texts, with each long run in `ordered` as its first and its last."""
    phrases = []
    for is_chosen, run in groupby(ordered, chosen.__contains__):
        if is_chosen:
            texts = list(run)
            is_long = len(texts) > _MOST_TEXTS
            phrases += [f"between {texts[0]} and {texts[-1]} alphabetically"] if is_long else texts
    return phrases
