"""Domains, successor relations and step counters, after Schiffel and Thielscher's Fluxplayer.

All are recognised by the structure of the ground rules, and never by their names.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from fml_engine.gdl.checking import depending_on
from fml_engine.gdl.graphs import reached
from fml_engine.gdl.grounding import Ground
from fml_engine.gdl.keywords import DOES, INIT, KEYWORDS, LEGAL, LISTS, NEXT, TERMINAL, TRUE
from fml_engine.gdl.kif import Term, written
from fml_engine.gdl.rules import Rule, arguments_of, relation_of


class Domain(msgspec.Struct):
    values: list[str]  # a function stands for all its terms, as `name/arity`
    minimum: str | None
    maximum: str | None
    order: str | None  # the successor relation that gives those two


class Analysis(msgspec.Struct):
    domains: dict[str, Domain]  # by `name/arity:place`, counting places from 1
    successors: list[str]
    counters: dict[str, int | None]  # the move limit, if the counter alone ends the game


class Counter(NamedTuple):
    limit: int | None
    fluents: list[Term]
    is_independent: bool  # neither the legal moves nor any other fluent depends on it


def analyse(rules: Sequence[Rule], ground: Ground) -> Analysis:
    chains = _successors(rules, ground)
    counters = {name: it.limit for name, it in find_counters(ground).items()}
    return Analysis(_domains(ground, chains), list(chains), counters)


def in_order(terms: Iterable[Term]) -> list[Term]:
    """Sort terms as people do, with 9 before 10."""
    return sorted(terms, key=_sorting_key)


def _sorting_key(term: Term) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), written(term)), written(term)


def _chain(pairs: Collection[tuple[Term, ...]]) -> list[Term]:
    """Return the elements in order if the pairs form one chain, and else none."""
    following = {pair[0]: pair[1] for pair in pairs}
    chain = list(following.keys() - following.values())
    if len(chain) != 1 or not len(pairs) == len(following) == len(set(following.values())):
        return []
    while chain[-1] in following:
        chain.append(following[chain[-1]])
    return chain if len(chain) == len(pairs) + 1 else []


def _successors(rules: Sequence[Rule], ground: Ground) -> dict[str, list[Term]]:
    """Return the chain of each static binary relation that forms one, in the order of the file."""
    excluded = depending_on(rules, TRUE, DOES).union(KEYWORDS, LISTS)
    relations = dict.fromkeys(relation_of(rule.head) for rule in rules)
    chains = {it[0]: _chain(ground.of(it)) for it in relations if it[1] == 2 and it not in excluded}
    return {name: chain for name, chain in chains.items() if chain}


def _domains(ground: Ground, chains: dict[str, list[Term]]) -> dict[str, Domain]:
    """Return the values that each argument of a relation or function takes.

    They are ordered by the shortest successor chain that holds them all, and of those the first.
    """
    found: dict[str, set[Term]] = defaultdict(set)
    waiting = [(name, *it) for (name, _), atoms in ground.atoms.items() for it in atoms]
    while waiting:
        name, *arguments = waiting.pop()
        for place, it in enumerate(arguments, 1):
            value = it if isinstance(it, str) else f"{it[0]}/{len(it) - 1}"
            found[f"{name}/{len(arguments)}:{place}"].add(value)
            if not isinstance(it, str):
                waiting.append(it)
    members = {name: set(chains[name]) for name in sorted(chains, key=lambda it: len(chains[it]))}
    domains = {}
    for key, domain in sorted(found.items()):
        order = next((name for name, chain in members.items() if domain <= chain), None)
        terms = [it for it in chains[order] if it in domain] if order else in_order(domain)
        values = list(map(written, terms))
        domains[key] = Domain(values, order and values[0], order and values[-1], order)
    return domains


def find_counters(ground: Ground) -> dict[str, Counter]:
    """Return by name the unary fluents that move one step along a chain whatever is played."""
    families: dict[str, list[Term]] = defaultdict(list)
    for (fluent,) in ground.of(TRUE):
        if len(arguments_of(fluent)) == 1:
            families[relation_of(fluent)[0]].append(fluent)
    reads, implied_by = ground.reads(), {}
    for head, bodies in ground.bodies.items():
        implied_by[head] = {body[0] for body in bodies if len(body) == 1}
    endings = reached(implied_by, ground.of(TERMINAL).values())
    counters = {}
    for name, family in sorted(families.items()):
        if chain := _counted(ground, family):
            atoms = [ground.of(TRUE)[it,] for it in chain]
            limit = next((moves for moves, atom in enumerate(atoms) if atom in endings), None)
            members = set(family)
            others = [atom for (it,), atom in ground.of(NEXT).items() if it not in members]
            is_independent = reached(reads, [*others, *ground.of(LEGAL).values()]).isdisjoint(atoms)
            counters[name] = Counter(limit, chain, is_independent)
    return counters


def _counted(ground: Ground, family: list[Term]) -> list[Term]:
    """Return the fluents of a family in the order of their steps, or none if it is no counter."""
    fluent_of = {ground.of(TRUE)[it,]: it for it in family}
    conditions: dict[tuple[Term, ...], set[tuple[int, ...]]] = defaultdict(set)
    for later in family:
        for body in ground.bodies.get(ground.of(NEXT).get((later,), 0), ()):
            if len(earlier := fluent_of.keys() & body) != 1:
                return []
            conditions[fluent_of[min(earlier)], later].add(tuple(set(body) - earlier))
    moves: dict[Term, set[tuple[int, ...]]] = defaultdict(set)
    for (role, _), atom in ground.of(DOES).items():
        moves[role].add((atom,))
    always = all(() in it or any(map(it.issuperset, moves.values())) for it in conditions.values())
    chain = _chain(conditions) if always else []
    return chain if chain[:1] == [it for it in family if (it,) in ground.of(INIT)] else []
