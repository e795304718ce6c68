"""Give each case one label, where the data only says how well each label would explain it.

This is learning from partial labels, by stochastic expectation maximisation (Celeux and Diebolt,
1985). A sparse distribution over the labels is fitted to all cases together, and each case draws a
label from its posterior. Then, in turns, a tree is grown on those labels, a distribution is fitted
to each of its leaves, and the labels are drawn again. Starting from one leaf favours the simplest
explanation: "always tries to move" before "stays whenever a wall is ahead". The first tree is also
grown on just the cases that show whether anything happened, and the likelier of the two is used.
"""

from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Integers, Split, Tree
from fml.models.induction.compiled.mixtures import Reals, fit_mixture
from fml.models.induction.drafting import Drafter

_LABEL_BITS = 3.0  # that a label must save in a leaf, and more if it is rare elsewhere
_SPLIT_BITS = 4.0
_NEGLIGIBLE = 0.2  # of the best label's posterior; one below is never drawn


class PartialLabels:
    """`likelihoods` is [cases, labels], and `cases` how many real ones each stands for.

    `costs` has any further bits of each label.
    """

    def __init__(self, likelihoods: Reals, cases: Reals, costs: Sequence[float]) -> None:
        self._likelihoods, self._cases, self._costs = (
            likelihoods,
            cases,
            _LABEL_BITS + np.array(costs),
        )
        rng = np.random.default_rng(0)
        keys = likelihoods @ rng.random(likelihoods.shape[1])
        _, firsts, self._patterns = np.unique(keys, return_index=True, return_inverse=True)
        self._distinct, self._draws = likelihoods[firsts], rng.random(len(cases))
        self._is_sure = (likelihoods[:, 0] == 0) | (likelihoods[:, 1:] < _NEGLIGIBLE).all(axis=1)
        self.ambiguous = bool((np.count_nonzero(self._distinct, axis=1) > 1).any())

    def first_guess(self, groups: Integers) -> Integers:
        """Return labels that are drawn from one distribution for each group of cases."""
        if not self.ambiguous:
            return np.asarray(self._likelihoods.argmax(axis=1))
        overall = np.full(self._likelihoods.shape[1], 1 / self._likelihoods.shape[1])
        distinct, numbers = np.unique(groups, return_inverse=True)
        shares = [self._fit(sums, overall)[1] for sums in self._sums(numbers, len(distinct))]
        return self._draw(np.array(shares)[numbers], overall)

    def refine(
        self, search: Drafter, labels: Integers, rounds: Sequence[np.ndarray | None]
    ) -> Integers:
        """Return better labels. Each of `rounds` marks the features that its tree may read."""
        settled = None
        for turn, allowed in enumerate(rounds):
            if settled is not None and allowed is settled:
                continue
            counts = np.bincount(labels, self._cases, self._likelihoods.shape[1])
            overall, (tree, leaves) = (counts + 0.1) / counts.sum(), search.grow(labels, allowed)
            bits, priors = self._priors(tree, leaves, overall)
            if turn == 0 and len(tree) > 3 and self._is_sure.any():
                other = self._priors(*search.grow(labels, allowed, self._is_sure), overall)
                priors = other[1] if other[0] <= bits else priors
            earlier, labels = labels, self._draw(priors, overall)
            settled = allowed if np.array_equal(earlier, labels) else None
        return labels

    def _priors(self, tree: Tree, leaves: Integers, overall: Reals) -> tuple[float, Reals]:
        """Return a tree's bits and each case's distribution, after pruning by the likelihood.

        A split may owe its gain to the drawn labels alone. Its leaves then share one distribution.
        """
        sums = self._sums(leaves, len(tree))
        bits = np.zeros(len(tree))  # of the real cases
        shares = np.zeros((len(tree), len(overall)))
        below = [[index] for index in range(len(tree))]
        for index, node in reversed(list(enumerate(tree))):
            apart = np.inf
            if isinstance(node, Split):
                sums[index] = sums[node.low] + sums[node.high]
                below[index] = below[node.low] + below[node.high]
                apart = bits[node.low] + bits[node.high] + _SPLIT_BITS * _cases_per_row(sums[index])
            together, shared = self._fit(sums[index], overall)
            bits[index] = min(apart, together)
            if together <= apart:
                shares[below[index]] = shared
        return float(bits[0]), shares[leaves]

    def _sums(self, groups: Integers, count: int) -> Reals:
        """Return [groups, 2, distinct likelihoods]: the sums of the cases and of their squares."""
        cells, size = groups * len(self._distinct) + self._patterns, count * len(self._distinct)
        sums = [np.bincount(cells, self._cases**power, size).reshape(count, -1) for power in (1, 2)]
        return np.stack(sums, axis=1)

    def _fit(self, sums: Reals, overall: Reals) -> tuple[float, Reals]:
        """Return the bits and the distribution of some cases. `overall` breaks ties."""
        used, shares, scale = np.flatnonzero(sums[0]), np.zeros(len(overall)), _cases_per_row(sums)
        likelihoods = np.ascontiguousarray(self._distinct[used].T)
        costs, scratch = (
            self._costs - np.log2(overall) / 4,
            (np.empty_like(shares), np.empty(len(used))),
        )
        bits = fit_mixture(likelihoods, sums[0, used] / scale, costs, shares, *scratch)
        return bits * scale, shares

    def _draw(self, priors: Reals, overall: Reals) -> Integers:
        """Draw from each posterior. A case that its prior rules out takes its likeliest label."""
        posteriors = priors * self._likelihoods
        posteriors[posteriors < _NEGLIGIBLE * posteriors.max(axis=1, keepdims=True)] = 0
        sums = posteriors.cumsum(axis=1)
        drawn = (sums > self._draws[:, None] * sums[:, -1:]).argmax(axis=1)
        best = (self._likelihoods * (1 + np.minimum(overall, 1))).argmax(axis=1)
        return np.asarray(np.where(sums[:, -1] > 0, drawn, best))


def _cases_per_row(sums: Reals) -> float:
    """Return the ratio of the real cases to the effective sample size (Kish, 1965)."""
    return float(sums[1].sum() / sums[0].sum())
