"""Find what a vector environment's automatic resets leave in a log.

With a reset in the same step, an ending's next values are the start of another episode. With one
in the next step, as is Gymnasium's default, they are right, but a row follows that is no
transition: it leads from them to a start, with a reward of 0. Either way an ending is *linked*: its
next values are an episode's first. So are those of a process that just goes on, and some by chance.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_datasets.logs.cells import Mask, Reals
from fml_datasets.logs.comparing import Indices, among, distances, subsample
from fml_datasets.logs.order import Rows

_SIGNIFICANCE = 0.01
_USUAL = 0.9  # quantile of the errors within episodes
_LEAST_IDLE_SHARE = 0.75  # of first rows; in a sorted log, an environment's first may be among them
_NEIGHBOURS = 3
_MOST_KNOWN, _MOST_JUDGED = 2_000, 200  # transitions
_LEAST_UNMARKED, _LEAST_ORDINARY = 3, 5  # endings


class Steps(NamedTuple):
    """In the order of play. Unknown next values are NaN."""

    states: Reals  # [rows, sensors]
    nexts: Reals | None  # [rows, sensors]
    is_text: Mask  # [sensors]
    actions: NDArray[np.int16]  # [rows]; -1 for none
    rewards: Reals  # [rows]
    terminated: Mask  # [rows]
    flagged: Mask  # [rows]: terminated or truncated


class Resets:
    """Tells resets from transitions by binomial tests, with a nearest-neighbour model of a step."""

    def __init__(self, rows: Rows, steps: Steps) -> None:
        self._rows, self._steps, self._opening = rows, steps, rows.opening
        self._acts = steps.actions >= 0
        if steps.nexts is None:
            self._known = ~(rows.closing | rows.before_gap)
        else:
            self._known = ~np.isnan(steps.nexts[:, 0]) & self._acts

    def find(self) -> tuple[Mask, Mask]:
        """Mark the rows that are resets, and those whose next values are another episode's."""
        nothing = np.zeros(len(self._known), bool)
        if self._rows.is_shuffled:
            return self._among_single_transitions()
        if self._rows.fresh.all() and self._steps.nexts is None:
            return nothing, nothing
        resets = nothing.copy()
        resets[self._reset_rows()] = True
        if resets.any() or self._steps.nexts is None:
            return resets, nothing
        return nothing, self._false_endings()

    def _among_single_transitions(self) -> tuple[Mask, Mask]:
        """In a replay buffer, an ending is linked to any row that starts from its next values.

        Of linked endings and those rows, the ones that are less like other transitions are false.
        """
        steps, known = self._steps, self._known
        assert steps.nexts is not None
        resets, false = np.zeros((2, len(known)), bool)
        for kind in (steps.terminated, steps.flagged & ~steps.terminated):
            endings = np.flatnonzero(known & kind)
            if not len(endings) or 2 * among(steps.nexts[endings], steps.states).sum() < len(
                endings
            ):
                continue
            follows = known & among(steps.states, steps.nexts[endings])
            idle = np.flatnonzero(follows & ~steps.flagged & (steps.rewards == 0))
            errors, others = self._errors(endings), self._errors(idle)
            may_reset = _LEAST_IDLE_SHARE * follows.sum() <= len(idle) <= len(endings)
            if may_reset and self._are_unusual(others) and np.median(others) > np.median(errors):
                resets[idle] = True
            else:
                false[endings] = self._are_unusual(errors)
        return resets, false

    def _reset_rows(self) -> Indices:
        """Return the first rows of episodes that are a reset in the next step."""
        rows, steps = self._rows, self._steps
        firsts = np.flatnonzero(self._opening & ~rows.fresh & self._acts)
        lasts = np.flatnonzero(rows.closing & self._acts)
        if steps.nexts is not None:
            ends = lasts[self._known[lasts]]
            linked = firsts[among(steps.states[firsts], steps.nexts[ends])]
            firsts = linked if 2 * len(linked) >= len(firsts) else linked[:0]
        idle: Indices = firsts[(steps.rewards[firsts] == 0) & ~steps.flagged[firsts]]
        if not self._known[idle].any() or len(idle) < _LEAST_IDLE_SHARE * len(firsts):
            return idle[:0]
        return idle if self._are_resets(idle[self._known[idle]], lasts) else idle[:0]

    def _are_resets(self, idle: Indices, lasts: Indices) -> bool:
        """Tell whether first rows without a reward are resets. Those of fresh episodes are not."""
        steps, inner = self._steps, self._inner[0]
        fresh = np.flatnonzero(self._opening & self._rows.fresh)
        zero_reward_rate = ((steps.rewards[inner] == 0).sum() + 1) / (len(inner) + 2)
        if steps.rewards[fresh].all() and _is_significant(len(idle), len(idle), zero_reward_rate):
            return True
        starts, before, after = steps.states[fresh], steps.states[idle], self._after(idle)
        elsewhere = ~among(before, starts)
        returns = (among(self._after(inner), starts).sum() + 1) / (len(inner) + 2)
        count = int(elsewhere.sum())
        if among(after[elsewhere], starts).all() and _is_significant(count, count, returns):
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

    def _false_endings(self) -> Mask:
        """Mark the endings that were reset in the same step.

        Terminations, truncations and unmarked endings are judged apart, since a logger may treat
        each in its own way.
        """
        rows, steps = self._rows, self._steps
        assert steps.nexts is not None
        starts, ends = steps.states[self._opening], rows.closing & self._known
        ordinary = subsample(np.flatnonzero(self._known & ~steps.flagged), _MOST_KNOWN)
        probability = among(steps.nexts[ordinary], starts).mean() if len(ordinary) else 1.0
        successors = max(1, len(starts) - int((self._opening & rows.fresh).sum()))
        false, doubtful = np.zeros(len(ends), bool), []
        for kind in (steps.terminated, steps.flagged & ~steps.terminated, ~steps.flagged):
            if not len(endings := np.flatnonzero(ends & kind)):
                continue
            links = int(among(steps.nexts[endings], starts).sum())
            most = min(len(endings), successors)
            is_marked, is_linked = bool(steps.flagged[endings[0]]), 2 * links >= most
            if not is_linked:  # the last episode of each environment has no successor
                if is_marked:
                    doubtful.append(endings)
            elif is_marked:
                is_sure = _is_significant(min(links, most), most, probability)
                is_sure |= bool(false.any()) and links >= len(endings) - (len(starts) - successors)
                errors = self._errors(endings)
                may_go_on = not (false.any() or steps.terminated[endings[0]])
                goes_on = may_go_on and self._are_ordinary(errors)
                false[endings] = self._are_unusual(errors) or (is_sure and not goes_on)
            elif false.any() or links >= _LEAST_UNMARKED:
                false[endings] = self._are_unusual(self._errors(endings))
        for endings in doubtful if false.any() else ():
            too_few = len(endings) < _LEAST_ORDINARY
            false[endings] = too_few or self._are_unusual(self._errors(endings))
        return false

    def _after(self, indices: Indices) -> Reals:
        nexts = self._steps.nexts
        return self._steps.states[indices + 1] if nexts is None else nexts[indices]

    def _changes(self, indices: Indices) -> Reals:
        """Return `[indices, sensors]`: a number's difference, or a text's new code (-1 if none)."""
        old, new = self._steps.states[indices], self._after(indices)
        return np.where(self._steps.is_text, np.where(old == new, -1, new), new - old)

    @cached_property
    def _inner(self) -> tuple[Indices, Indices]:
        """The transitions within episodes: those to compare with, and a quarter held out."""
        steps, is_inner = self._steps, ~self._opening & ~self._rows.closing
        if self._rows.is_shuffled and steps.nexts is not None:
            follows = among(steps.states, steps.nexts[steps.flagged])
            may_be_resets = follows.sum() <= steps.flagged.sum()
            is_inner = ~steps.flagged & ~(follows & may_be_resets)
        indices = np.flatnonzero(self._known & is_inner)
        indices = np.random.default_rng(0).permutation(indices)
        count = min(len(indices) // 4, _MOST_JUDGED)
        return indices[count : count + _MOST_KNOWN], indices[:count]

    def _errors(self, indices: Indices) -> Reals:
        """Return the nearest-neighbour error of each transition.

        It is the least distance from its change to that of a transition with the same action and
        one of the nearest states.
        """
        indices, known, steps = subsample(indices, _MOST_JUDGED), self._inner[0], self._steps
        if not (len(indices) and len(known)):
            return np.zeros(0)
        apart = distances(steps.states[indices], steps.states[known], steps.is_text)
        apart[steps.actions[indices, None] != steps.actions[known]] = np.inf
        last = min(_NEIGHBOURS, len(known)) - 1
        is_near = apart <= np.partition(apart, last, axis=1)[:, last, None]
        errors = distances(self._changes(indices), self._changes(known), steps.is_text)
        return np.asarray(np.where(is_near, errors, np.inf).min(axis=1).round(9))

    @cached_property
    def _usual_errors(self) -> Reals:
        return self._errors(self._inner[1])

    def _are_unusual(self, errors: Reals) -> bool:
        """Tell by a binomial test whether too many exceed the usual errors within episodes."""
        if not len(usual := self._usual_errors):
            return False
        limit = np.quantile(usual, _USUAL)
        probability = ((usual > limit).sum() + 1) / (len(usual) + 2)
        return _is_significant(int((errors > limit).sum()), len(errors), probability)

    def _are_ordinary(self, errors: Reals) -> bool:
        """Tell whether the states are real-valued, and these errors no larger than is usual."""
        states, usual = self._steps.states[self._inner[0]], self._usual_errors
        if len(errors) < _LEAST_ORDINARY or not len(usual) or (states == np.rint(states)).all():
            return False
        return bool(np.median(errors) <= np.quantile(usual, _USUAL))

    def _distance(self, states: Reals, indices: Indices) -> float:
        """Return the mean distance from the state of each row to the nearest of `states`."""
        others = self._steps.states[subsample(indices, _MOST_JUDGED)]
        apart = distances(states[:_MOST_KNOWN], others, self._steps.is_text)
        return float(np.sqrt(apart.min(axis=0)).mean())


def _is_significant(hits: int, trials: int, probability: float) -> bool:
    """Tell whether `P(X >= hits) < 0.01` for `X ~ Binomial(trials, probability)`."""
    from scipy.special import bdtrc

    return hits > 0 and bool(bdtrc(hits - 1, trials, probability) < _SIGNIFICANCE)
