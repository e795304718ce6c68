"""Split rules with many variables into rules with few, by variable elimination.

A rule has a ground instance for each way to bind its variables, so their numbers multiply. The
conditions that hold a variable which the head lacks can move into a *part*, a new relation without
that variable. Then the numbers add:

  (<= (next (lit ?x)) (does ?r (press ?a ?b)) (near ?a ?x))

  (<= (part ?a) (does ?r (press ?a ?b)))
  (<= (next (lit ?x)) (part ?a) (near ?a ?x))

A part may test variables that only the remaining conditions bind. It takes their values from
*ranges*: relations that hold wherever such a condition may hold in some state.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fml_engine.gdl.kif import Term
from fml_engine.gdl.rules import (
    Literal,
    Relation,
    Rule,
    atom_of,
    binds,
    substituted,
    variables_of,
)

FEW_INSTANCES = 2_000  # a rule with no more stays whole
_MOST_VARIABLES = 200  # so does one with more, for which the search would take long
_USUAL_VALUES = 10
_PART, _RANGE = "part ", "range "  # no name in a file has a space


class Size(NamedTuple):
    """The number of an atom's instances that may hold, and of the values of each variable."""

    instances: float
    values: dict[str, float]

    def projected(self, variables: Iterable[str]) -> "Size":
        values = {it: self.values[it] for it in variables}
        return Size(min(self.instances, math.prod(values.values())), values)


class _Condition(NamedTuple):
    literal: Literal
    variables: tuple[str, ...]
    size: Size | None  # None unless it binds its variables


class _Part(NamedTuple):
    conditions: list[_Condition]
    rest: list[_Condition]  # of the rule
    ranges: list[tuple[Term, Size]]  # atoms of the rest, projected on the variables of the part
    size: Size  # of its body


def guessed_size(atom: Term) -> Size:
    values = dict.fromkeys(variables_of([atom]), float(_USUAL_VALUES))
    return Size(math.prod(values.values()), values)


def is_range(relation: Relation) -> bool:
    return relation[0].startswith(_RANGE)


def split(rules: Sequence[Rule], size_of: Callable[[Term], Size]) -> list[Rule]:
    """Return rules that give each of the given relations the same meaning."""
    added = _Definitions()
    return [_shortened(rule, size_of, added) for rule in rules] + added.rules


class _Definitions:
    """The rules of parts and ranges. Those that differ only in their variables' names are one."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self._names: dict[object, str] = {}

    def atom(self, kind: str, line: int, variables: Iterable[str], body: Sequence[Literal]) -> Term:
        names = {it: f"?{n}" for n, it in enumerate(variables_of(it.atom for it in body))}
        arguments = sorted(variables, key=names.__getitem__)
        renamed = tuple((substituted(atom, names), holds) for atom, holds in body)
        key = kind, tuple(map(names.get, arguments)), renamed
        if key not in self._names:
            self._names[key] = f"{kind}{len(self._names)}"
            self.rules.append(Rule(line, atom_of(self._names[key], arguments), tuple(body)))
        return atom_of(self._names[key], arguments)


def _shortened(rule: Rule, size_of: Callable[[Term], Size], added: _Definitions) -> Rule:
    """Take the smallest part out of a rule, for as long as that may save ground rules."""
    if not 0 < len(variables_of(it.atom for it in rule.body)) <= _MOST_VARIABLES:
        return rule
    body = [
        _Condition(it, variables_of([it.atom]), size_of(it.atom) if binds(it) else None)
        for it in rule.body
    ]
    in_head = variables_of([rule.head])
    while (whole := _joined(it.size for it in body if it.size).instances) > FEW_INSTANCES:
        free = [it for it in _variables(body) if it not in in_head]
        parts = (_part_with(it, body) for it in free)
        part = min(parts, key=lambda it: it.size.instances, default=None)
        if not part or part.size.instances >= whole:
            break
        needed = {*in_head, *_variables(part.rest)}
        kept = tuple(it for it in _variables(part.conditions) if it in needed)
        literals = [it.literal for it in part.conditions] + [
            Literal(added.atom(_RANGE, rule.line, size.values, [Literal(atom, True)]), True)
            for atom, size in part.ranges
        ]
        atom = added.atom(_PART, rule.line, kept, list(dict.fromkeys(literals)))
        body = [_Condition(Literal(atom, True), kept, part.size.projected(kept)), *part.rest]
    return rule._replace(body=tuple(it.literal for it in body))


def _part_with(variable: str, body: Sequence[_Condition]) -> _Part:
    """Return the conditions that hold a variable, and all others that bring no further one."""
    inside = set(_variables(it for it in body if variable in it.variables))
    conditions: list[_Condition] = []
    rest: list[_Condition] = []
    for it in body:
        (conditions if it.variables and inside.issuperset(it.variables) else rest).append(it)
    sizes = [it.size for it in conditions if it.size]
    is_projection = len(sizes) == 1 and sizes[0].values.keys() == inside
    ranges = [
        (it.literal.atom, it.size.projected(name for name in it.variables if name in inside))
        for it in rest
        if it.size and not is_projection and not inside.isdisjoint(it.variables)
    ]
    return _Part(conditions, rest, ranges, _joined(sizes + [size for _, size in ranges]))


def _joined(sizes: Iterable[Size]) -> Size:
    """Estimate the size of a conjunction, taking next the atom that multiplies it least."""
    waiting, instances, values = list(sizes), 1.0, dict[str, float]()

    def factor(size: Size) -> float:
        bound = size.projected(it for it in size.values if it in values).instances
        return size.instances / bound if bound else 0.0

    while waiting:
        waiting.remove(size := min(waiting, key=factor))
        instances *= factor(size)
        values |= {it: min(count, values.get(it, count)) for it, count in size.values.items()}
    return Size(instances, values)


def _variables(conditions: Iterable[_Condition]) -> list[str]:
    return list(dict.fromkeys(name for it in conditions for name in it.variables))
