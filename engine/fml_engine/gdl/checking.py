"""GDL's restrictions: safe rules, and what each keyword may depend on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_PLAYERS
from fml_engine.contract.errors import closest
from fml_engine.gdl.graphs import components, reached
from fml_engine.gdl.keywords import DISTINCT, DOES, GOAL, INIT, LEGAL, NEXT, ROLE, TERMINAL, TRUE
from fml_engine.gdl.kif import GDLError, Term, written
from fml_engine.gdl.rules import Relation, Rule, binds, relation_of, variables_in, variables_of

_SEES = "sees", 2


def roles_of(path: Path, rules: Sequence[Rule]) -> dict[Term, int]:
    """Return the roles in order, with their lines."""
    roles: dict[Term, int] = {}
    for line, head, body in rules:
        if relation_of(head) == ROLE:
            if body:
                raise GDLError(path, line, "a role is derived", "state each as a fact")
            roles.setdefault(head[1], line)
            if len(roles) > MAX_PLAYERS:
                raise GDLError(path, line, "too many roles", f"keep to {MAX_PLAYERS}")
    if not roles:
        raise GDLError(path, 0, "no role", "give a GDL game in KIF, with a fact like (role you)")
    return roles


def goal_value(term: Term) -> int | None:
    is_number = isinstance(term, str) and re.fullmatch(r"[0-9]{1,3}", term)
    return int(str(term)) if is_number and int(str(term)) <= BEST_GOAL else None


def depending_on(rules: Sequence[Rule], *relations: Relation) -> set[Relation]:
    """Return the given relations, and all that read them directly or through others."""
    return reached(_readers(rules), relations)


def negation_cycles(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Term]]:
    """Yield each denied atom whose relation depends on that of its rule's head, with the rule."""
    cycles = components(_readers(rules))
    for rule in rules:
        for atom, holds in rule.body:
            if not holds and cycles[relation_of(atom)] == cycles.get(relation_of(rule.head)):
                yield rule, atom


def undefined_relations(path: Path, rules: Sequence[Rule]) -> list[GDLError]:
    """Return a warning for each relation that is read but never defined, at its first use."""
    defined = dict.fromkeys([TRUE, DOES, DISTINCT, *(relation_of(rule.head) for rule in rules)])
    arities = dict(defined.keys())
    fluents = {
        relation_of(rule.head[1]) for rule in rules if relation_of(rule.head) in (INIT, NEXT)
    }
    found: dict[Relation, GDLError] = {}
    for line, _, body in rules:
        for relation in (relation_of(atom) for atom, _ in body):
            if relation in defined or relation in found:
                continue
            name, arity = relation
            if relation in fluents:
                way_out = "it is a fluent, so put it in (true ...)"
            elif name in arities:
                way_out = f"did you mean {name:.60}/{arities[name]}?"
            elif meant := closest(name, arities):
                way_out = f"did you mean {meant:.60}?"
            else:
                way_out = "add a fact or a rule for it, or remove the condition"
            problem = f"no fact or rule defines {name:.60}/{arity}, so it never holds"
            found[relation] = GDLError(path, line, problem, way_out)
    return list(found.values())


def check(path: Path, rules: Sequence[Rule]) -> None:
    for rule in rules:
        _require_safe(path, rule)
    readers = _readers(rules)
    of_moves, of_states = depending_on(rules, DOES, NEXT), depending_on(rules, TRUE, DOES, NEXT)
    for line, head, body in rules:
        relation = relation_of(head)
        if relation == GOAL and not any(variables_in(head[2])) and goal_value(head[2]) is None:
            problem = f"the goal is {written(head[2]):.40}"
            raise GDLError(path, line, problem, "give a whole number from 0 to 100")
        if relation == _SEES and relation not in readers:
            raise GDLError(path, line, "sees is GDL-II", "give a game without hidden information")
        for atom, _ in body:
            read = relation_of(atom)
            if relation in (LEGAL, GOAL, TERMINAL) and read in of_moves:
                problem = f"{relation[0]} depends on the moves, through {read[0]}"
                raise GDLError(path, line, problem, "let it read the present state only")
            if relation == INIT and read in of_states:
                problem = f"init depends on the state or the moves, through {read[0]}"
                raise GDLError(path, line, problem, "let it read facts only")


def _readers(rules: Sequence[Rule]) -> dict[Relation, set[Relation]]:
    readers = defaultdict(set)
    for rule in rules:
        for atom, _ in rule.body:
            readers[relation_of(atom)].add(relation_of(rule.head))
    return dict(readers)


def _require_safe(path: Path, rule: Rule) -> None:
    bound = set(variables_of(it.atom for it in rule.body if binds(it)))
    for atom in (rule.head, *(it.atom for it in rule.body)):
        for name in variables_in(atom):
            if name not in bound:
                problem = f"unsafe rule: nothing binds {name:.40} in {written(atom):.60}"
                way_out = "name it in a condition that is no not and no distinct"
                raise GDLError(path, rule.line, problem, way_out)
