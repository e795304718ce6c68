"""Choose the tests of association rules: those in the frequent patterns of each effect.

A pattern is a set of items that many of an effect's cases have, and few others. Patterns grow level
by level, as in Apriori, but among thousands of items only a beam of the best goes on. Each item
must raise the confidence, and is worth the bits that this saves, less its cost. The cases of the
best pattern are set aside, and the effect's other cases are mined again.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from fml.models.induction.candidates import REUSE_BITS, Candidates, Rows, Selection, best_of
from fml.models.induction.cases import Premise, Reals

MOST_EFFECTS = 24  # rarer ones are only among the outcomes of other rules
_BEAM = 4
_LONGEST = 6
_LEAST_SUPPORT = 0.02  # of the effect's cases that no pattern has yet
_MOST_DEBT = 14.0  # bits that a pattern may cost beyond what it saves, and still grow
_MOST_PATTERNS = 16  # of one effect


class _Pattern(NamedTuple):
    gain: float
    items: tuple[int, ...]


def pattern_tests(candidates: Candidates, most: int) -> Selection:
    """Mine each effect but the default, which is what happens where no pattern holds.

    That is the commonest label or the first, "nothing happens", whichever takes fewer bits.
    """
    labels = np.argsort(-candidates.totals(candidates.everything), kind="stable")[:MOST_EFFECTS]
    defaults = dict.fromkeys([labels[0], 0])
    trials = (_covering(candidates, labels[labels != it], most) for it in defaults)
    return min(trials, key=lambda it: it.bits)


def _covering(candidates: Candidates, effects: np.ndarray, most: int) -> Selection:
    """Cover each effect's cases with patterns, and return their tests by the bits they save."""
    costs, worth, used = candidates.costs.copy(), Counter[int](), dict[int, Rows]()
    rules: dict[Premise, Rows] = {}
    for effect in effects:
        miner, left = _Miner(candidates, effect, costs), candidates.everything
        for _ in range(_MOST_PATTERNS):
            if len(used) > 2 * most or not (pattern := miner.best(left)).items:
                break
            for item in pattern.items:
                test, rows = item // 2, left & candidates.cover(set(pattern.items) - {item})
                worth[test] += round(miner.saved(item, rows))
                used[test], costs[test] = rows | used.get(test, False), min(costs[test], REUSE_BITS)
            rules[pattern.items] = candidates.cover(pattern.items)
            left = left & ~rules[pattern.items]
    bits = candidates.list_length(rules | {(): candidates.everything})
    return Selection(bits, {test: used[test] for test, _ in worth.most_common(most)})


class _Miner:
    """Finds the patterns of one effect."""

    def __init__(self, candidates: Candidates, effect: int, costs: Reals) -> None:
        self._candidates, self._effect, self._costs = candidates, effect, costs

    def best(self, left: Rows) -> _Pattern:
        """Return the pattern that saves most in some cases, which is empty if none does."""
        best = _Pattern(0.0, ())
        beam, least = [best], _LEAST_SUPPORT * self._totals(left)[0]
        for _ in range(_LONGEST):
            longer = [it for old in beam for it in self._longer(old, left, least, best.gain)]
            distinct: dict[frozenset[int], _Pattern] = {}
            for pattern in sorted(longer, key=lambda it: -it.gain):
                distinct.setdefault(frozenset(pattern.items), pattern)
            beam = list(distinct.values())[:_BEAM]
            best = max([best, *beam], key=lambda it: it.gain)
            beam = [it for it in beam if it.gain > -_MOST_DEBT]
        return self._shortened(best, left)

    def saved(self, item: int, rows: Rows) -> float:
        """Return the bits that an item saves in some cases."""
        part = self._totals(rows & self._candidates.cover([item]))
        return max(0.0, float(self._candidates.saved(part, self._totals(rows))))

    def _longer(self, pattern: _Pattern, left: Rows, least: float, goal: float) -> list[_Pattern]:
        """Return the best patterns with one more item, unless none could save `goal` bits."""
        candidates = self._candidates
        rows = left & candidates.cover(pattern.items)
        whole = self._totals(rows)[:, None]
        if not whole.all() or pattern.gain + candidates.length(whole)[0] <= goal:
            return []
        passed = self._against_the_rest(candidates.counts(rows))
        negated = passed[0] * whole[1] < passed[1] * whole[0]
        frequent = np.where(negated, whole[0] - passed[0], passed[0]) >= least
        gains = np.where(frequent, candidates.saved(passed, whole) - self._costs, -np.inf)
        return [
            _Pattern(
                round(pattern.gain + gains[test], 6),
                (*pattern.items, 2 * test + int(negated[test])),
            )
            for test in best_of(gains, candidates.columns, _BEAM)
        ]

    def _shortened(self, pattern: _Pattern, left: Rows) -> _Pattern:
        """Drop each item that the others have made needless."""
        items = pattern.items
        for item in pattern.items:
            others = tuple(it for it in items if it != item)
            if not self.saved(item, left & self._candidates.cover(others)):
                items = others
        return pattern._replace(items=items)

    def _totals(self, rows: Rows) -> Reals:
        return self._against_the_rest(self._candidates.totals(rows))

    def _against_the_rest(self, counts: Reals) -> Reals:
        return np.stack([counts[self._effect], counts.sum(axis=0) - counts[self._effect]])
