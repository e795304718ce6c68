"""Choose the tests of a knowledge base: those that state exceptions to its more general levels.

A draft of the base is built level by level, from the default on. A premise of the next level adds
one of all the tests to a rule, or to a premise that nearly became one. It takes its cases from
whichever more general rules had them, and is kept if that shortens the description. Rules that
later ones have made needless are dropped.
"""

import heapq
from collections import Counter

import numpy as np

from fml.models.induction.candidates import (
    REUSE_BITS,
    Candidates,
    Rows,
    Selection,
    best_of,
    deciders_of,
)
from fml.models.induction.cases import Premise, Reals

_LEVELS = 6
_NEAR_MISSES = 4  # premises of a level that are extended although they are no rules
_MOST_DEBT = 14.0  # bits that one of those may cost beyond what it saves
_MOST_RULES = 48


def exception_tests(candidates: Candidates, most: int) -> Selection:
    """Return the tests of the draft's rules, by the bits that those save."""
    draft, premises = _Draft(candidates), [Premise()]
    for _ in range(_LEVELS):
        premises = draft.add_level(premises, 2 * most)
    worth, used = Counter[int](), dict[int, Rows]()
    rules = draft.pruned()
    bits = candidates.list_length(rules)
    for premise in list(rules)[:-1]:
        saved = candidates.list_length(_without(rules, premise)) - bits
        for item in premise:
            worth[item // 2] += round(saved)
            used[item // 2] = candidates.cover(set(premise) - {item}) | used.get(item // 2, False)
    return Selection(bits, {test: used[test] for test, _ in worth.most_common(most)})


class _Draft:
    """A list of premises, in which the first that a case meets decides it."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates, self._costs = candidates, candidates.costs.copy()
        self._rules: dict[Premise, Rows] = {(): candidates.everything}

    def add_level(self, premises: list[Premise], most_tests: int) -> list[Premise]:
        """Add the exceptions that extend some premises, and return those to extend next."""
        candidates, general, level = self._candidates, self._rules, dict[Premise, Rows]()
        deciders, missed = deciders_of(general), list[tuple[float, Premise]]()
        queue = [(-np.inf, it) for it in sorted(premises)]  # by what each last promised
        while queue and len(self._rules) < _MOST_RULES:
            premise = heapq.heappop(queue)[1]
            gains = self._gains(premise, deciders)
            items = best_of(gains, candidates.columns.repeat(2), _NEAR_MISSES)
            longer = [(-gains[it], tuple(sorted((*premise, it)))) for it in items]
            if not longer or longer[0][0] >= 0:
                missed += longer
                continue
            (loss, new), *others = longer
            is_best = not queue or loss <= queue[0][0]
            heapq.heappush(queue, (loss, premise))
            if is_best:
                level[new], missed = candidates.cover(new), missed + others
                self._rules, deciders[level[new]] = level | general, -1
                tests = [item // 2 for item in new]
                self._costs[tests] = np.minimum(self._costs[tests], REUSE_BITS)
                if len({item // 2 for rule in self._rules for item in rule}) > most_tests:
                    return []
        near = dict.fromkeys(it for loss, it in sorted(missed) if loss < _MOST_DEBT)
        return [*level, *[it for it in near if it not in level][:_NEAR_MISSES]]

    def _gains(self, premise: Premise, deciders: np.ndarray) -> Reals:
        """Return [items]: the bits that the premise with one more item saves as a rule.

        `deciders` has each case's rule, or -1 if a rule of the new level has taken it.
        """
        candidates = self._candidates
        rows, gains = candidates.cover(premise) & (deciders >= 0), np.zeros(2 * len(self._costs))
        taken = np.zeros((candidates.kinds, len(gains)))
        owners = np.unique(deciders[rows])
        wholes = [candidates.totals(deciders == rule)[:, None] for rule in owners]
        if all(np.count_nonzero(it) < 2 for it in wholes):
            return gains - np.inf
        for rule, whole in zip(owners, wholes, strict=True):
            own = rows & (deciders == rule)
            passed = candidates.counts(own)
            part = np.stack([passed, candidates.totals(own)[:, None] - passed], axis=2)
            taken += (part := part.reshape(taken.shape))
            gains += candidates.length(whole) - candidates.length(whole - part)
        sizes = taken.sum(axis=0)
        gains -= candidates.length(taken) + self._costs.repeat(2)
        gains -= sum(self._costs[it // 2] for it in premise if premise not in self._rules)
        gains -= 1e-3 * (
            2 * sizes > candidates.totals(rows).sum()
        )  # an exception is the rarer side
        return np.where((sizes > 0) & (sizes < candidates.totals(rows).sum()), gains, -np.inf)

    def pruned(self) -> dict[Premise, Rows]:
        """Return the list without the rules and the conditions that save nothing."""
        rules, length = self._rules, self._candidates.list_length
        for premise in reversed(list(rules)[:-1]):
            if length(without := _without(rules, premise)) <= length(rules):
                rules = without
        for premise in list(rules):
            for item in premise:
                shorter = tuple(it for it in premise if it != item)
                trial = {shorter if it == premise else it: rows for it, rows in rules.items()}
                trial[shorter] = self._candidates.cover(shorter)
                if shorter not in rules and length(trial) <= length(rules):
                    rules, premise = trial, shorter
        return rules


def _without(rules: dict[Premise, Rows], premise: Premise) -> dict[Premise, Rows]:
    return {it: rows for it, rows in rules.items() if it != premise}
