"""Ground a game's rules with clingo: replace each by its instances without variables.

Which fluents hold and which moves are played is left open, by three declarations:

  #external true(F) : init(F).
  #external true(F) : next(F).
  #external does(R, M) : legal(R, M).

So clingo finds a superset of the atoms that can hold in any reachable state, with the rules that
derive them. Facts, and negations of atoms that never hold, are then dropped from the bodies.
"""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fml_engine.contract.custom import require_extra
from fml_engine.gdl import grounder
from fml_engine.gdl.keywords import DISTINCT, DOES, INIT, LEGAL, LISTS, NEXT, TRUE
from fml_engine.gdl.kif import GDLError, Term
from fml_engine.gdl.rules import Relation, Rule, arguments_of, relation_of

MAX_GROUND_RULES = 500_000
MAX_SECONDS = 20
MAX_MEGABYTES = 2_000
MAX_TERMS = 250  # with arguments, in one ground atom
_BRACKETS = str.maketrans("()", "[]")

Body = tuple[int, ...]
"""Atoms by their numbers; a negative one must not hold."""


class Ground(NamedTuple):
    """A propositional program. Atoms are numbered from 1."""

    atoms: dict[Relation, dict[tuple[Term, ...], int]]  # the number of each that may ever hold
    bodies: dict[int, set[Body]]  # by head; that of a fact is empty

    def of(self, relation: Relation) -> dict[tuple[Term, ...], int]:
        return self.atoms.get(relation, {})

    def reads(self) -> dict[int, set[int]]:
        """Return the atoms in the bodies of each head."""
        return {head: {abs(n) for it in bodies for n in it} for head, bodies in self.bodies.items()}


def ground(path: Path, rules: Sequence[Rule]) -> Ground:
    require_extra("clingo", "gdl")
    program = _Program(rules)
    found, ground_rules = json.loads(_run(path, program.text))
    atoms: dict[Relation, dict[tuple[Term, ...], int]] = defaultdict(dict)
    facts = {number for number, is_fact, _ in found if is_fact}
    possible = {rule[0] for rule in ground_rules} | facts
    for number, _, text in found:
        if text.count("(") > MAX_TERMS:
            problem = f"its rules build an atom of over {MAX_TERMS} terms"
            raise GDLError(path, 0, problem, "count with a successor relation, not by nesting")
        relation, arguments = program.read(text)
        if number and (relation in (TRUE, DOES) or number in possible):
            atoms[relation][arguments] = number
    possible.update(atoms[TRUE].values(), atoms[DOES].values())
    bodies: dict[int, set[Body]] = defaultdict(set, {fact: {()} for fact in facts})
    settled = facts | {-n for rule in ground_rules for n in map(abs, rule) if n not in possible}
    for head, *body in ground_rules:
        if head not in facts and not any(-n in settled or -n in body for n in body):
            bodies[head].add(tuple(sorted(set(body) - settled)))
    return Ground(dict(atoms), dict(bodies))


def _run(path: Path, program: str) -> bytes:
    """Ground in a subprocess, within the limits, and return what `grounder` prints."""
    limits = MAX_GROUND_RULES, MAX_SECONDS, MAX_MEGABYTES * 10**6
    command = [sys.executable, "-P", grounder.__file__, *map(str, limits)]
    try:
        ran = subprocess.run(
            command, input=program.encode(), capture_output=True, timeout=limits[1]
        )
    except subprocess.TimeoutExpired:
        excess = f"it takes over {MAX_SECONDS} seconds"
    else:
        if not ran.returncode:
            return ran.stdout
        if ran.returncode == grounder.TOO_MANY_RULES:
            excess = f"it has over {MAX_GROUND_RULES:,} ground rules"
        elif ran.returncode == grounder.OUT_OF_MEMORY or b"alloc" in ran.stderr:
            excess = f"it needs over {MAX_MEGABYTES:,} MB"
        elif ran.returncode < 0:
            excess = f"clingo was ended by signal {-ran.returncode}"
        else:
            cause = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GDLError(path, 0, f"clingo failed ({cause:.200})", "install it again")
    way_out = "use fewer variables in a rule, and let no rule build ever larger terms"
    raise GDLError(path, 0, f"too large to ground: {excess}", way_out)


class _Program:
    """The rules in clingo's language. Symbols become numbers, so any name will do."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._numbers: dict[Any, int] = {}
        read = {relation_of(atom) for rule in rules for atom, _ in rule.body}
        unread = set(LISTS) - read
        lines = [self._rule(rule) for rule in rules if relation_of(rule.head) not in unread]
        for given, source in (TRUE, INIT), (TRUE, NEXT), (DOES, LEGAL):
            variables = ("?first", "?second")[: given[1]]
            atoms = (self._atom((name, *variables)) for name, _ in (given, source))
            lines.append(f"#external {' : '.join(atoms)}.")
        self.text, self._names = "\n".join(lines), list(self._numbers)

    def read(self, text: str) -> tuple[Relation, tuple[Term, ...]]:
        """Translate a ground atom of clingo's back into a relation and its arguments."""
        name, bracket, rest = text.partition("(")
        arguments = json.loads(f"[{rest.translate(_BRACKETS)}") if bracket else ()
        return self._names[int(name[1:])], tuple(map(self._read_term, arguments))

    def _read_term(self, item: Any) -> Term:
        term: Term = self._names[item] if type(item) is int else tuple(map(self._read_term, item))
        return term

    def _number(self, name: object) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def _term(self, term: Term) -> str:
        if isinstance(term, str):
            return f"V{self._number(term)}" if term.startswith("?") else str(self._number(term))
        return f"({','.join(map(self._term, term))})"

    def _atom(self, atom: Term) -> str:
        arguments = ",".join(map(self._term, arguments_of(atom)))
        return f"r{self._number(relation_of(atom))}({arguments})"

    def _rule(self, rule: Rule) -> str:
        body = [
            ("!=" if holds else "=").join(map(self._term, arguments_of(atom)))
            if relation_of(atom) == DISTINCT
            else ("" if holds else "not ") + self._atom(atom)
            for atom, holds in rule.body
        ]
        return f"{self._atom(rule.head)} :- {', '.join(body)}."
