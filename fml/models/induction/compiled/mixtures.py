"""Fit a sparse distribution over labels to cases that only give each label a likelihood.

It maximises `sum_i weight(i) log2(sum_y p(y) L(i, y) + UNEXPLAINED)`, less the cost of each label
in use. Labels are added greedily, expectation maximisation sets their probabilities, and a label
is dropped again if that pays.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry, kernel

UNEXPLAINED = 1e-3
_SHARES = (0.02, 0.2, 0.6)  # that are tried for a new label
_ROUNDS = 30  # of expectation maximisation

Reals = NDArray[np.float64]


@kernel
def _mix(likelihoods: Reals, weights: Reals, shares: Reals, mixed: Reals) -> float:
    """Fill `mixed` with each case's likelihood, and return the weighted sum of their logarithms."""
    mixed[:] = 0.0
    for label in range(len(shares)):
        for case in range(len(mixed) if shares[label] else 0):
            mixed[case] += shares[label] * likelihoods[label, case]
    total = 0.0
    for case in range(len(mixed)):
        total += weights[case] * math.log2(mixed[case] + UNEXPLAINED)
    return total


@kernel
def _maximise(likelihoods: Reals, weights: Reals, shares: Reals, mixed: Reals) -> float:
    """Improve `shares` in place, and return the log-likelihood."""
    reached = _mix(likelihoods, weights, shares, mixed)
    for _ in range(_ROUNDS):
        total = 0.0
        for label in range(len(shares)):
            expected = 0.0
            for case in range(len(mixed) if shares[label] else 0):
                expected += weights[case] * likelihoods[label, case] / (mixed[case] + 1e-9)
            shares[label] *= expected
            total += shares[label]
        for label in range(len(shares) if total else 0):
            shares[label] /= total
        earlier, reached = reached, _mix(likelihoods, weights, shares, mixed)
        if reached < earlier + 0.01:
            break
    return reached


@entry(ahead="f8[:, ::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[::1]")
def fit_mixture(
    likelihoods: Reals, weights: Reals, costs: Reals, shares: Reals, trial: Reals, mixed: Reals
) -> float:
    """Fill `shares`, and return the bits of the cases and of the labels in use.

    `likelihoods` is [labels, cases]; `trial` and `mixed` are scratch.
    """
    shares[:] = 0.0
    reached, is_first = -np.inf, True
    for _ in range(len(shares)):
        _mix(likelihoods, weights, shares, mixed)
        best, best_share, most = -1, 1.0, -np.inf
        for label in range(len(shares)):
            for index in range(0 if shares[label] else 1 if is_first else len(_SHARES)):
                share, total = 1.0 if is_first else _SHARES[index], -costs[label]
                for case in range(len(mixed)):
                    both = (1 - share) * mixed[case] + share * likelihoods[label, case]
                    total += weights[case] * math.log2(both + UNEXPLAINED)
                if total > most + 1e-6:
                    best, best_share, most = label, share, total
        if best < 0:
            break
        for label in range(len(shares)):
            trial[label] = best_share if label == best else (1 - best_share) * shares[label]
        total = _maximise(likelihoods, weights, trial, mixed)
        if total - costs[best] <= reached:
            break
        reached, is_first = total, False
        for label in range(len(shares)):
            shares[label] = trial[label]
    for dropped in range(len(shares) - 1, -1, -1):
        if 0 < shares[dropped] < 1 - 1e-9:
            for label in range(len(shares)):
                trial[label] = 0.0 if label == dropped else shares[label] / (1 - shares[dropped])
            total = _maximise(likelihoods, weights, trial, mixed)
            if total + costs[dropped] > reached:
                reached = total
                for label in range(len(shares)):
                    shares[label] = trial[label]
    for label in range(len(shares)):
        reached -= costs[label] if shares[label] else 0.0
    return -reached
