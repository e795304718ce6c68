"""A model of values or of a grid in words."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from msgspec.structs import replace

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.layout import (
    ACTION,
    AROUND,
    BLOCKS,
    ENDED,
    EQUALS,
    HINGE,
    NEIGHBOUR,
)
from fml.models.arrays.context import typical
from fml.models.arrays.schema import (
    ENDING,
    LEGALITY,
    REWARD,
    STAYS,
    Answer,
    Input,
    Schema,
    Target,
    Term,
)
from fml.models.core.explanation import Explanation, Row, Statement, in_percent, listed, rows_of
from fml.models.core.rule_summary import Rule, RuleSummary
from fml.models.core.table import Condition, Leaf, Tree, tests_of
from fml_engine.contract.errors import InputError, suggest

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
_MOST_EFFECTS, _MOST_TERMS, _MOST_TEXTS, _MAIN_RULES = 4, 6, 6, 6


class Words:
    is_of_legality = False

    def __init__(self, schema: Schema, question: Target) -> None:
        self._schema, self._question, self._gauges = schema, question, schema.space.sensors
        target = question.target
        self._neighbours, self._centre = _NEIGHBOURS, "it"
        self.is_of_legality = target <= LEGALITY
        if self.is_of_legality:
            self.subject = f"action {schema.space.actions[LEGALITY - target]}"
            self._centre = " or ".join(map(self._name, schema.anchors))
            self._neighbours = tuple(it.replace(" it", f" {self._centre}") for it in _NEIGHBOURS)
        else:
            self.subject = {ENDING: "episode", REWARD: "reward"}.get(target) or self._name(target)
        self.node = f"next {self.subject}" if target >= 0 else self.subject  # in the graph

    def reading(self, place: int) -> str:
        """The name of what one of the question's inputs reads."""
        source = self._question.inputs[place]
        return self.sensor(Input(source.slot) if source.test == HINGE else source).removeprefix(
            "the "
        )

    def _name(self, index: int) -> str:
        if self._gauges:
            return self._gauges[index].name
        known = 0 <= index < self._schema.width
        return self._schema.space.symbol(self._schema.symbols[index]) if known else "the edge"

    def sensor(self, source: Input) -> str:
        if source.test == HINGE:
            sign = "+" if source.value < 0 else "-"
            return f"max(0, {self.sensor(Input(source.slot))} {sign} {abs(source.value):.4g})"
        if source.test == AROUND:
            return f"the number of {self._name(int(source.value))} round {self._centre}"
        if source.slot < NEIGHBOUR:
            return ("the action", "the ending", "its margin", "its row", "its column")[source.slot]
        if source.slot < BLOCKS:
            return f"what is {self._neighbours[source.slot - NEIGHBOUR]}"
        if source.slot >= layout.CELLS:
            row, column = divmod(source.slot - layout.CELLS, self._schema.columns)
            return f"the cell in row {row} and column {column}"
        block, index = divmod(source.slot - BLOCKS, self._schema.width)
        if block > layout.LOST:
            return self._schema.own[source.slot - BLOCKS - 4 * self._schema.width]
        return (_OF_VALUES if self._gauges else _OF_SYMBOLS)[block].format(self._name(index))

    def input(self, source: Input, holds: bool = True) -> str:
        if source.test != EQUALS:
            return self.sensor(source)
        value, verb = int(source.value), "is" if holds else "is not"
        if source.slot == ENDED:
            return (
                f"the episode {_ENDINGS[value % 4]}"
                if holds
                else f"the episode {_NO_ENDINGS[value % 4]}"
            )
        if source.slot == ACTION:
            return f"the action {verb} {dict(enumerate(self._schema.space.actions)).get(value)}"
        if source.slot < BLOCKS:
            return f"{self._name(value)} {verb} {self._neighbours[source.slot - NEIGHBOUR]}"
        if source.slot >= layout.CELLS:
            return f"{self.sensor(source)} {verb} {self._name(value)}"
        index = (source.slot - BLOCKS) % self._schema.width
        if not self._gauges:
            return f"{'no ' * holds}{self._name(index)} is on the board"
        if self._texts(source, (layout.CHANGE,)):
            return f"{self._name(index)} {'stays' if holds else 'changes'}"
        return f"{self.sensor(source)} {verb} {self._gauges[index].word(source.value)}"

    def condition(self, condition: Condition) -> str:
        source, limit = self._question.inputs[condition.feature.raw], condition.threshold
        if source.test == EQUALS:
            return self.input(source, condition.above)
        name, index = self.sensor(source), (source.slot - BLOCKS) % self._schema.width
        if self._texts(source):
            return self._among([condition])
        if self._texts(source, (layout.CHANGE,)):
            return _shift(self._name(index), math.floor(limit), condition.above)
        own = source.slot >= BLOCKS + 4 * self._schema.width or source.test == HINGE
        if own or source.slot == layout.MARGIN or (self._gauges and not self._schema.whole[index]):
            return f"{name} is {'above' if condition.above else 'at most'} {limit:.4g}"
        floor = math.floor(limit)
        return f"{name} is {f'at least {floor + 1}' if condition.above else f'at most {floor}'}"

    def all_of(self, conditions: Sequence[Condition]) -> str:
        """Those on one sensor stand together."""
        inputs = self._question.inputs
        ordered = sorted(conditions, key=lambda it: (inputs[it.feature.raw].slot, not it.above))
        groups = (list(own) for _, own in groupby(ordered, lambda it: inputs[it.feature.raw].slot))
        return " and ".join(dict.fromkeys(said for own in groups for said in self._together(own)))

    def _together(self, conditions: list[Condition]) -> list[str]:
        """Conditions on one sensor that leave it a single value name that value."""
        sources = [self._question.inputs[it.feature.raw] for it in conditions]
        said, first = list(map(self.condition, conditions)), sources[0]
        if self._texts(first):
            return [self._among(conditions)]
        if first.slot == ACTION and not any(it.above for it in conditions):
            left = set(range(len(self._schema.space.actions))) - {it.value for it in sources}
            if len(left) == 1:
                return [self.input(replace(first, value=left.pop()))]
        if len(said) == 2 and said[0].replace(" is at least ", " is at most ") == said[1]:
            return [said[0].replace(" is at least ", " is ")]
        return said

    def _texts(
        self, source: Input, blocks: Sequence[int] = (layout.NOW, layout.NEXT)
    ) -> tuple[str, ...]:
        """Those of the sensor that it reads in one of the blocks, if that holds text."""
        block, index = divmod(source.slot - BLOCKS, self._schema.width)
        return self._gauges[index].labels if self._gauges and block in blocks else ()

    def _among(self, conditions: list[Condition]) -> str:
        """Name the texts that conditions on one text sensor allow, or else those they exclude."""
        sources = [self._question.inputs[it.feature.raw] for it in conditions]
        name, texts = self.sensor(sources[0]), self._texts(sources[0])
        codes = np.arange(len(texts))
        for source, it in zip(sources, conditions, strict=True):
            readings = codes == source.value if source.test == EQUALS else codes
            codes = codes[(readings > it.threshold) == it.above]
        allowed, ordered = {texts[it] for it in codes}, sorted(texts)
        if len(allowed) == 1:
            return f"{name} is {allowed.pop()}"
        ours, others = (_in_ranges(it, ordered) for it in (allowed, set(texts) - allowed))
        if not ours or (0 < len(others) <= len(ours) and 2 * len(allowed) > len(texts)):
            return f"{name} is {'not' if len(others) == 1 else 'neither'} {' nor '.join(others)}"
        return f"{name} is {'either ' * (len(ours) > 1)}{' or '.join(ours)}"

    def effect(self, answer: Answer) -> str:
        target, amount = self._question.target, answer.amount
        if target == ENDING:
            return _ENDINGS[int(amount) % 4]
        if self.is_of_legality:
            return "is illegal" if amount else "is legal"
        if answer.trends:
            return f"follows its trend, {amount:+.2g}" if amount else "follows its trend"
        if target == REWARD:
            return f"is {amount:.4g}"
        if answer.keeps:
            return f"{'rises' if amount > 0 else 'falls'} by {abs(amount):g}" if amount else "stays"
        gauges = self._gauges
        return f"becomes {gauges[target].word(amount) if gauges else self._name(int(amount))}"

    def trend(self, usual: bool) -> str:
        terms = self._question.trend
        said = " ".join(map(self._term, terms[:_MOST_TERMS])).removeprefix("+ ") or "0"
        said = "-" + said[2:] if said.startswith("- ") else said
        more = f" + ... ({len(terms)} terms in all)" * (len(terms) > _MOST_TERMS)
        if self._question.target == ENDING:
            return f"its margin is {said}{more}"
        verb = "is" if self._question.target == REWARD else "changes by"
        verb = verb if usual else "has the trend"
        return f"{verb} {said}{more}, give or take {self._question.scatter:.1g}"

    def _term(self, term: Term) -> str:
        factors = []
        for place in dict.fromkeys(term.factors):
            source, power = self._question.inputs[place], term.factors.count(place)
            name = f"[{self.input(source)}]" if source.test == EQUALS else self.sensor(source)
            if source.centre:
                name = f"({name} {'+' if source.centre < 0 else '-'} {abs(source.centre):g})"
            factors.append(f"{name}^{power}" if power > 1 else name)
        return " * ".join([f"{'-' if term.weight < 0 else '+'} {abs(term.weight):.4g}", *factors])


