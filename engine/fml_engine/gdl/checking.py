"""GDL's restrictions: safe rules, stratified negation, and what each keyword may depend on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_PLAYERS
from fml_engine.gdl.graphs import components, reached
from fml_engine.gdl.keywords import DISTINCT, DOES, GOAL, INIT, LEGAL, NEXT, ROLE, TERMINAL, TRUE
from fml_engine.gdl.kif import GDLError, Term, written
from fml_engine.gdl.rules import Relation, Rule, relation_of, variables_in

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


def check(path: Path, rules: Sequence[Rule]) -> None:
    for rule in rules:
        _require_safe(path, rule)
    readers = _readers(rules)
    cycles = components(readers)
    of_moves, of_states = depending_on(rules, DOES, NEXT), depending_on(rules, TRUE, DOES, NEXT)
    for line, head, body in rules:
        relation = relation_of(head)
        if relation == GOAL and not any(variables_in(head[2])) and goal_value(head[2]) is None:
            problem = f"the goal is {written(head[2]):.40}"
            raise GDLError(path, line, problem, "give a whole number from 0 to 100")
        if relation == _SEES and relation not in readers:
            raise GDLError(path, line, "sees is GDL-II", "give a game without hidden information")
        for atom, holds in body:
            read = relation_of(atom)
            if not holds and cycles[read] == cycles.get(relation):
                problem = f"{relation[0]} depends on itself through (not {written(atom):.60})"
                raise GDLError(path, line, problem, "break this cycle through not")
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
    binding = (atom for atom, holds in rule.body if holds and relation_of(atom) != DISTINCT)
    bound = {name for atom in binding for name in variables_in(atom)}
    for atom in (rule.head, *(it.atom for it in rule.body)):
        for name in variables_in(atom):
            if name not in bound:
                problem = f"unsafe rule: nothing binds {name:.40} in {written(atom):.60}"
                way_out = "name it in a condition that is no not and no distinct"
                raise GDLError(path, rule.line, problem, way_out)
