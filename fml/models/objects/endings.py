"""Learn the outcome as a decision list, by sequential covering.

A candidate rule has one or two conditions, and never held in mid-game. Losing the avatar is a
loss, unless the data contradicts that. Then the rule that covers most of the remaining endings, all
with one outcome, is added until none is left. The list is returned as a `Tree`.
"""

import numpy as np

from fml.models.core.table import Condition, Feature, Leaf, Split, Tree
from fml.models.objects.compiled.codes import RawFeature as Raw
from fml.models.objects.compiled.codes import base_of
from fml.models.objects.masks import union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import WORLD, Schema
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN

_TRIGGERS = (Raw.APPEARED, Raw.EMPTIED, Raw.EMPTIED_CATEGORY)  # ties go to the earlier
_ROUND_TICKS = 50  # a multiple of this looks like a time limit
_COUNT_CASES = 3  # any one ending may coincide with an extreme count
_NO_AVATAR = Condition(Feature(Raw.EMPTIED_CATEGORY.value, 1))


def ending_raw_features(schema: Schema) -> list[int]:
    """Return the raw features that are recorded for the ending."""
    quotas = [Raw.BORN_SO_FAR.of(rule.child) for rule in schema.births if rule.parent == WORLD]
    counts = [Raw.COUNT.of(t) for t, info in enumerate(schema.types) if info.role != "scenery"]
    return [*_TRIGGERS, Raw.PRESENT, Raw.TICK, *quotas, *counts]


def learn_endings(schema: Schema, rows: TargetData) -> Tree:
    """Return the decision list as a chain, in which a failed condition leads to the next rule."""
    tree: Tree = []

    def add_rule(atoms: tuple[Condition, ...], outcome: int, cases: int) -> None:
        next_rule = len(tree) + len(atoms) + 1
        for atom in atoms:
            branches = (next_rule, len(tree) + 1) if atom.above else (len(tree) + 1, next_rule)
            tree.append(Split(atom.feature, atom.threshold, *branches))
        tree.append(Leaf([outcome], [1.0], cases, list(atoms)))

    left, died = np.ones(len(rows.labels), bool), rows.holds(_NO_AVATAR)
    if (rows.labels[died] == LOSS).all():
        add_rule((_NO_AVATAR,), LOSS, int(died.sum()))
        left &= ~died
    candidates = _candidates(schema, rows)
    while True:
        covered = {atoms: rows.labels[cases[left[cases]]] for atoms, cases in candidates.items()}
        certain = [atoms for atoms, it in covered.items() if len(it) and (it == it[0]).all()]
        if not certain:
            add_rule((), NO_OUTCOME, int(left.sum()))
            return tree
        best = max(certain, key=lambda atoms: len(covered[atoms]))
        add_rule(best, int(covered[best][0]), len(covered[best]))
        left[candidates[best]] = False


def _extreme_counts(rows: TargetData, ended: np.ndarray) -> list[Condition]:
    """Return conditions that a type's count is below, or above, all its counts in mid-game."""
    atoms = []
    for raw, counts in rows.raw_values.items():
        if base_of(raw) == Raw.COUNT and not ended.all():
            fewest, most = counts[~ended].min(), counts[~ended].max()
            if (counts[counts < fewest] > 0).sum() >= _COUNT_CASES:
                highest = float(counts[counts < fewest].max())
                atoms.append(Condition(Feature(raw), highest + 0.5, above=False))
            if (counts > most).sum() >= _COUNT_CASES:
                atoms.append(Condition(Feature(raw), float(counts[counts > most].min()) - 0.5))
    return atoms


def _all_gone(schema: Schema, rows: TargetData, ended: np.ndarray) -> list[Condition]:
    """Return conditions that a set of types is all gone: at an outcome, and never in mid-game."""
    present = rows.raw_values[Raw.PRESENT]
    in_play, ever = np.unique(present[~ended]), union_of(present)
    emptied, atoms = rows.raw_values[Raw.EMPTIED], []
    for outcome in (WIN, LOSS):
        emptying = (rows.labels == outcome) & (emptied != 0) & ~rows.holds(_NO_AVATAR)
        types = ever & ~union_of(present[emptying])
        last = union_of(emptied[emptying])
        for type_id in sorted(range(len(schema.types)), key=lambda type_id: last >> type_id & 1):
            if (in_play & (types & ~(1 << type_id))).all():
                types &= ~(1 << type_id)
        if emptying.any() and types.bit_count() > 1:
            atoms.append(Condition(Feature(Raw.PRESENT.value, types), above=False))
    return atoms


def _candidates(schema: Schema, rows: TargetData) -> dict[tuple[Condition, ...], np.ndarray]:
    """Return the rules that held at endings only, simplest first, with the rows where they did."""
    ended = rows.labels != NO_OUTCOME
    bits = [1 << index for index in range(max(len(schema.types), 7))]
    triggers = [Condition(Feature(raw.value, mask)) for raw in _TRIGGERS for mask in bits]
    triggers = [atom for atom in triggers if rows.holds(atom)[ended].any()]
    # Some episode is always the longest, so its last tick is a time-out only if round or repeated.
    ticks, counts = np.unique(rows.raw_values[Raw.TICK][ended], return_counts=True)
    timeouts = ticks[((ticks % _ROUND_TICKS == 0) & (ticks > 0)) | (counts > 1)]
    timeouts = timeouts[timeouts == rows.raw_values[Raw.TICK].max()]
    rules = [(atom,) for atom in triggers]
    rules += [(Condition(Feature(Raw.TICK.value), float(tick) - 0.5),) for tick in timeouts]
    rules += [(atom,) for atom in (*_extreme_counts(rows, ended), *_all_gone(schema, rows, ended))]

    conditions = [
        Condition(Feature(raw), float(count) - 0.5)
        for raw, raw_values in rows.raw_values.items()
        if base_of(raw) == Raw.BORN_SO_FAR
        for count in np.unique(raw_values[ended])[::-1]
    ]
    conditions += [
        Condition(Feature(Raw.PRESENT.value, mask), above=above)
        for above in (False, True)
        for mask in bits[: len(schema.types)]
    ]
    holds = {atom: rows.holds(atom) for atom in (*conditions, *(rule[0] for rule in rules))}
    covered: dict[tuple[Condition, ...], np.ndarray] = {
        rule: np.flatnonzero(holds[rule[0]]) for rule in rules
    }
    for trigger in triggers:
        cases = covered[trigger,]
        covered |= {(trigger, atom): cases[holds[atom][cases]] for atom in conditions}
    return {rule: cases for rule, cases in covered.items() if len(cases) and ended[cases].all()}