def _shift(name: str, floor: int, above: bool) -> str:
    """A threshold on the change of a text compares the places of the old and the new one."""
    if floor in (0, -1):
        way = "a later" if floor == 0 else "an earlier"
        verb = "changes" if above == (floor == 0) else "does not change"
        return f"{name} {verb} to {way} one of its texts"
    count, way = (floor + 1, "on") if floor > 0 else (-floor, "back")
    verb = "moves" if above == (floor > 0) else "does not move"
    return f"{name} {verb} {count} or more places {way} in the list of its texts"


def _in_ranges(chosen: set[str], ordered: list[str]) -> list[str]:
    """Texts that follow each other in `ordered` are named by the first and the last, if many."""
    said = []
    for is_chosen, run in groupby(ordered, chosen.__contains__):
        if is_chosen:
            texts = list(run)
            is_long = len(texts) > _MOST_TEXTS
            said += [f"between {texts[0]} and {texts[-1]} alphabetically"] if is_long else texts
    return said


def explain(schema: Any, trees: list[Tree], kind: type[Words] = Words) -> Explanation:
    """The ending and the reward come first, legality after the sensors, and lesser rules last."""
    ranked, graph = [], {}
    for question, tree, account in zip(schema.questions, trees, schema.accounts, strict=True):
        words = kind(schema, question)
        stage = 2 if words.is_of_legality else int(question.target >= 0)
        read = [it.feature.raw for it in tests_of(tree)]
        read += [factor for term in question.trend for factor in term.factors]
        graph[words.node] = list(dict.fromkeys(map(words.reading, read)))
        for place, (minor, statement, rows) in enumerate(
            _statements(words, question, tree, account)
        ):
            ranked.append(((minor or place >= _MAIN_RULES, stage), statement, rows))
    ranked.sort(key=lambda it: it[0])
    lines = [str(statement) for _, statement, _ in ranked if not statement.idle]
    return Explanation(lines, [row for *_, rows in ranked for row in rows], graph)


