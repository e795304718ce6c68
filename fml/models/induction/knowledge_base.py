"""Extract a hierarchical knowledge base, level by level, and revise it."""

from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Condition, Leaf, Tree
from fml.models.induction.cases import Cases, Premise, bits
from fml.models.induction.rule_lists import MOST_RULES, finish

_LEAST_CHANCE = 1e-9


def extract(cases: Cases, longest: int) -> Tree:
    """Up to `longest` conditions all premises compete; beyond, the exceptions to kept rules."""
    cases.require_room(longest)
    costs = _costs(cases, cases.cover(()))
    kept: list[Premise] = []  # as they are queried: the most specific first, then the heaviest
    candidates: list[Premise] = [()]
    for size in range(1, len(cases.tests) + 1):
        if costs.sum() < cases.price or not candidates:
            break
        items = range(len(cases.items))
        wider = {tuple(sorted({*it, item})) for it in candidates for item in items}
        candidates = sorted(it for it in wider if len({item // 2 for item in it}) == size)
        level = _needed(cases, candidates, costs, MOST_RULES - len(kept))
        kept, candidates = level + kept, candidates if size < longest else level
    if cases.lawful:
        unexplained = np.flatnonzero(costs > cases.price)[:MOST_RULES]
        kept = [tuple(np.flatnonzero(cases.items[:, row]).tolist()) for row in unexplained] + kept
    return finish(cases, kept)


def _costs(cases: Cases, rows: np.ndarray) -> np.ndarray:
    """Return every row's cost under a rule made of some: its bits, or without noise its errors."""
    counts = cases.counts[rows].sum(axis=0)
    if cases.lawful:
        return np.asarray(cases.counts.sum(axis=1) - cases.counts[:, counts.argmax()])
    return np.asarray(cases.counts @ -np.log2(np.maximum(counts / counts.sum(), _LEAST_CHANCE)))


def _needed(cases: Cases, candidates: list[Premise], costs: np.ndarray, room: int) -> list[Premise]:
    """Return the rules that correct the levels before, heaviest first, and update `costs`."""
    sums = cases.tally(candidates, np.column_stack([cases.counts, costs]))
    counts, totals = sums[:, :-1], sums[:, :-1].sum(axis=1)
    own_costs = totals - counts.max(axis=1) if cases.lawful else bits(counts)
    hopeful = np.flatnonzero(sums[:, -1] - own_costs > cases.price)
    weights = counts[hopeful].max(axis=1) / totals[hopeful]
    level: list[Premise] = []
    free = np.ones(len(costs), bool)
    for place in hopeful[np.lexsort((-totals[hopeful], -weights))]:
        rows = cases.cover(candidates[place])
        if len(level) < room and costs[taken := rows & free].sum() > cases.price:
            new = _costs(cases, rows)
            if (costs - new)[taken].sum() > cases.price:
                level.append(candidates[place])
                costs[taken], free[taken] = new[taken], False
    return level


def query(rules: Sequence[Leaf], case: Sequence[Condition]) -> Leaf:
    return next(rule for rule in rules if set(rule.premise or ()) <= set(case))


def revise(rules: Sequence[Leaf], case: Sequence[Condition], label: int) -> list[Leaf]:
    """Make one complete input give `label`, and leave the answer to every other as it is."""
    if not case:
        return [Leaf([label], [1.0], 1, [])]
    rules = [rule for rule in rules if set(rule.premise or ()) != set(case)]
    if query(rules, case).labels == [label]:
        return rules
    return [Leaf([label], [1.0], 1, list(case)), *rules]
