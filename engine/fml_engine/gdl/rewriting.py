"""Rewrite two kinds of rule that splitting alone leaves with too many ground instances."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from fml_engine.gdl.keywords import BEFORE, DISTINCT
from fml_engine.gdl.kif import Term
from fml_engine.gdl.rules import (
    Literal,
    Rule,
    arguments_of,
    atom_of,
    binds,
    relation_of,
    substituted,
    variables_of,
)

LEAST_ARGUMENTS = 6  # of a relation that is unfolded
LEAST_DIFFERENT = 5  # variables that are collected in a set
_MOST_CONDITIONS = 1_000  # that unfolding may give a rule


def unfolded(rules: Sequence[Rule]) -> list[Rule]:
    """Put the body of each wide relation in its place, if it has one rule and is never denied.

    Such a relation, as `(row ?a ?b ?c ?d ?e ?f ?g ?h ?i)`, has more atoms than can be listed.
    """
    rules, numbers = list(rules), count()
    heads = Counter(relation_of(rule.head) for rule in rules)
    denied = {relation_of(atom) for rule in rules for atom, holds in rule.body if not holds}
    for relation in [it for it in heads if it[1] >= LEAST_ARGUMENTS and heads[it] == 1]:
        wide = next(it for it in rules if relation_of(it.head) == relation)
        is_plain = variables_of([wide.head]) == arguments_of(wide.head)
        is_recursive = any(relation_of(atom) == relation for atom, _ in wide.body)
        if is_plain and not is_recursive and relation not in denied:
            changed = [_with_body_of(wide, it, numbers) for it in rules if it is not wide]
            if all(len(it.body) <= _MOST_CONDITIONS for it in changed):
                rules = changed
    return rules


def _with_body_of(wide: Rule, rule: Rule, numbers: Iterator[int]) -> Rule:
    body: list[Literal] = []
    for literal in rule.body:
        if relation_of(literal.atom) != relation_of(wide.head):
            body.append(literal)
            continue
        own = variables_of(it.atom for it in wide.body)
        terms: dict[str, Term] = {it: f"? {next(numbers)}" for it in own}
        terms.update(zip(variables_of([wide.head]), arguments_of(literal.atom), strict=True))
        body += [Literal(substituted(atom, terms), holds) for atom, holds in wide.body]
    return rule._replace(body=tuple(body))


def with_sets(rules: Sequence[Rule]) -> list[Rule]:
    """Collect variables that must all differ in a set, one after the other.

    A set is a relation whose last arguments are in ascending order. So nine cells with different
    digits take 2 ** 9 sets, where the rule as written has 9! instances.
    """
    numbers = count()
    return [it for rule in rules for it in _collecting(rule, numbers)]


def _collecting(rule: Rule, numbers: Iterator[int]) -> Iterator[Rule]:
    members = _all_different(rule)
    own: dict[str, list[Literal]] = {it: [] for it in members}
    rest: list[Literal] = []
    for literal in rule.body:
        held = [it for it in variables_of([literal.atom]) if it in own]
        if len(held) < 2:
            (own[held[0]] if held else rest).append(literal)
        elif _compared(literal) != set(held):
            own.clear()
    for conditions in own.values():  # those that choose the cells must not wait until the end
        known = set(variables_of(it.atom for it in conditions))
        conditions += [it for it in rest if binds(it) and known & {*variables_of([it.atom])}]
    if len(own) < LEAST_DIFFERENT or not all(map(_is_safe, own.values())):
        yield rule
        return
    earlier: list[Literal] = []
    for size, member in enumerate(members):
        body, name = (*earlier, *own[member]), f"set {next(numbers)}"
        later = [*rest, *(it for other in members[size + 1 :] for it in own[other])]
        needed = variables_of([rule.head, *(it.atom for it in later)])
        shared = [it for it in variables_of(it.atom for it in body) if it in needed]
        for place in range(size + 1):
            ordered = [*members[:place], member, *members[place:size]]
            order = (Literal((BEFORE[0], *it), True) for it in pairwise(ordered) if member in it)
            yield Rule(rule.line, atom_of(name, shared + ordered), (*body, *order))
        earlier = [Literal(atom_of(name, shared + members[: size + 1]), True)]
    yield from _collecting(rule._replace(body=(*earlier, *rest)), numbers)


def _all_different(rule: Rule) -> list[str]:
    """Return variables that the head lacks, each of which must differ from all the others."""
    others: dict[str, set[str]] = defaultdict(set)
    for pair in map(_compared, rule.body):
        for it in sorted(pair.difference(variables_of([rule.head]))):
            others[it] |= pair - {it}
    members: list[str] = []
    for it in sorted(others, key=lambda it: -len(others[it])):
        if others[it].issuperset(members):
            members.append(it)
    return members


def _compared(literal: Literal) -> set[str]:
    """Return the variables of `(distinct ?x ?y)`, and none for any other condition."""
    variables = variables_of([literal.atom])
    is_plain = relation_of(literal.atom) == DISTINCT and variables == arguments_of(literal.atom)
    return set(variables) if literal.holds and is_plain else set()


def _is_safe(body: Sequence[Literal]) -> bool:
    bound = variables_of(it.atom for it in body if binds(it))
    return set(bound) == set(variables_of(it.atom for it in body))