def network_of(schema: Any, trees: list[Tree], name: str, kind: type[Words] = Words) -> Any:
    from fml.models.core.networks import NetworkBuilder  # loads pgmpy

    network, known = NetworkBuilder(), [kind(schema, it).subject for it in schema.questions]
    if name not in known:
        raise InputError(f"nothing called {name!r} ever changed; {suggest(name, known)}")
    number = known.index(name)
    words, answers = kind(schema, schema.questions[number]), schema.questions[number].answers
    parts = trees[number], schema.accounts[number], words.condition
    network.add(f"next {name}", *parts, lambda label: words.effect(answers[label]), {})
    return network.finish()


def _statements(
    words: Words, question: Target, tree: Tree, account: RuleSummary
) -> Iterator[tuple[bool, Statement, list[Row]]]:
    """Each comes with whether it only corrects a trend."""
    answers, totals = question.answers, account.totals
    hits = round(sum(totals.get(label, 0) for label, it in enumerate(answers) if it.trends))
    usual = 2 * hits > sum(totals.values())
    if question.target == ENDING:
        hits = round(sum(totals.values()))
    if question.trend or (hits and question.target != ENDING):
        statement = Statement(
            words.subject, words.trend(usual), "", hits, round(sum(totals.values()))
        )
        yield False, statement, rows_of(statement)
    stated = [_state(words, question, tree, rule, totals) for rule in account.rules]
    stated = [(corrects and usual, statement, rows) for corrects, statement, rows in stated]
    yield from sorted(stated, key=lambda it: (it[1].idle, it[0], -it[1].hits))


def _state(
    words: Words, question: Target, tree: Tree, rule: Rule, totals: dict[int, float]
) -> tuple[bool, Statement, list[Row]]:
    leaf = tree[rule.leaves[0]]
    assert isinstance(leaf, Leaf)
    usual, cases = typical(question, leaf), sum(rule.decided.values())
    chances = dict(zip(leaf.labels, leaf.probabilities, strict=True))
    labels = [it for it in leaf.labels if question.answers[it] != STAYS]
    if usual.trends:
        labels = [it for it in labels if question.answers[it].trends]
        effect, idle = (
            words.effect(usual),
            not rule.conditions or not (usual.amount or totals.get(0)),
        )
    else:
        labels, idle = labels[:_MOST_EFFECTS] or leaf.labels, not labels
        effect = listed(
            words.effect(question.answers[it]) + in_percent(chances[it]) * (len(chances) > 1)
            for it in labels
        )
    clauses = [f"when {words.all_of(rule.conditions)}"] * bool(rule.conditions)
    exceptions = ", or ".join(filter(None, map(words.all_of, rule.exceptions)))
    clauses += [f"unless {exceptions}"] * bool(exceptions)
    hits = round(sum(rule.decided.get(it, 0) for it in labels))
    statement = Statement(words.subject, effect, ", ".join(clauses), hits, round(cases), idle)
    effects = {it: words.effect(question.answers[it]) for it in leaf.labels}
    return usual.trends, statement, rows_of(statement, effects, rule.decided, totals)
