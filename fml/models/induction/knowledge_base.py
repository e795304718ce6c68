"""Extract a hierarchical knowledge base (Apeldoorn and Dockhorn, 2021), and revise it.

Level k holds rules with k conditions, and a rule's weight is its confidence, `P(label | premise)`.
A query takes the most specific rule that matches, and of those the heaviest. So level 0 is the
default, and each level has the exceptions to those before it. A rule is kept only if it corrects
them by more than the MDL penalty. That gain is in bits, or in errors if the labels are
deterministic. `cases` defines premises and their items.
"""

from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Condition, Leaf, Tree
from fml.models.induction.cases import Cases, Premise, bits
from fml.models.induction.rule_lists import MOST_RULES, finish

_LEAST_PROBABILITY = 1e-9


def extract(cases: Cases, longest: int) -> Tree:
    """Return the knowledge base as a list of rules.

    Up to `longest` conditions all premises compete; beyond that, only those that add a condition to
    a rule of the level before. If the tests determine the label, each row that is still wrong gets
    a rule of its own, with a condition on every test.
    """
    cases.require_room(longest)
    costs = _costs(cases, cases.cover(()))
    kept: list[Premise] = []  # as they are queried: the most specific first, then the heaviest
    candidates: list[Premise] = [()]
    for size in range(1, len(cases.tests) + 1):
        if costs.sum() < cases.mdl_penalty or not candidates:
            break
        items = range(len(cases.items))
        wider = {tuple(sorted({*it, item})) for it in candidates for item in items}
        candidates = sorted(it for it in wider if len({item // 2 for item in it}) == size)
        level = _level(cases, candidates, costs, MOST_RULES - len(kept))
        kept, candidates = level + kept, candidates if size < longest else level
    if cases.deterministic:
        unexplained = np.flatnonzero(costs > cases.mdl_penalty)[:MOST_RULES]
        kept = [tuple(np.flatnonzero(cases.items[:, row]).tolist()) for row in unexplained] + kept
    return finish(cases, kept)


def _costs(cases: Cases, rows: np.ndarray) -> np.ndarray:
    """Return each row's cost under the rule of `rows`: in bits, or if deterministic in errors."""
    counts = cases.counts[rows].sum(axis=0)
    if cases.deterministic:
        return np.asarray(cases.counts.sum(axis=1) - cases.counts[:, counts.argmax()])
    probabilities = np.maximum(counts / counts.sum(), _LEAST_PROBABILITY)
    return np.asarray(cases.counts @ -np.log2(probabilities))


def _level(cases: Cases, candidates: list[Premise], costs: np.ndarray, room: int) -> list[Premise]:
    """Return the rules that correct the levels before, heaviest first, and update `costs`."""
    sums = cases.tally(candidates, np.column_stack([cases.counts, costs]))
    counts, totals = sums[:, :-1], sums[:, :-1].sum(axis=1)
    rule_costs = totals - counts.max(axis=1) if cases.deterministic else bits(counts)
    hopeful = np.flatnonzero(sums[:, -1] - rule_costs > cases.mdl_penalty)
    weights = counts[hopeful].max(axis=1) / totals[hopeful]
    level: list[Premise] = []
    free = np.ones(len(costs), bool)
    for place in hopeful[np.lexsort((-totals[hopeful], -weights))]:
        rows = cases.cover(candidates[place])
        if len(level) < room and costs[taken := rows & free].sum() > cases.mdl_penalty:
            new = _costs(cases, rows)
            if (costs - new)[taken].sum() > cases.mdl_penalty:
                level.append(candidates[place])
                costs[taken], free[taken] = new[taken], False
    return level


def query(rules: Sequence[Leaf], case: Sequence[Condition]) -> Leaf:
    """Return the first rule whose premise the case meets."""
    return next(rule for rule in rules if set(rule.premise or ()) <= set(case))


def revise(rules: Sequence[Leaf], case: Sequence[Condition], label: int) -> list[Leaf]:
    """Make `case`, which has a condition on every test, give `label`. No other case changes."""
    if not case:
        return [Leaf([label], [1.0], 1, [])]
    rules = [rule for rule in rules if set(rule.premise or ()) != set(case)]
    if query(rules, case).labels == [label]:
        return rules
    return [Leaf([label], [1.0], 1, list(case)), *rules]
