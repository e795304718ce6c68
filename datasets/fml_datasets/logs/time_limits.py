"""Tell time limits from terminations in a log whose `done` marks both.

A limit ends many episodes at one greatest length, in states from which other episodes go on.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fml_datasets.logs.cells import Mask, Reals
from fml_datasets.logs.comparing import Indices, among, distances, subsample
from fml_datasets.logs.resets import Steps

_SIGNIFICANCE = 0.01
_FEW_VALUES = 12  # a sensor with no more is compared exactly, and any other by distance
_MOST_KNOWN, _MOST_JUDGED = 5_000, 200  # transitions
_GOAL_SENSORS = 3  # a goal is looked for in the ranges of so many
_STRAYS = 0.25  # steps that go on within those ranges, for each ending
_LEAST_CONTRADICTIONS = 5


class Runs(NamedTuple):
    """Stretches of rows that follow from each other. Each array is `[runs]`."""

    lasts: Indices  # the row of its last action
    lengths: Indices  # in actions
    is_partial: Mask  # the start of its episode may be missing


def cut_by_limit(steps: Steps, runs: Runs) -> Mask:
    """Mark the runs that are flagged as terminated, but only reached the time limit."""
    ended, limit = steps.terminated[runs.lasts], runs.lengths.max(initial=0)
    at_limit = ended & (runs.lengths == limit)
    if limit < 2 or not _is_common(runs.lengths, ended, at_limit):
        return np.zeros(len(ended), bool)
    endings = _Endings(steps, runs)
    if endings.are_at_a_goal(runs.lasts[at_limit]) or not endings.recur(runs.lasts[at_limit]):
        return np.zeros(len(ended), bool)
    earlier = ended & ~at_limit & ~runs.is_partial
    unexplained = ended & ~endings.are_terminal(runs.lasts, runs.lasts[earlier])
    partial = unexplained & ~at_limit & runs.is_partial
    if partial.any() and not (unexplained & earlier).any() and endings.recur(runs.lasts[partial]):
        at_limit |= partial
    return np.asarray(at_limit & unexplained)


def contradicted_endings(steps: Steps) -> Mask:
    """Mark the endings whose very transition goes on in another row, if there are several such."""
    assert steps.nexts is not None
    if not steps.terminated.any():
        return steps.terminated
    whole = np.column_stack([steps.states, steps.actions, steps.rewards, steps.nexts])
    marked = steps.terminated & among(whole, whole[~steps.flagged])
    return np.asarray(marked & (marked.sum() >= _LEAST_CONTRADICTIONS))


def _is_common(lengths: Indices, ended: Mask, at_limit: Mask) -> bool:
    """Tell whether more episodes tie for the longest than the hazard before that step explains."""
    limit = lengths.max()
    half = (limit - 1) // 2
    at_risk = (np.minimum(lengths, limit - 1) - half).clip(0).sum()
    hazard = (ended & (half < lengths) & (lengths < limit)).sum() / at_risk
    return bool(at_limit.any() and hazard ** (at_limit.sum() - 1) < _SIGNIFICANCE)


class _Endings:
    """Compares transitions with those after which an episode went on."""

    def __init__(self, steps: Steps, runs: Runs) -> None:
        goes_on = (steps.actions >= 0) & ~steps.flagged
        goes_on[runs.lasts] = False
        self._inner, self._rewards = np.flatnonzero(goes_on), steps.rewards
        parts, texts = [steps.states, steps.actions[:, None] * 1.0], [*steps.is_text, True]
        results = _results(steps, runs)
        self._has_results = not np.isnan(results[steps.terminated & (steps.actions >= 0)]).any()
        if self._has_results:
            parts, texts = [*parts, results], [*texts, *steps.is_text]
        self._values = np.column_stack(parts)  # [rows, features]
        self._outcomes = results if self._has_results else self._values
        counts = np.array([len(pd.unique(it)) for it in self._values[self._inner].T])
        is_whole = (self._values[self._inner] % 1 == 0).all(axis=0)
        self._is_discrete = np.array(texts) | (is_whole & (counts <= _FEW_VALUES))

    def are_at_a_goal(self, rows: Indices) -> bool:
        """Tell whether their rewards, or the ranges of a few features, set these steps apart."""
        if self._rewards[rows].min() > self._rewards[self._inner].max():
            return True
        columns = zip(self._values.T, self._is_discrete, strict=True)
        inside = np.array([_within(it[self._inner], it[rows], exact) for it, exact in columns])
        for _ in range(_GOAL_SENSORS):
            inside = inside[:, inside[inside.sum(axis=1).argmin()]]
        return bool(inside.shape[1] <= _STRAYS * len(rows))

    def recur(self, rows: Indices) -> bool:
        """Tell whether many of these steps are nearer to one that goes on than to each other.

        Discrete features must be equal. Steps that repeat may be goals only if they are few.
        """
        rows, discrete = subsample(rows, _MOST_JUDGED), self._is_discrete
        distinct = rows[np.unique(self._values[rows], axis=0, return_index=True)[1]]
        rows = distinct if len(distinct) > _FEW_VALUES else rows
        exact, real = self._values[:, discrete], self._values[:, ~discrete]
        alike = self._inner[among(exact[self._inner], exact[rows])]
        if not len(alike):
            return False
        others = np.concatenate([rows, subsample(alike, _MOST_KNOWN)])
        apart = distances(real[rows], real[others], np.zeros(real.shape[1], bool))
        for column in exact.T:
            apart[column[rows, None] != column[others]] = np.inf
        np.fill_diagonal(apart, np.inf)
        to_ending, to_inner = (it.min(axis=1) for it in np.split(apart, [len(rows)], axis=1))
        return bool((np.isfinite(to_inner) & (to_inner <= to_ending)).mean() > _STRAYS)

    def are_terminal(self, rows: Indices, sure: Indices) -> Mask:
        """Mark the steps that share with the `sure` endings what no step that goes on has.

        That is the whole result, or one value of it. A sparse reward needs no such ending.
        """
        outcomes, inner, rewards = self._outcomes, self._inner, self._rewards
        marked = among(outcomes[rows], outcomes[sure]) & ~among(outcomes[rows], outcomes[inner])
        marked |= (rewards[rows] > rewards[inner].max()) & (np.ptp(rewards[inner]) == 0)
        for values, exact in zip(
            [*self._values.T, rewards], [*self._is_discrete, False], strict=True
        ):
            if exact:
                marked |= np.isin(values[rows], np.setdiff1d(values[sure], values[inner]))
            for signed in () if exact else (values, -values):
                beyond = signed > signed[inner].max()
                marked |= beyond[rows] & beyond[sure].any()
        return marked


def _results(steps: Steps, runs: Runs) -> Reals:
    """Return `[rows, sensors]` of next values, with NaN where they are unknown."""
    results = np.roll(steps.states, -1, axis=0)
    results[runs.lasts[np.append(steps.actions, 0)[runs.lasts + 1] >= 0]] = np.nan
    return results if steps.nexts is None else np.where(np.isnan(steps.nexts), results, steps.nexts)


def _within(values: Reals, others: Reals, exact: bool) -> Mask:
    """Mark the values that are among the others or, unless `exact`, in their range."""
    return np.isin(values, others) if exact else (others.min() <= values) & (values <= others.max())
