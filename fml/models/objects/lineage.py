"""Explain each birth: as a change of type, as the child of something nearby, or by its place.

This is a greedy set cover. A cause that explains n births, in m trials, scores the
log-likelihood ratio `n log((n / m) / background)` less a penalty, where the background is the
child's birth rate per cell and tick. The best cause takes its births, until none scores above 0.
The first pick is undone if the others then score more: a bullet is there whenever anything turns
into loot, but it is the victims that do. Births without a parent get one rule for each type.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from fml.models.core.table import Integers
from fml.models.objects.compiled.codes import MAX_BIRTH_RULES, Anchor
from fml.models.objects.compiled.fitting.survey import BEARS_NEARBY, BECOMES, PLACE
from fml.models.objects.schema import WORLD, BirthRule, Schema
from fml.models.objects.survey import Survey
from fml.models.objects.transitions import Transitions

_NEARBY_PLACES = 8  # how much vaguer "somewhere near the parent" is than one exact place
_MARGIN = 10.0  # of score; by less, several narrow causes do not replace a general one
_OWN_SHARE = 0.25  # of the births that a change of type fits; a replay would give it the others too
_CAUSE = "child", "kind", "parent", "anchor", "dx", "dy"


def find_parents(transitions: Transitions, found: Survey, schema: Schema) -> set[int]:
    """Set a schema's birth rules and its types' successors.

    Return the types that were seen to move as they changed type.
    """
    links, rules, moved = found.causes, list[BirthRule](), set[int]()
    cover = _Cover(transitions, found)
    for child in np.unique(links["child"]).tolist():
        cover.reconsider(np.flatnonzero(links["child"] == child))
    places, orphans = links[links["kind"] == PLACE], [links[:0]]
    unexplained = np.ones(len(places) + 1, bool)
    picks = cover.picks(np.arange(len(links)))
    for number, _, covered in islice(picks, MAX_BIRTH_RULES - len(schema.types)):
        cause = cover.causes[number]
        parent, child = int(cause["parent"]), int(cause["child"])
        if cause["kind"] == BECOMES:
            schema.types[parent].successors |= 1 << child
            moved |= {parent} if covered["moved"].any() else set()
        elif cause["kind"] == PLACE:
            orphans.append(covered)
        else:
            offset = float(cause["dx"]) + 0.0, float(cause["dy"]) + 0.0
            rules.append(BirthRule(parent, child, Anchor(cause["anchor"]), offset))
            schema.types[child].moves_at_birth |= bool(cause["kind"] == BEARS_NEARBY)
        unexplained[covered["birth"]] = False
    left = np.concatenate([*orphans, places[unexplained[places["birth"]]]])
    for child in np.unique(left["child"]).tolist():
        spots = Counter(left[left["child"] == child][["dx", "dy"]].tolist())
        rules.append(BirthRule(WORLD, child, Anchor.PLACE, spots.most_common(1)[0][0]))
    schema.births = sorted(dict.fromkeys(rules), key=lambda rule: rule.parent)
    return moved


class _Cover:
    """Picks among the distinct `causes`. A link is one possible cause of one birth."""

    def __init__(self, transitions: Transitions, found: Survey) -> None:
        links = self._links = found.causes
        salts = np.sqrt([2, 3e3, 5e5, 7e8, 11, 13e2])
        keys = np.column_stack([links[name] for name in _CAUSE]) @ salts
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(firsts)  # of equally good causes, the one that was listed first wins
        self.causes, self._numbers = links[firsts[order]], np.argsort(order)[numbers]
        self._score = _scorer(transitions, found, self.causes)
        self._allowed = np.ones(len(self.causes), bool)

    def reconsider(self, rows: Integers) -> None:
        """Rule out the best cause of some links' births, if the others do better without it."""
        if picks := list(self.picks(rows)):
            self._allowed[picks[0][0]] = False
            without = sum(score for _, score, _ in self.picks(rows))
            self._allowed[picks[0][0]] = without <= sum(score for _, score, _ in picks) + _MARGIN

    def picks(self, rows: Integers) -> Iterator[tuple[int, float, Any]]:
        """Yield the causes that cover some links' births: the number, its score and its links."""
        links, numbers = self._links, self._numbers
        least = _OWN_SHARE * np.bincount(numbers[rows], links["cases"][rows], len(self.causes))
        least *= self.causes["kind"] == BECOMES
        while len(rows):
            counts = np.bincount(numbers[rows], links["cases"][rows], len(self.causes))
            counts *= counts >= least
            scores = self._score(counts * self._allowed)
            best = int(scores.argmax())
            if scores[best] <= 0:
                return
            spent = numbers[rows] == best
            covered = links[rows[spent]]
            if self.causes[best]["kind"] == BECOMES:  # a sprite becomes only one other
                covered = covered[np.argsort(covered["moved"], kind="stable")]
                covered = covered[np.unique(covered["source"], return_index=True)[1]]
                taken = np.isin(links["source"][rows], covered["source"])
                spent |= taken & (links["kind"][rows] == BECOMES)
            yield best, float(scores[best]), covered
            rows = rows[~np.isin(links["birth"][rows], covered["birth"]) & ~spent]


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
