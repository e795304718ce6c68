"""Learn the outcome as an ordered list of short rules that never held in mid-game."""

from typing import NamedTuple

import numpy as np

from fml.models.core.table import Condition, Feature, Leaf, Split, Tree
from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import WORLD, Schema
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN

_TRIGGERS = (
    RawFeature.APPEARED,
    RawFeature.EMPTIED,
    RawFeature.EMPTIED_CATEGORY,
)  # the most telling first
_ROUND_TICKS = 50
_COUNT_CASES = 3  # any one ending may coincide with a record count


class _Rule(NamedTuple):
    atoms: tuple[Condition, ...]
    outcome: int
    cases: int


_NO_AVATAR = Condition(Feature(RawFeature.EMPTIED_CATEGORY.value, 1))


def ending_probes(schema: Schema) -> list[int]:
    quotas = [
        RawFeature.BORN_SO_FAR | rule.child << 8 for rule in schema.births if rule.parent == WORLD
    ]
    counts = [
        RawFeature.COUNT | t << 8 for t, kind in enumerate(schema.types) if kind.role != "scenery"
    ]
    return [*_TRIGGERS, RawFeature.PRESENT, RawFeature.TICK, *quotas, *counts]


def learn_endings(schema: Schema, rows: Rows) -> Tree:
    rules = []
    left = np.ones(len(rows.labels), bool)
    if (rows.labels[rows.holds(_NO_AVATAR)] == LOSS).all():
        rules.append(_Rule((_NO_AVATAR,), LOSS, int(rows.holds(_NO_AVATAR).sum())))
        left &= ~rows.holds(_NO_AVATAR)
    candidates = _candidates(schema, rows)
    while True:
        best = _Rule((), NO_OUTCOME, 0)
        for atoms, cases in candidates.items():
            labels = rows.labels[cases[left[cases]]]
            if len(labels) > best.cases and (labels == labels[0]).all():
                best = _Rule(atoms, int(labels[0]), len(labels))
        if not best.cases:
            break
        rules.append(best)
        left[candidates[best.atoms]] = False

    tree: Tree = []
    for rule in rules:
        next_rule = len(tree) + len(rule.atoms) + 1
        for atom in rule.atoms:
            branches = (next_rule, len(tree) + 1) if atom.above else (len(tree) + 1, next_rule)
            tree.append(Split(atom.feature, atom.threshold, *branches))
        tree.append(Leaf([rule.outcome], [1.0], rule.cases, list(rule.atoms)))
    return [*tree, Leaf([NO_OUTCOME], [1.0], int(left.sum()), [])]


def _record_counts(rows: Rows, ended: np.ndarray) -> list[Condition]:
    """Return the counts of a type, below or above all those of mid-game, that ended episodes."""
    atoms = []
    for probe, counts in rows.readings.items():
        if probe & 255 == RawFeature.COUNT and not ended.all():
            fewest, most = counts[~ended].min(), counts[~ended].max()
            if (counts[counts < fewest] > 0).sum() >= _COUNT_CASES:
                atoms.append(
                    Condition(Feature(probe), counts[counts < fewest].max() + 0.5, above=False)
                )
            if (counts > most).sum() >= _COUNT_CASES:
                atoms.append(Condition(Feature(probe), counts[counts > most].min() - 0.5))
    return [Condition(atom.feature, float(atom.threshold), atom.above) for atom in atoms]


def _all_gone(schema: Schema, rows: Rows, ended: np.ndarray) -> list[Condition]:
    """Return sets of types that endings lacked altogether and mid-game never did, kept small."""
    present = rows.readings[RawFeature.PRESENT]
    in_play, ever = np.unique(present[~ended]), int(np.bitwise_or.reduce(present))
    emptied, atoms = rows.readings[RawFeature.EMPTIED], []
    for outcome in (WIN, LOSS):
        own = (rows.labels == outcome) & (emptied != 0) & ~rows.holds(_NO_AVATAR)
        types = ever & ~int(np.bitwise_or.reduce(present[own]))
        last = int(np.bitwise_or.reduce(emptied[own]))
        for kind in sorted(range(len(schema.types)), key=lambda kind: last >> kind & 1):
            if (in_play & (types & ~(1 << kind))).all():
                types &= ~(1 << kind)
        if own.any() and types.bit_count() > 1:
            atoms.append(Condition(Feature(RawFeature.PRESENT.value, types), above=False))
    return atoms


def _candidates(schema: Schema, rows: Rows) -> dict[tuple[Condition, ...], np.ndarray]:
    """Return the rules that held at endings only, simplest first, with the rows where they did."""
    ended = rows.labels != NO_OUTCOME
    bits = [1 << index for index in range(max(len(schema.types), 7))]
    triggers = [Condition(Feature(probe.value, mask)) for probe in _TRIGGERS for mask in bits]
    triggers = [atom for atom in triggers if rows.holds(atom)[ended].any()]
    # Playing on ends most episodes by chance, so only a round or repeated tick is a time-out.
    ticks, counts = np.unique(rows.readings[RawFeature.TICK][ended], return_counts=True)
    timeouts = ticks[((ticks % _ROUND_TICKS == 0) & (ticks > 0)) | (counts > 1)]
    timeouts = timeouts[timeouts == rows.readings[RawFeature.TICK].max()]
    rules = [(atom,) for atom in triggers]
    rules += [(Condition(Feature(RawFeature.TICK.value), float(tick) - 0.5),) for tick in timeouts]
    rules += [(atom,) for atom in _record_counts(rows, ended)]

    rules += [(atom,) for atom in _all_gone(schema, rows, ended)]

    conditions = [
        Condition(Feature(probe), float(count) - 0.5)
        for probe, readings in rows.readings.items()
        if probe & 255 == RawFeature.BORN_SO_FAR
        for count in np.unique(readings[ended])[::-1]
    ]
    conditions += [
        Condition(Feature(RawFeature.PRESENT.value, mask), above=above)
        for above in (False, True)
        for mask in bits[: len(schema.types)]
    ]
    holds = {atom: rows.holds(atom) for atom in (*conditions, *(rule[0] for rule in rules))}
    found: dict[tuple[Condition, ...], np.ndarray] = {
        rule: np.flatnonzero(holds[rule[0]]) for rule in rules
    }
    for trigger in triggers:
        cases = found[trigger,]
        found |= {(trigger, atom): cases[holds[atom][cases]] for atom in conditions}
    return {rule: cases for rule, cases in found.items() if len(cases) and ended[cases].all()}
