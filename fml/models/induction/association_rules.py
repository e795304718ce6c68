"""Mine association rules (Dockhorn, Saxton and Kruse, 2020), and order them as a decision list.

    support = P(premise | effect)        confidence = P(effect | premise)

Apriori finds the premises of each effect among that effect's cases alone, so a rare effect is not
lost to a support threshold. A rule competes only if, against each premise with one condition less,
it raises the confidence and saves more bits than the MDL penalty.
"""

import warnings

import numpy as np
import pandas as pd

from fml.models.core.table import Tree
from fml.models.induction.cases import Cases, Premise, Reals, bits, bits_saved
from fml.models.induction.frequent_patterns import MOST_EFFECTS
from fml.models.induction.rule_lists import MOST_RULES, finish

with warnings.catch_warnings():  # mlxtend changes the process's filters on import
    from mlxtend.frequent_patterns import apriori

_MOST_TRANSACTIONS = 200  # distinct ones of an effect, the commonest


def mine(cases: Cases, longest: int) -> Tree:
    """Return the rules of up to `longest` conditions, by sequential covering.

    Each round takes the rules with confidence 1 or, if there are none, the others. It removes the
    cases that they cover, and counts again.
    """
    cases.require_room(longest)
    effects = np.argsort(-cases.counts.sum(axis=0), kind="stable")[:MOST_EFFECTS]
    item_sets = {it for effect in effects for it in _item_sets(cases, effect, longest)}
    premises = sorted(item_sets | {()}, key=lambda it: (len(it), it))
    places = {premise: place for place, premise in enumerate(premises)}
    shorter = np.zeros((len(premises), longest), int)
    for place, premise in enumerate(premises):
        for at in range(len(premise)):
            shorter[place, at] = places[premise[:at] + premise[at + 1 :]]

    left = cases.counts.copy()
    chosen: list[Premise] = []
    while bits(left.sum(axis=0)) > cases.mdl_penalty and len(chosen) < MOST_RULES:
        known = len(chosen)
        ranked, certain = _ranked(cases, cases.tally(premises, left), shorter, effects)
        for group in (ranked[certain], ranked[~certain]):
            for place in group:
                rows = cases.cover(premises[place])
                saved = bits_saved(left[rows].sum(0), left.sum(0))
                if saved > cases.mdl_penalty:
                    chosen.append(premises[place])
                    left[rows] = 0
                if len(chosen) == MOST_RULES:
                    break
            if len(chosen) > known:
                break
        if len(chosen) == known:
            break
    return finish(cases, chosen)


def _item_sets(cases: Cases, effect: int, longest: int) -> list[Premise]:
    """Return the premises that hold in at least one of an effect's commonest cases."""
    rows = np.flatnonzero(cases.counts[:, effect])
    rows = rows[np.argsort(-cases.counts[rows, effect], kind="stable")[:_MOST_TRANSACTIONS]]
    if not cases.tests:
        return []
    transactions = pd.DataFrame(cases.items[:, rows].T)
    frequent = apriori(transactions, min_support=0.5 / len(rows), max_len=longest)
    return [tuple(sorted(map(int, items))) for items in frequent["itemsets"]]


def _ranked(
    cases: Cases, counts: Reals, shorter: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the premises that beat each shorter one, best first, and mark the certain ones.

    `counts` is [premises, labels]. `shorter` is [premises, longest]: the places of a premise
    without each of its items, padded with that of the empty premise.
    """
    totals, rules = counts.sum(axis=1), []
    for effect in effects:
        hits = counts[:, effect]
        split, confidence = np.stack([hits, totals - hits], axis=1), hits / np.maximum(totals, 1)
        better = np.flatnonzero((confidence[:, None] > confidence[shorter]).all(axis=1))
        saved = bits_saved(split[better, None], split[shorter[better]])
        better = better[(saved > cases.mdl_penalty).all(axis=1)]
        idle, length = cases.labels[effect] == 0, np.count_nonzero(shorter[better], axis=1)
        keys = zip(-confidence[better], length, -hits[better], better, strict=True)
        rules += [(first, idle, *rest) for first, *rest in keys]
    rules.sort()
    return np.array([it[-1] for it in rules], int), np.array([it[0] == -1 for it in rules], bool)
