"""Rewrite two kinds of rule that splitting alone leaves with too many ground instances."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice, pairwise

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
_MOST_ALTERNATIVES = 8  # rules of a relation with half as many arguments again; others have one
_MOST_CONDITIONS = 1_000  # that unfolding may give a rule, and rules that it may add


def unfolded(rules: Sequence[Rule]) -> list[Rule]:
    """Put the bodies of each wide relation in its place, if it has few rules and is never denied.

    Such a relation, as `(row ?a ?b ?c ?d ?e ?f ?g ?h ?i)`, has more atoms than can be listed.
    """
    rules, numbers = list(rules), count()
    heads = Counter(relation_of(rule.head) for rule in rules)
    denied = {relation_of(atom) for rule in rules for atom, holds in rule.body if not holds}
    for relation in [it for it in heads if it[1] >= LEAST_ARGUMENTS and it not in denied]:
        wide = [it for it in rules if relation_of(it.head) == relation]
        is_recursive = any(relation_of(atom) == relation for it in wide for atom, _ in it.body)
        most = _MOST_ALTERNATIVES if relation[1] >= LEAST_ARGUMENTS * 3 // 2 else 1
        if len(wide) <= most and all(it.body for it in wide) and not is_recursive:
            others = (it for it in rules if relation_of(it.head) != relation)
            results = (it for rule in others for it in _with_bodies_of(wide, rule, numbers))
            changed = list(islice(results, len(rules) + _MOST_CONDITIONS))
            if next(results, None) is None and all(
                len(it.body) <= _MOST_CONDITIONS for it in changed
            ):
                rules = changed
    return rules


def _with_bodies_of(wide: Sequence[Rule], rule: Rule, numbers: Iterator[int]) -> Iterator[Rule]:
    """Yield the resolvents of a rule with the `wide` ones, until none reads their relation."""
    pending = [rule]
    while pending:
        rule = pending.pop()
        relations = [relation_of(it.atom) for it in rule.body]
        if relation_of(wide[0].head) not in relations:
            yield rule
            continue
        place = relations.index(relation_of(wide[0].head))
        for each in wide:
            own = variables_of([each.head, *(it.atom for it in each.body)])
            each = _with_values(each, {it: f"? {next(numbers)}" for it in own})
            if (values := _unifier(each.head, rule.body[place].atom)) is not None:
                body = *rule.body[:place], *each.body, *rule.body[place + 1 :]
                pending.append(_with_values(rule._replace(body=body), values))


def _with_values(rule: Rule, values: dict[str, Term]) -> Rule:
    body = tuple(Literal(substituted(atom, values), holds) for atom, holds in rule.body)
    return Rule(rule.line, substituted(rule.head, values), body)


def _unifier(first: Term, second: Term) -> dict[str, Term] | None:
    """Return the most general values of variables that make two terms equal, if there are any."""
    values: dict[str, Term] = {}
    pairs = [(first, second)]
    while pairs:
        left, right = (substituted(it, values) for it in pairs.pop())
        if variables_of([left]) != (left,):
            left, right = right, left
        if left == right:
            continue
        if isinstance(left, str) and left.startswith("?") and left not in variables_of([right]):
            values = {name: substituted(it, {left: right}) for name, it in values.items()}
            values[left] = right
        elif isinstance(left, tuple) and relation_of(left) == relation_of(right):
            pairs += zip(arguments_of(left), arguments_of(right), strict=True)
        else:
            return None
    return values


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
