"""What a vector environment's automatic resets leave in a log.

With a reset in the same step, an ending's next values are the start of another episode. With one
in the next step, as is Gymnasium's default, they are right, but a row follows that is no
transition: it leads from them to a start, with a reward of 0. Either way an ending is *linked*: its
next values are an episode's first. So are those of a process that just goes on, and some by chance.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.logs.cells import Marks, Reals
from fml_datasets.logs.order import Rows

Places = NDArray[np.intp]

_SIGNIFICANCE = 0.01
_USUAL = 0.9  # quantile of the errors within episodes
_MOST_IDLE = 0.75  # of first rows; in a sorted log, each environment's first is among the others
_NEIGHBOURS = 3
_MOST_KNOWN, _MOST_JUDGED = 2_000, 200  # transitions
_LEAST_UNMARKED, _LEAST_ORDINARY = 3, 5  # endings


class Steps(NamedTuple):
    """In the order of play. Unknown next values are NaN."""

    states: Reals
    nexts: Reals | None
    is_text: Marks  # of each sensor
    actions: NDArray[np.int16]
    rewards: Reals
    terminated: Marks
    flagged: Marks  # terminated or truncated


class Resets:
    def __init__(self, rows: Rows, steps: Steps) -> None:
        self._rows, self._steps, self._opening = rows, steps, rows.opening
        self._acts = steps.actions >= 0
        if steps.nexts is None:
            self._known = ~(rows.closing | rows.before_gap)
        else:
            self._known = ~np.isnan(steps.nexts[:, 0]) & self._acts

    def find(self) -> tuple[Marks, Marks]:
        """Mark the rows that are resets, and those whose next values are another episode's."""
        nothing = np.zeros(len(self._known), bool)
        if self._rows.fresh.all() and self._steps.nexts is None:
            return nothing, nothing
        resets = nothing.copy()
        resets[self._reset_rows()] = True
        if resets.any() or self._steps.nexts is None:
            return resets, nothing
        return nothing, self._false_endings()

    def _reset_rows(self) -> Places:
        rows, steps = self._rows, self._steps
        firsts = np.flatnonzero(self._opening & ~rows.fresh & self._acts)
        lasts = np.flatnonzero(rows.closing & self._acts)
        if steps.nexts is not None:
            ends = lasts[self._known[lasts]]
            linked = firsts[_among(steps.states[firsts], steps.nexts[ends])]
            firsts = linked if 2 * len(linked) >= len(firsts) else linked[:0]
        idle: Places = firsts[(steps.rewards[firsts] == 0) & ~steps.flagged[firsts]]
        if not self._known[idle].any() or len(idle) < _MOST_IDLE * len(firsts):
            return idle[:0]
        return idle if self._are_resets(idle[self._known[idle]], lasts) else idle[:0]

    def _are_resets(self, idle: Places, lasts: Places) -> bool:
        """Judge first rows without a reward. Those of fresh episodes are known to be real."""
        steps, inner = self._steps, self._inner[0]
        fresh = np.flatnonzero(self._opening & self._rows.fresh)
        unpaid = ((steps.rewards[inner] == 0).sum() + 1) / (len(inner) + 2)
        if steps.rewards[fresh].all() and _is_significant(len(idle), len(idle), unpaid):
            return True
        starts, before, after = steps.states[fresh], steps.states[idle], self._after(idle)
        elsewhere = ~_among(before, starts)
        returns = (_among(self._after(inner), starts).sum() + 1) / (len(inner) + 2)
        count = int(elsewhere.sum())
        if _among(after[elsewhere], starts).all() and _is_significant(count, count, returns):
            return True
        if elsewhere.mean() < 0.5:
            return False
        # An ending's true result lies near its last row.
        if steps.nexts is None and self._distance(before, lasts) > self._distance(after, lasts):
            return False
        # Of a linked pair, the reset is the one that is less like the other transitions.
        rivals = fresh if steps.nexts is None else lasts[~self._opening[lasts]]
        errors, others = self._errors(idle), self._errors(rivals[self._known[rivals]])
        is_odd = len(others) > 0 and self._are_unusual(errors)
        return is_odd and bool(np.median(errors) > np.median(others))

    def _false_endings(self) -> Marks:
        """Terminations, truncations and unmarked endings may each have been logged their way."""
        rows, steps = self._rows, self._steps
        assert steps.nexts is not None
        starts, ends = steps.states[self._opening], rows.closing & self._known
        ordinary = _thinned(np.flatnonzero(self._known & ~steps.flagged), _MOST_KNOWN)
        chance = _among(steps.nexts[ordinary], starts).mean() if len(ordinary) else 1.0
        successors = max(1, len(starts) - int((self._opening & rows.fresh).sum()))
        false, doubtful = np.zeros(len(ends), bool), []
        for kind in (steps.terminated, steps.flagged & ~steps.terminated, ~steps.flagged):
            if not len(own := np.flatnonzero(ends & kind)):
                continue
            links, most = int(_among(steps.nexts[own], starts).sum()), min(len(own), successors)
            is_marked, is_linked = bool(steps.flagged[own[0]]), 2 * links >= most
            if not is_linked:  # the last episode of each environment has no successor
                doubtful += [own] if is_marked else []
            elif is_marked:
                is_sure = _is_significant(min(links, most), most, chance)
                is_sure |= bool(false.any()) and links >= len(own) - (len(starts) - successors)
                errors = self._errors(own)
                goes_on = not (false.any() or steps.terminated[own[0]]) and self._go_on(errors)
                false[own] = self._are_unusual(errors) or (is_sure and not goes_on)
            elif false.any() or links >= _LEAST_UNMARKED:
                false[own] = self._are_unusual(self._errors(own))
        for own in doubtful if false.any() else ():
            false[own] = len(own) < _LEAST_ORDINARY or self._are_unusual(self._errors(own))
        return false

    def _after(self, places: Places) -> Reals:
        nexts = self._steps.nexts
        return self._steps.states[places + 1] if nexts is None else nexts[places]

    def _changes(self, places: Places) -> Reals:
        """Of a text, the new one, or -1 if it stays."""
        old, new = self._steps.states[places], self._after(places)
        return np.where(self._steps.is_text, np.where(old == new, -1, new), new - old)

    @cached_property
    def _inner(self) -> tuple[Places, Places]:
        """Transitions within episodes: those to compare with, and a quarter held out."""
        places = np.flatnonzero(self._known & ~self._opening & ~self._rows.closing)
        places = np.random.default_rng(0).permutation(places)
        count = min(len(places) // 4, _MOST_JUDGED)
        return places[count : count + _MOST_KNOWN], places[:count]

    def _errors(self, places: Places) -> Reals:
        """The distance of each change to the closest one with its action and a nearest state."""
        places, known, steps = _thinned(places, _MOST_JUDGED), self._inner[0], self._steps
        if not (len(places) and len(known)):
            return np.zeros(0)
        apart = _distances(steps.states[places], steps.states[known], steps.is_text)
        apart[steps.actions[places, None] != steps.actions[known]] = np.inf
        last = min(_NEIGHBOURS, len(known)) - 1
        is_near = apart <= np.partition(apart, last, axis=1)[:, last, None]
        errors = _distances(self._changes(places), self._changes(known), steps.is_text)
        return np.asarray(np.where(is_near, errors, np.inf).min(axis=1).round(9))

    @cached_property
    def _usual_errors(self) -> Reals:
        return self._errors(self._inner[1])

    def _are_unusual(self, errors: Reals) -> bool:
        """A binomial test of the share that exceeds most errors within episodes."""
        if not len(usual := self._usual_errors):
            return False
        limit = np.quantile(usual, _USUAL)
        chance = ((usual > limit).sum() + 1) / (len(usual) + 2)
        return _is_significant(int((errors > limit).sum()), len(errors), chance)

    def _go_on(self, errors: Reals) -> bool:
        """Are these real-valued changes shown to be like any other?"""
        states, usual = self._steps.states[self._inner[0]], self._usual_errors
        if len(errors) < _LEAST_ORDINARY or not len(usual) or (states == np.rint(states)).all():
            return False
        return bool(np.median(errors) <= np.quantile(usual, _USUAL))

    def _distance(self, states: Reals, places: Places) -> float:
        """The mean, from each of `places` to the nearest of `states`."""
        others = self._steps.states[_thinned(places, _MOST_JUDGED)]
        apart = _distances(states[:_MOST_KNOWN], others, self._steps.is_text)
        return float(np.sqrt(apart.min(axis=0)).mean())


def _among(rows: Reals, others: Reals) -> Marks:
    ours, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(it + 0.0), index=False) for it in (rows, others)
    )
    return np.asarray(ours.isin(theirs))


def _distances(rows: Reals, others: Reals, is_text: Marks) -> Reals:
    """Squared, with each number in standard deviations of `others`, and 1 for another text."""
    total = np.zeros((len(rows), len(others)))
    for ours, theirs, as_text in zip(rows.T, others.T, is_text, strict=True):
        gaps = ours[:, None] - theirs
        total += gaps != 0 if as_text else (gaps / max(theirs.std(), 1e-6)) ** 2
    return total


def _thinned(places: Places, most: int) -> Places:
    return places[:: 1 + len(places) // (most + 1)]


def _is_significant(hits: int, trials: int, chance: float) -> bool:
    from scipy.special import bdtrc

    return hits > 0 and bool(bdtrc(hits - 1, trials, chance) < _SIGNIFICANCE)
