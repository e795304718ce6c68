"""A model of a GDL game in words."""

from collections.abc import Sequence

from fml.models.arrays import explain as words
from fml.models.arrays.schema import ENDING, STAYS, Answer, Target
from fml.models.core.explanation import Explanation, Statement, rows_of
from fml.models.core.table import Condition, Tree
from fml.models.fluents.schema import Schema, goal_target

_MAIN_PATTERNS = 8  # of a family


class FluentWords(words.Words):
    def __init__(self, schema: Schema, question: Target) -> None:
        self._question, self._fluents, target = question, schema.fluents, question.target
        self._moves = [(schema.roles[player], move) for player, move in schema.owned_moves]
        if target == ENDING:
            self.subject = self.node = "game"
        elif target < 0:
            self.subject = self.node = f"goal of {schema.roles[goal_target(0) - target]}"
        elif target < len(self._fluents):
            self.subject = self._fluents[target]
            self.node = f"next {self.subject}"
        else:
            self.subject = "{1} of {0}".format(*self._moves[target - len(self._fluents)])
            self.node = f"legal {self.subject}"

    def reading(self, place: int) -> str:
        if place < len(self._fluents):
            return self._fluents[place]
        if self._question.target < 0:
            return _family(place - len(self._fluents))
        return "{} plays {}".format(*self._moves[place - len(self._fluents)])

    def condition(self, condition: Condition) -> str:
        place = condition.feature.raw
        if condition.above:
            return self.reading(place)
        if place < len(self._fluents) or self._question.target < 0:
            return f"not {self.reading(place)}"
        return "{} does not play {}".format(*self._moves[place - len(self._fluents)])

    def all_of(self, conditions: Sequence[Condition]) -> str:
        ordered = sorted(conditions, key=lambda it: (not it.above, it.feature.raw))
        return " and ".join(map(self.condition, ordered))

    def effect(self, answer: Answer) -> str:
        target, idle = self._question.target, answer == STAYS
        if target == ENDING:
            return "goes on" if idle else "ends"
        if target < 0:
            return "is unknown" if idle else f"is {answer.amount:g}"
        if target >= len(self._fluents):
            return "is not legal" if idle else "is legal"
        return "stays" if idle else f"becomes {'true' if answer.amount else 'false'}"


def _family(number: int) -> str:
    return f"pattern {number + 1}"


def explain(schema: Schema, trees: list[Tree]) -> Explanation:
    """What each family of patterns stands for follows the rules of the end and the goals."""
    rules = words.explain(schema, trees, FluentWords)
    main, minor = list[Statement](), list[Statement]()
    graph = dict(rules.graph)
    for number, family in enumerate(schema.patterns):
        read = sorted({fluent for it in family for fluent, _ in it.conditions})
        graph[_family(number)] = [schema.fluents[it] for it in read]
        for place, it in enumerate(family):
            parts = ("not " * (not holds) + schema.fluents[at] for at, holds in it.conditions)
            told = Statement(
                _family(number), "holds", f"when {' and '.join(parts)}", it.cases, it.cases
            )
            (main if place < _MAIN_PATTERNS else minor).append(told)
    lines = rules.splitlines()
    first = next((n for n, it in enumerate(lines) if not it.startswith(("game:", "goal of "))), 0)
    lines[first:first] = map(str, main)
    rows = [*rules.rows, *(row for it in main + minor for row in rows_of(it))]
    return Explanation([*lines, *map(str, minor)], rows, graph)
