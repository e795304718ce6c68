"""Explain each birth: as a change of type, as the child of something nearby, or by its place.

This is a greedy set cover. A cause that explains n births, in m trials, scores the
log-likelihood ratio `n log((n / m) / background)` less a penalty, where the background is the
child's birth rate per cell and tick. The best cause takes its births, until none scores above 0.
Births without a parent get one rule for each type.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import MAX_BIRTH_RULES, Anchor
from fml.models.objects.compiled.fitting.survey import BEARS_NEARBY, BECOMES, PLACE
from fml.models.objects.schema import WORLD, BirthRule, Schema
from fml.models.objects.survey import Survey
from fml.models.objects.transitions import Transitions

_NEARBY_PLACES = 8  # how much vaguer "somewhere near the parent" is than one exact place
_CAUSE = "child", "kind", "parent", "anchor", "dx", "dy"


def find_parents(transitions: Transitions, found: Survey, schema: Schema) -> set[int]:
    """Set a schema's birth rules and its types' successors.

    Return the types that were seen to move as they changed type.
    """
    links, rules, moved = found.causes, list[BirthRule](), set[int]()
    keys = np.column_stack([links[name] for name in _CAUSE]) @ np.sqrt([2, 3e3, 5e5, 7e8, 11, 13e2])
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # of equally good causes, the one that was listed first wins
    causes, numbers = links[firsts[order]], np.argsort(order)[numbers]
    score, orphans = _scorer(transitions, found, causes), [links[:0]]
    places, rows = links[links["kind"] == PLACE], np.arange(len(links))
    unexplained = np.ones(len(places) + 1, bool)
    while len(rows) and len(rules) < MAX_BIRTH_RULES - len(schema.types):
        scores = score(np.bincount(numbers[rows], links["cases"][rows], len(causes)))
        best = int(scores.argmax())
        if scores[best] <= 0:
            break
        cause, covered = causes[best], links[rows[numbers[rows] == best]]
        parent, child, spent = int(cause["parent"]), int(cause["child"]), numbers[rows] == best
        if cause["kind"] == BECOMES:
            covered = covered[np.argsort(covered["moved"], kind="stable")]
            covered = covered[np.unique(covered["source"], return_index=True)[1]]
            schema.types[parent].successors |= 1 << child
            moved |= {parent} if covered["moved"].any() else set()
            taken = np.isin(links["source"][rows], covered["source"])
            spent |= taken & (links["kind"][rows] == BECOMES)
        elif cause["kind"] == PLACE:
            orphans.append(covered)
        else:
            offset = float(cause["dx"]) + 0.0, float(cause["dy"]) + 0.0
            rules.append(BirthRule(parent, child, Anchor(cause["anchor"]), offset))
            schema.types[child].moves_at_birth |= bool(cause["kind"] == BEARS_NEARBY)
        unexplained[covered["birth"]] = False
        rows = rows[unexplained[links["birth"][rows]] & ~spent]

    left = np.concatenate([*orphans, places[unexplained[places["birth"]]]])
    for child in np.unique(left["child"]).tolist():
        spots = Counter(left[left["child"] == child][["dx", "dy"]].tolist())
        rules.append(BirthRule(WORLD, child, Anchor.PLACE, spots.most_common(1)[0][0]))
    schema.births = sorted(dict.fromkeys(rules), key=lambda rule: rule.parent)
    return moved


def _scorer(
    transitions: Transitions, found: Survey, causes: Any
) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from the number of births that each cause would explain to its score."""
    child, kind, parent = causes["child"], causes["kind"], causes["parent"]
    steps = np.count_nonzero(transitions.ticks["follows"])
    boards = np.array([each.board for each in transitions.episodes], float)
    cells = np.average(
        boards[:, 0] * boards[:, 1] / boards[:, 2] ** 2, 0, np.diff(transitions.first_frames)
    )
    background = np.maximum(transitions.born[child], 1) / (steps * cells)
    trials = np.where(kind == BECOMES, transitions.removed[parent], found.lives[parent])
    trials[kind == BEARS_NEARBY] *= _NEARBY_PLACES
    trials[kind == PLACE] = steps
    penalties = np.where(kind == PLACE, np.log(cells), 1)
    avatars = np.isin(transitions.categories, "avatar")
    penalties[(kind == BECOMES) & avatars[child] & avatars[parent]] = -np.inf  # so it goes first

    def score(counts: np.ndarray) -> np.ndarray:
        some = np.maximum(counts, 1)
        gains = some * np.log(some / np.maximum(trials, some) / background)
        return np.where(counts > 0, gains - penalties, 0)

    return score
