"""Choose the tests of a network: a Markov blanket, given which no other test tells of the label.

The search grows and shrinks, as IAMB does. The test that depends most on the label given the
blanket joins it, and members that the others make independent of the label leave. Dependence is the
conditional mutual information in bits, less those of the further probabilities and of naming the
test. A context is a combination of the blanket's values. Only those with a positive dependence
count, since a cause in a game mostly acts in one context alone.
"""

import math

import numpy as np
import pandas as pd

from fml.models.induction.candidates import Candidates, Rows, Selection
from fml.models.induction.cases import Reals

_MOST_CONTEXTS = 24  # in which a further test is sought: those that leave most unexplained
_MOST_DEBT = 14.0  # bits that the tests last added may cost beyond what they save
_CELLS_AT_ONCE = 2**14


def markov_blanket(candidates: Candidates, most: int) -> Selection:
    """Return the members of the blanket, in the order in which they joined."""
    search = _GrowShrink(candidates)
    blanket = search.shrunk(search.grown([], most))
    if len(again := search.grown(blanket, most)) > len(blanket):
        blanket = search.shrunk(again)
    bits = candidates.length(search.contexts(blanket)[1]).sum() + candidates.costs[blanket].sum()
    used = {test: search.uncertain([it for it in blanket if it != test]) for test in blanket}
    return Selection(round(float(bits), 6), used)


class _GrowShrink:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self._saved: dict[bytes, Reals] = {}  # by the cases of a context: what each test saves
        self._contexts: dict[tuple[int, ...], tuple[np.ndarray, Reals]] = {}  # by tests

    def grown(self, blanket: list[int], most: int) -> list[int]:
        """Add tests for as long as that pays, or may pay together with the next."""
        candidates, blanket, debt, paid = self._candidates, list(blanket), 0.0, len(blanket)
        while len(blanket) < most and debt <= _MOST_DEBT:
            contexts, counts = self.contexts(blanket)
            bits = candidates.length(counts) * (np.count_nonzero(counts, axis=0) > 1)
            worst = np.argsort(-bits, kind="stable")[: min(_MOST_CONTEXTS, np.count_nonzero(bits))]
            if not len(worst):
                break
            gains = _dependence(self._savings([contexts == it for it in worst]), len(bits))
            if gains.max() == -np.inf:  # as in an exact XOR: any split may show the next
                gains[self._splitting(contexts == worst[0])] = 0
            gains = (gains - candidates.costs).round(6)
            if gains[best := int(gains.argmax())] == -np.inf:
                break
            blanket, debt = [*blanket, best], max(0.0, debt - gains[best])
            paid = paid if debt else len(blanket)
        return blanket[:paid]

    def shrunk(self, blanket: list[int]) -> list[int]:
        """Remove the member that tells least given the others, while any tells too little."""
        while blanket:
            gains = [self._given_the_others(test, blanket) for test in blanket]
            if min(gains) > 0:
                break
            blanket = [it for it in blanket if it != blanket[int(np.argmin(gains))]]
        return blanket

    def uncertain(self, tests: list[int]) -> Rows:
        """Mark the cases whose label some tests leave open."""
        contexts, counts = self.contexts(tests)
        return np.asarray(np.count_nonzero(counts, axis=0)[contexts] > 1)

    def _given_the_others(self, test: int, blanket: list[int]) -> float:
        candidates = self._candidates
        contexts, counts = self.contexts([it for it in blanket if it != test])
        passed = candidates.tally(contexts, candidates.holds(test))
        gain = float(_dependence(candidates.saved(passed, counts), counts.shape[1]))
        return gain - float(candidates.costs[test]) / 2  # half, since the others take some credit

    def contexts(self, tests: list[int]) -> tuple[np.ndarray, Reals]:
        """Return each case's combination of some tests, and the counts: [labels, combinations]."""
        candidates, keys = self._candidates, np.zeros(len(self._candidates.labels), int)
        if (name := tuple(tests)) not in self._contexts:
            for test in tests:
                keys = 2 * keys + candidates.holds(test)
            contexts = pd.factorize(keys)[0]
            self._contexts[name] = contexts, candidates.tally(contexts, candidates.everything)
        return self._contexts[name]

    def _splitting(self, rows: Rows) -> np.ndarray:
        """Mark the tests that some of the cases pass, but not all."""
        passed = self._candidates.counts(rows).sum(axis=0)
        return np.asarray((passed > 0) & (passed < self._candidates.totals(rows).sum()))

    def _savings(self, contexts: list[Rows]) -> Reals:
        """Return [contexts, tests]: the bits that each test saves in each."""
        candidates, keys = self._candidates, [np.packbits(it).tobytes() for it in contexts]
        new = [(key, it) for key, it in zip(keys, contexts, strict=True) if key not in self._saved]
        at_once = 1 + _CELLS_AT_ONCE // (candidates.kinds * len(candidates.costs))
        for start in range(0, len(new), at_once):
            names, marks = zip(*new[start : start + at_once], strict=True)
            passed = np.stack(list(map(candidates.counts, marks)), axis=1)
            whole = np.stack(list(map(candidates.totals, marks)), axis=1)[..., None]
            self._saved.update(zip(names, candidates.saved(passed, whole), strict=True))
        return np.array([self._saved[it] for it in keys])


def _dependence(saved: Reals, contexts: int) -> Reals:
    """Sum the positive savings of the contexts, the first axis, or else take the least loss.

    Each must pay for being named among so many `contexts`.
    """
    saved = saved - math.log2(contexts)
    return np.asarray(np.maximum(saved, 0).sum(axis=0) + np.minimum(saved.max(axis=0), 0))
