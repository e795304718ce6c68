"""Turn sentences into rules whose bodies are conjunctions, by multiplying out `or`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fml_engine.gdl.keywords import BEFORE, DISTINCT, DOES, KEYWORDS, NOT, TRUE
from fml_engine.gdl.kif import IF, GDLError, Sentence, Term, written

MAX_ALTERNATIVES = 4_096  # that the `or`s of one rule may stand for
MAX_RULES = 100_000

Relation = tuple[str, int]
"""A name and a number of arguments."""

_ARITIES = dict(KEYWORDS)
_JOINERS = "or", "and"


class Literal(NamedTuple):
    atom: Term
    holds: bool


class Rule(NamedTuple):
    line: int
    head: Term
    body: tuple[Literal, ...]


def relation_of(atom: Term) -> Relation:
    return (atom, 0) if isinstance(atom, str) else (str(atom[0]), len(atom) - 1)


def arguments_of(atom: Term) -> tuple[Term, ...]:
    return () if isinstance(atom, str) else atom[1:]


def variables_in(term: Term) -> Iterator[str]:
    if isinstance(term, str) and term.startswith("?"):
        yield term
    for argument in arguments_of(term):
        yield from variables_in(argument)


def variables_of(terms: Iterable[Term]) -> tuple[str, ...]:
    """Return each variable once, in the order of appearance."""
    return tuple(dict.fromkeys(it for term in terms for it in variables_in(term)))


def atom_of(name: str, arguments: Iterable[Term]) -> Term:
    atom = name, *arguments
    return atom if atom[1:] else name


def substituted(term: Term, values: Mapping[str, Term]) -> Term:
    if isinstance(term, str):
        return values.get(term, term)
    return term[0], *(substituted(it, values) for it in term[1:])


def binds(literal: Literal) -> bool:
    """Tell whether a condition gives its variables values, and does not merely test them."""
    return literal.holds and relation_of(literal.atom) not in (DISTINCT, BEFORE)


def rules_of(path: Path, sentences: Iterable[Sentence]) -> list[Rule]:
    rules: list[Rule] = []
    for line, term in sentences:
        if term == IF:
            raise GDLError(path, line, "a rule without a head", "write (<= head conditions...)")
        head, *body = arguments_of(term) if relation_of(term)[0] == IF else (term,)
        _require_atom(path, line, head)
        if relation_of(head) in (TRUE, DOES, DISTINCT, NOT) or relation_of(head)[0] in _JOINERS:
            problem = f"{relation_of(head)[0]} cannot be a fact or the head of a rule"
            raise GDLError(path, line, problem, "use it in conditions only, or choose another name")
        rules += [Rule(line, head, it) for it in _all_of(path, line, body, True)]
        if len(rules) > MAX_RULES:
            raise GDLError(path, line, f"over {MAX_RULES:,} rules and facts", "write fewer")
    return rules


def _alternatives(path: Path, line: int, term: Term, holds: bool) -> list[tuple[Literal, ...]]:
    """Return a condition, or its negation unless `holds`, in disjunctive normal form."""
    _require_atom(path, line, term)
    name, parts = relation_of(term)[0], arguments_of(term)
    if name == "not":
        return _alternatives(path, line, parts[0], not holds)
    if name not in _JOINERS:
        return [(Literal(term, holds),)]
    if (name == "and") == holds:
        return _all_of(path, line, parts, holds)
    found: list[tuple[Literal, ...]] = []
    for part in parts:
        found += _alternatives(path, line, part, holds)
        _require_few(path, line, len(found))
    return found


def _all_of(path: Path, line: int, parts: Iterable[Term], holds: bool) -> list[tuple[Literal, ...]]:
    bodies: list[tuple[Literal, ...]] = [()]
    for part in parts:
        options = _alternatives(path, line, part, holds)
        _require_few(path, line, len(bodies) * len(options))
        bodies = [body + option for body in bodies for option in options]
        _require_few(path, line, len(bodies[0]) if bodies else 0)
    return bodies


def _require_few(path: Path, line: int, count: int) -> None:
    if count > MAX_ALTERNATIVES:
        problem = f"this rule has over {MAX_ALTERNATIVES:,} alternatives or conditions"
        raise GDLError(path, line, problem, "move some into relations of their own")


def _require_atom(path: Path, line: int, term: Term) -> None:
    name, count = relation_of(term)
    if name.startswith("?"):
        raise GDLError(path, line, f"{name} stands alone", "put it in a relation, as in (true ?x)")
    if _ARITIES.get(name, count) != count:
        problem = f"{written(term):.60} has the wrong number of arguments"
        raise GDLError(path, line, problem, f"give {name} {_ARITIES[name]}, and check the brackets")
