"""Ground a game's rules with clingo: replace each by its instances without variables.

Which fluents hold and which moves are played is left open, by three declarations:

  #external true(F) : init(F).
  #external true(F) : next(F).
  #external does(R, M) : legal(R, M).

So clingo finds a superset of the atoms that can hold in any reachable state, with the rules that
derive them. Facts, and negations of atoms that never hold, are then dropped from the bodies.

A small game is grounded as it is written. The rules of any other are split first. That goes by the
sizes of their conditions, which a run without the negations of changing atoms counts.
"""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fml_engine.contract.custom import require_extra
from fml_engine.gdl import grounder
from fml_engine.gdl.checking import depending_on, negation_cycles
from fml_engine.gdl.keywords import DOES, INIT, LEGAL, LISTS, NEXT, TRUE
from fml_engine.gdl.kif import GDLError, Term
from fml_engine.gdl.rewriting import unfolded, with_sets
from fml_engine.gdl.rules import (
    Literal,
    Relation,
    Rule,
    binds,
    relation_of,
    substituted,
    variables_of,
)
from fml_engine.gdl.splitting import Size, guessed_size, is_range, split
from fml_engine.gdl.translation import Translation

MAX_GROUND_RULES = 3_000_000
MAX_SECONDS = 120  # for each run of clingo
MAX_MEGABYTES = 4_000
MAX_TERMS = 250  # with arguments, in one ground atom
SMALL_RULES, SMALL_SECONDS = 100_000, 5  # the limits for rules that are not split

_OPEN = [
    Rule(0, (head[0], *variables), (Literal((source[0], *variables), True),))
    for head, source, variables in (
        (TRUE, INIT, ["?fluent"]),
        (TRUE, NEXT, ["?fluent"]),
        (DOES, LEGAL, ["?role", "?move"]),
    )
]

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


class _TooLargeError(GDLError):
    pass


def ground(path: Path, rules: Sequence[Rule]) -> Ground:
    require_extra("clingo", "gdl")
    unread = set(LISTS) - {relation_of(atom) for rule in rules for atom, _ in rule.body}
    rules = [rule for rule in rules if relation_of(rule.head) not in unread]
    own = {TRUE, DOES, *(relation_of(rule.head) for rule in rules)}
    try:
        return _ground(path, rules, own, SMALL_RULES, SMALL_SECONDS)
    except _TooLargeError:
        rules = with_sets(unfolded(rules))
    return _ground(path, split(rules, _sizes(path, rules)), own, MAX_GROUND_RULES, MAX_SECONDS)


def _ground(
    path: Path, rules: Sequence[Rule], own: set[Relation], most_rules: int, seconds: int
) -> Ground:
    """Only the atoms of the relations in `own` get names."""
    clingo = Translation()
    ranges = set(filter(is_range, _undecided(rules)))
    lines = [
        clingo.external(it) if relation_of(it.head) in ranges else clingo.rule(it) for it in rules
    ]
    found, ground_rules = _run(path, [*lines, *map(clingo.external, _OPEN)], most_rules, seconds)
    atoms: dict[Relation, dict[tuple[Term, ...], int]] = defaultdict(dict)
    facts = {n for n, is_fact, text in found if is_fact or (n and clingo.relation(text) in ranges)}
    possible = {rule[0] for rule in ground_rules} | facts
    for number, _, text in found:
        if text.count("(") > MAX_TERMS:
            problem = f"its rules build an atom of over {MAX_TERMS} terms"
            raise GDLError(path, 0, problem, "count with a successor relation, not by nesting")
        relation = clingo.relation(text)
        if number and relation in own and (relation in (TRUE, DOES) or number in possible):
            atoms[relation][clingo.arguments(text)] = number
    possible.update(atoms[TRUE].values(), atoms[DOES].values())
    bodies: dict[int, set[Body]] = defaultdict(set, {fact: {()} for fact in facts})
    settled = facts | {-n for rule in ground_rules for n in map(abs, rule) if n not in possible}
    for head, *body in ground_rules:
        if head not in facts and not any(-n in settled or -n in body for n in body):
            bodies[head].add(tuple(sorted(set(body) - settled)))
    return Ground(dict(atoms), dict(bodies))


def _undecided(rules: Sequence[Rule]) -> set[Relation]:
    """Return the relations whose atoms clingo does not turn into facts."""
    denied = (relation_of(atom) for _, atom in negation_cycles(rules))
    return depending_on(rules, TRUE, DOES, *denied)


def _sizes(path: Path, rules: Sequence[Rule]) -> Callable[[Term], Size]:
    """Count the atoms that match each condition. Without open negations, they are all facts."""
    undecided, clingo = _undecided(rules), Translation()

    def is_kept(literal: Literal) -> bool:
        return literal.holds or relation_of(literal.atom) not in undecided

    def pattern_of(atom: Term) -> Term:
        return substituted(atom, {it: f"?{n}" for n, it in enumerate(variables_of([atom]))})

    relaxed = [rule._replace(body=tuple(filter(is_kept, rule.body))) for rule in rules]
    lines = list(map(clingo.rule, split(relaxed, guessed_size) + _OPEN))
    patterns = dict.fromkeys(pattern_of(it.atom) for rule in rules for it in rule.body if binds(it))
    numbers = {pattern: number for number, pattern in enumerate(patterns)}
    for pattern, number in numbers.items():
        variables = list(map(clingo.term, variables_of([pattern])))
        for place, counted in enumerate([",".join(["0", *variables]), *variables]):
            aggregate = f"#count {{ {counted} : {clingo.atom(pattern)} }}"
            lines.append(f"size({number}, {place}, N) :- N = {aggregate}.")
    found = _run(path, lines, MAX_GROUND_RULES, MAX_SECONDS, grounder.SIZES)
    counts = {(number, place): float(count) for number, place, count in found}

    def size_of(atom: Term) -> Size:
        number, variables = numbers[pattern_of(atom)], enumerate(variables_of([atom]), 1)
        return Size(counts[number, 0], {it: counts[number, place] for place, it in variables})

    return size_of


def _run(
    path: Path, lines: Iterable[str], most_rules: int, seconds: int, wanted: str = grounder.PROGRAM
) -> Any:
    """Ground in a subprocess, within the limits, and return what `grounder` prints."""
    arguments = wanted, most_rules, seconds, MAX_MEGABYTES * 10**6
    command = [sys.executable, "-P", grounder.__file__, *map(str, arguments)]
    try:
        ran = subprocess.run(
            command, input="\n".join(lines).encode(), capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        excess = f"it takes over {seconds} seconds"
    else:
        if not ran.returncode:
            return json.loads(ran.stdout)
        if ran.returncode == grounder.TOO_MANY_RULES:
            excess = f"it has over {most_rules:,} ground rules"
        elif ran.returncode == grounder.OUT_OF_MEMORY or b"alloc" in ran.stderr:
            excess = f"it needs over {MAX_MEGABYTES:,} MB"
        elif ran.returncode < 0:
            excess = f"clingo was ended by signal {-ran.returncode}"
        else:
            cause = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GDLError(path, 0, f"clingo failed ({cause:.200})", "install it again")
    way_out = "give relations fewer arguments, and let no rule build ever larger terms"
    raise _TooLargeError(path, 0, f"too large to ground: {excess}", way_out)
