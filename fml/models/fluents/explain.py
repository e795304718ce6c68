"""Name the features, conditions and effects of a model of a GDL game."""

from collections.abc import Sequence

from fml.models.core.explanation import Explanation, Statement
from fml.models.core.table import Condition
from fml.models.factored.explain import Words
from fml.models.factored.schema import ENDING, STAYS, Effect, Target
from fml.models.fluents.schema import Schema, goal_variable

_MAIN_PATTERNS = 8  # of a family


class FluentWords(Words):
    def __init__(self, schema: Schema, target: Target) -> None:
        self.target, self._fluents, variable = target, schema.fluents, target.variable
        self._moves = [(schema.roles[player], move) for player, move in schema.player_moves]
        if variable == ENDING:
            self.subject = self.node = "game"
        elif variable < 0:
            self.subject = self.node = f"goal of {schema.roles[goal_variable(0) - variable]}"
        elif variable < len(self._fluents):
            self.subject = self._fluents[variable]
            self.node = f"next {self.subject}"
        else:
            self.subject = "{1} of {0}".format(*self._moves[variable - len(self._fluents)])
            self.node = f"legal {self.subject}"

    def parent(self, place: int) -> str:
        if place < len(self._fluents):
            return self._fluents[place]
        if self.target.variable < 0:
            return _family(place - len(self._fluents))
        return "{} plays {}".format(*self._moves[place - len(self._fluents)])

    def condition(self, condition: Condition) -> str:
        place = condition.feature.raw
        if condition.above:
            return self.parent(place)
        if place < len(self._fluents) or self.target.variable < 0:
            return f"not {self.parent(place)}"
        return "{} does not play {}".format(*self._moves[place - len(self._fluents)])

    def all_of(self, conditions: Sequence[Condition]) -> str:
        ordered = sorted(conditions, key=lambda it: (not it.above, it.feature.raw))
        return " and ".join(map(self.condition, ordered))

    def effect(self, effect: Effect) -> str:
        variable, idle = self.target.variable, effect == STAYS
        if variable == ENDING:
            return "goes on" if idle else "ends"
        if variable < 0:
            return "is unknown" if idle else f"is {effect.amount:g}"
        if variable >= len(self._fluents):
            return "is not legal" if idle else "is legal"
        return "stays" if idle else f"becomes {'true' if effect.amount else 'false'}"


def _family(number: int) -> str:
    return f"pattern {number + 1}"


def with_patterns(rules: Explanation, schema: Schema) -> Explanation:
    """Add what each family of patterns stands for, after the rules of the end and the goals."""
    main, minor = list[Statement](), list[Statement]()
    graph = dict(rules.graph)
    for number, family in enumerate(schema.patterns):
        read = sorted({fluent for it in family for fluent, _ in it.conditions})
        graph[_family(number)] = [schema.fluents[it] for it in read]
        for place, it in enumerate(family):
            parts = (("" if holds else "not ") + schema.fluents[at] for at, holds in it.conditions)
            when = f"when {' and '.join(parts)}"
            stated = Statement(_family(number), "holds", when, it.cases, it.cases)
            (main if place < _MAIN_PATTERNS else minor).append(stated)
    lines = rules.splitlines()
    first = next((n for n, it in enumerate(lines) if not it.startswith(("game:", "goal of "))), 0)
    lines[first:first] = map(str, main)
    rows = [*rules.rows, *(it.row for it in main + minor)]
    return Explanation([*lines, *map(str, minor)], rows, graph)
