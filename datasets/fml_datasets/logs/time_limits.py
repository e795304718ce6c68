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
_MOST_EXCEPTIONS = 0.25  # for each ending at a goal: steps that look like it and go on
_LEAST_DOUBTFUL = 5  # endings
_FOREST_ENDINGS, _FOREST_STEPS, _FOREST_FEATURES = 500, 20_000, 16  # the last at each split
_UNEXPECTED = 0.02  # probability of an ending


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
    endings, longest = _Endings(steps, runs.lasts), runs.lasts[at_limit]
    if endings.are_at_a_goal(longest) or not endings.resemble_inner_steps(longest):
        return np.zeros(len(ended), bool)
    earlier = ended & ~at_limit & ~runs.is_partial
    unexplained = ended & ~endings.are_terminal(runs.lasts, runs.lasts[earlier])
    partial = unexplained & ~at_limit & runs.is_partial
    may_be_cut = partial.any() and not (unexplained & earlier).any()
    if may_be_cut and endings.resemble_inner_steps(runs.lasts[partial]):
        at_limit |= partial
    return np.asarray(at_limit & unexplained)


def doubtful_endings(steps: Steps) -> Indices:
    """Return the endings of a shuffled buffer that may be time limits, if there are several such.

    Either their very transitions go on in other rows, or they are like steps that do.
    """
    assert steps.nexts is not None
    rows = np.flatnonzero(steps.terminated & (steps.actions >= 0))
    if len(rows) < _LEAST_DOUBTFUL or (steps.flagged | (steps.actions < 0)).all():
        return rows[:0]
    whole = np.column_stack([steps.states, steps.actions, steps.rewards, steps.nexts])
    if len(repeated := rows[among(whole[rows], whole[~steps.flagged])]) >= _LEAST_DOUBTFUL:
        return repeated
    endings = _Endings(steps, rows)
    rows = rows[~endings.have_a_value_of_their_own(rows, rows)]
    if len(rows) < _LEAST_DOUBTFUL or endings.are_at_a_goal(rows):
        return rows[:0]
    rows = subsample(rows, _FOREST_ENDINGS)
    rows = rows[endings.chances_of_ending(rows) < _UNEXPECTED]
    return rows if len(rows) >= _LEAST_DOUBTFUL else rows[:0]


def _is_common(lengths: Indices, ended: Mask, at_limit: Mask) -> bool:
    """Tell whether more episodes tie for the longest than the hazard before that step explains."""
    limit = lengths.max()
    half = (limit - 1) // 2
    at_risk = (np.minimum(lengths, limit - 1) - half).clip(0).sum()
    hazard = (ended & (half < lengths) & (lengths < limit)).sum() / at_risk
    return bool(at_limit.any() and hazard ** (at_limit.sum() - 1) < _SIGNIFICANCE)


class _Endings:
    """Compares transitions with those after which an episode went on, the inner steps."""

    def __init__(self, steps: Steps, lasts: Indices) -> None:
        goes_on = (steps.actions >= 0) & ~steps.flagged
        goes_on[lasts] = False
        self._inner, self._rewards = np.flatnonzero(goes_on), steps.rewards
        parts, texts = [steps.states, steps.actions[:, None] * 1.0], [*steps.is_text, True]
        results = _results(steps, lasts)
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
        return bool(inside.shape[1] <= _MOST_EXCEPTIONS * len(rows))

    def resemble_inner_steps(self, rows: Indices) -> bool:
        """Tell whether many of these steps are nearer to an inner one than to each other.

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
        return bool((np.isfinite(to_inner) & (to_inner <= to_ending)).mean() > _MOST_EXCEPTIONS)

    def chances_of_ending(self, rows: Indices) -> Reals:
        """Return a random forest's out-of-bag probability that each of these steps is an ending."""
        from sklearn.ensemble import RandomForestClassifier

        cases = np.concatenate([rows, subsample(self._inner, _FOREST_STEPS)])
        features = np.column_stack([self._values[cases], self._rewards[cases]])
        tried = min(_FOREST_FEATURES, features.shape[1])
        forest = RandomForestClassifier(
            60, max_depth=12, max_features=tried, oob_score=True, random_state=0
        )
        forest.fit(features, np.arange(len(cases)) < len(rows))
        return np.asarray(forest.oob_decision_function_[: len(rows), 1])

    def are_terminal(self, rows: Indices, sure: Indices) -> Mask:
        """Mark the steps that share with the `sure` endings what no step that goes on has.

        That is the whole result, or one value of it.
        """
        ours, outcomes = self._outcomes[rows], self._outcomes
        marked = among(ours, outcomes[sure]) & ~among(ours, outcomes[self._inner])
        return marked | self.have_a_value_of_their_own(rows, sure)

    def have_a_value_of_their_own(self, rows: Indices, sure: Indices) -> Mask:
        """Mark the steps with a value that no inner step has, and one of the `sure` endings has.

        A real value must be beyond their range. A sparse reward needs no such ending.
        """
        inner, rewards = self._inner, self._rewards
        marked: Mask = (rewards[rows] > rewards[inner].max()) & (np.ptp(rewards[inner]) == 0)
        for values, exact in zip(
            [*self._values.T, rewards], [*self._is_discrete, False], strict=True
        ):
            if exact:
                marked |= np.isin(values[rows], np.setdiff1d(values[sure], values[inner]))
            for signed in () if exact else (values, -values):
                beyond = signed > signed[inner].max()
                marked |= beyond[rows] & beyond[sure].any()
        return marked


def _results(steps: Steps, lasts: Indices) -> Reals:
    """Return `[rows, sensors]` of next values, with NaN where they are unknown."""
    results = np.roll(steps.states, -1, axis=0)
    results[lasts[np.append(steps.actions, 0)[lasts + 1] >= 0]] = np.nan
    return results if steps.nexts is None else np.where(np.isnan(steps.nexts), results, steps.nexts)


def _within(values: Reals, others: Reals, exact: bool) -> Mask:
    """Mark the values that are among the others or, unless `exact`, in their range."""
    return np.isin(values, others) if exact else (others.min() <= values) & (values <= others.max())
