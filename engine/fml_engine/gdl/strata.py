"""Local stratification: a relation may deny itself, as long as no ground atom does."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fml_engine.gdl.checking import negation_cycles
from fml_engine.gdl.graphs import components, reached, stages
from fml_engine.gdl.grounding import Ground
from fml_engine.gdl.keywords import INIT
from fml_engine.gdl.kif import GDLError, Term, written
from fml_engine.gdl.rules import Rule, arguments_of, atom_of, relation_of


def stratified(path: Path, rules: Sequence[Rule], ground: Ground) -> Ground:
    """Refuse a ground atom that depends on its own negation, and decide the first state."""
    if not (suspects := list(negation_cycles(rules))):
        return ground
    reads = ground.reads()
    cycles = components(reads)
    in_cycles = (
        -it
        for head, bodies in ground.bodies.items()
        for body in bodies
        for it in body
        if it < 0 and cycles.get(-it) == cycles[head]
    )
    if denied := min(in_cycles, default=0):
        cycle = {
            number: atom_of(name, arguments)
            for (name, _), atoms in ground.atoms.items()
            for arguments, number in atoms.items()
            if cycles.get(number) == cycles[denied]
        }
        raise _error(path, suspects, cycle[denied], cycle.values())
    needed = reached(reads, ground.of(INIT).values())
    holding = _model(ground, {it: reads[it] for it in needed if it in reads})
    first = {fluent: atom for fluent, atom in ground.of(INIT).items() if atom in holding}
    return ground._replace(atoms=ground.atoms | {INIT: first})


def _model(ground: Ground, reads: dict[int, set[int]]) -> set[int]:
    """Return those keys of `reads` that hold. None of them depends on the state."""
    holding: set[int] = set()
    for heads, _ in stages(reads):
        while fresh := {
            head
            for head in set(heads) - holding
            if any(all((abs(n) in holding) == (n > 0) for n in it) for it in ground.bodies[head])
        }:
            holding |= fresh
    return holding


def _error(
    path: Path, suspects: Iterable[tuple[Rule, Term]], denied: Term, cycle: Iterable[Term]
) -> GDLError:
    """Name a rule that denies the atom, and if possible one whose head is in its cycle."""
    rules = (rule for rule, negation in suspects if _fits(negation, denied))
    line, head, _ = max(rules, key=lambda rule: any(_fits(rule.head, it) for it in cycle))
    problem = f"{relation_of(head)[0]} depends on itself through (not {written(denied):.60})"
    return GDLError(path, line, problem, "break this cycle through not")


def _fits(pattern: Term, term: Term) -> bool:
    if isinstance(pattern, str):
        return pattern.startswith("?") or pattern == term
    same = relation_of(pattern) == relation_of(term)
    return same and all(map(_fits, arguments_of(pattern), arguments_of(term)))
