"""Do changes happen as often as the model draws them?

A change is an event that a step has or lacks, such as one object's move to one place. The
reliability diagram groups the changes by their probability. In each group, the predicted
probability is the mean share of draws that have a change, and the observed frequency is the share
of the changes that really happened. The Brier score and the calibration error each sum up the
probabilities in one number.
"""

import numpy as np

from fml.common.intervals import pooled_share
from fml.evaluation.hashes import Hashes, hashed
from fml.evaluation.metrics import Calibration, CalibrationGroup, ProbabilityScores
from fml.evaluation.tally import Tally
from fml.models.core.spans import Integers

Changes = tuple[Integers, Hashes]
"""The step that each change belongs to, and a hash of what it is."""

_DRAWS = 16  # to group a transition's changes, and as many again to estimate their probability
DRAWS = 2 * _DRAWS
_GROUP_ENDS = (0, 2, 5, 9, 15, 16)  # for each group, the most draws that have its changes


class CalibrationTally:
    """Groups changes by one set of draws, and estimates their probability from another.

    One set for both would fault a perfect model, since the changes that were drawn often by luck
    come less often than that.
    """

    def __init__(self) -> None:
        # By group: the later draws that have its changes, the changes that happened, and all.
        self._tally = Tally()
        self._transitions = self._changes = self._undrawn = 0
        self._squared_errors = 0.0  # of the changes that some draw had

    def add(self, episode: int, real: Changes, chosen: Integers, drawn: Changes) -> None:
        """Count the `chosen` steps of `real`. `drawn` has `DRAWS` steps for each in turn."""
        happened = hashed(*real)[np.isin(real[0], chosen)]
        draws, kinds = drawn
        changes, places = np.unique(hashed(chosen[draws // DRAWS], kinds), return_inverse=True)
        is_first = draws % DRAWS < _DRAWS
        first, later = (
            np.bincount(places[it], minlength=len(changes)) for it in (is_first, ~is_first)
        )
        groups, are_real = np.searchsorted(_GROUP_ENDS, first), np.isin(changes, happened)
        for group in np.unique(groups).tolist():
            own = groups == group
            self._tally.add(group, episode, (later[own].sum(), are_real[own].sum(), own.sum()))
        wrong = np.where(are_real, DRAWS - first - later, first + later)
        self._squared_errors += float((wrong * (wrong - 1)).sum()) / (DRAWS * (DRAWS - 1))
        self._transitions += len(chosen)
        self._changes += len(happened)
        self._undrawn += len(happened) - int(are_real.sum())

    def calibration(self) -> Calibration:
        groups = []
        for group in filter(None, self._tally):  # none of the first draws had those of group 0
            drawn, happened, cases = self._tally.sums(group).T.tolist()
            predicted = sum(drawn) / _DRAWS / sum(cases)
            groups.append(CalibrationGroup(predicted, pooled_share(happened, cases)))
        groups.sort(key=lambda group: group.predicted)
        return Calibration(self._transitions, DRAWS, groups, self._changes, self._undrawn)

    def scores(self) -> ProbabilityScores | None:
        """Return both scores over the number of real changes, or None if there was none.

        The Brier score sums `(p - y)^2` over all changes, where y is 1 if the change happened. If w
        of n draws are wrong about it, `w (w - 1) / (n (n - 1))` estimates that without bias. The
        calibration error sums `|expected changes - real changes|` over the groups.
        """
        if not self._changes:
            return None
        excess: dict[object, float] = {0: -float(self._undrawn)}
        for group in self._tally:
            drawn, happened, _ = self._tally.sums(group).sum(axis=0).tolist()
            excess[group] = excess.get(group, 0) + drawn / _DRAWS - happened
        return ProbabilityScores(
            brier=(self._squared_errors + self._undrawn) / self._changes,
            calibration_error=sum(map(abs, excess.values())) / self._changes,
        )
