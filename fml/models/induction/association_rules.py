"""Mine association rules for each effect from its own cases, and put them in order."""

import warnings

import numpy as np
import pandas as pd

from fml.models.core.table import Tree
from fml.models.induction.cases import Cases, Premise, Reals, bits, bits_saved
from fml.models.induction.rule_lists import MOST_RULES, finish

with warnings.catch_warnings():  # mlxtend changes the process's filters on import
    from mlxtend.frequent_patterns import apriori

_MOST_EFFECTS = 24  # rarer ones are only among the chances of other rules
_MOST_TRANSACTIONS = 200  # distinct ones of an effect, the commonest


def mine(cases: Cases, longest: int) -> Tree:
    """Take the certain rules, count again on the cases left, and so on; then take the rest."""
    cases.require_room(longest)
    effects = np.argsort(-cases.counts.sum(axis=0), kind="stable")[:_MOST_EFFECTS]
    found = {it for effect in effects for it in _item_sets(cases, effect, longest)}
    premises = sorted(found | {()}, key=lambda it: (len(it), it))
    places = {premise: place for place, premise in enumerate(premises)}
    shorter = np.zeros((len(premises), longest), int)
    for place, premise in enumerate(premises):
        for at in range(len(premise)):
            shorter[place, at] = places[premise[:at] + premise[at + 1 :]]

    left = cases.counts.copy()
    chosen: list[Premise] = []
    while bits(left.sum(axis=0)) > cases.price and len(chosen) < MOST_RULES:
        known = len(chosen)
        ranked, certain = _ranked(cases, cases.tally(premises, left), shorter, effects)
        for group in (ranked[certain], ranked[~certain]):
            for place in group if len(chosen) == known else ():
                rows = cases.cover(premises[place])
                if (
                    len(chosen) < MOST_RULES
                    and bits_saved(left[rows].sum(0), left.sum(0)) > cases.price
                ):
                    chosen.append(premises[place])
                    left[rows] = 0
        if len(chosen) == known:
            break
    return finish(cases, chosen)


def _item_sets(cases: Cases, effect: int, longest: int) -> list[Premise]:
    """Support counts among the effect's own cases, and one is enough, so a rare effect survives."""
    own = np.flatnonzero(cases.counts[:, effect])
    own = own[np.argsort(-cases.counts[own, effect], kind="stable")[:_MOST_TRANSACTIONS]]
    if not cases.tests:
        return []
    transactions = pd.DataFrame(cases.items[:, own].T)
    found = apriori(transactions, min_support=0.5 / len(own), max_len=longest)
    return [tuple(sorted(map(int, items))) for items in found["itemsets"]]


def _ranked(
    cases: Cases, counts: Reals, shorter: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the premises that beat each shorter one, best first, and mark the certain ones."""
    totals, rules = counts.sum(axis=1), []
    for effect in effects:
        hits = counts[:, effect]
        split, confidence = np.stack([hits, totals - hits], axis=1), hits / np.maximum(totals, 1)
        own = np.flatnonzero((confidence[:, None] > confidence[shorter]).all(axis=1))
        own = own[(bits_saved(split[own, None], split[shorter[own]]) > cases.price).all(axis=1)]
        idle, length = cases.labels[effect] == 0, np.count_nonzero(shorter[own], axis=1)
        keys = zip(-confidence[own], length, -hits[own], own, strict=True)
        rules += [(doubt, idle, *rest) for doubt, *rest in keys]
    rules.sort()
    return np.array([it[-1] for it in rules], int), np.array([it[0] == -1 for it in rules], bool)
