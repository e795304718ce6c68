"""A reliability diagram: do changes happen as often as the model draws them?

In each group of changes, the predicted probability is the mean share of draws that have a change,
and the observed frequency is the share of the changes that really happened.
"""

import numpy as np

from fml.common.intervals import pooled_share
from fml.evaluation.metrics import Calibration, CalibrationGroup
from fml.evaluation.objects.deltas import Integers, events, hashed
from fml.evaluation.tally import Tally
from fml_engine.contract.deltas import Deltas

_DRAWS = 16  # to group a transition's changes, and as many again to estimate their probability
DRAWS = 2 * _DRAWS
_GROUP_ENDS = (2, 5, 9, 15, 16)  # for each group, the most draws that have its changes


class CalibrationTally:
    """Groups changes by one set of draws, and estimates their probability from another.

    One set for both would fault a perfect model, since the changes that were drawn often by luck
    come less often than that.
    """

    def __init__(self) -> None:
        # By group: the later draws that have its changes, the changes that happened, and all.
        self._tally = Tally()
        self._transitions = self._changes = self._undrawn = 0

    def add(self, episode: int, real: Deltas, chosen: Integers, drawn: Deltas) -> None:
        """Count the `chosen` steps of `real`. `drawn` has `DRAWS` steps for each in turn."""
        steps, kinds = events(real.where(np.isin(real.steps, chosen)))
        happened = hashed(steps, kinds)
        draws, kinds = events(drawn)
        changes, places = np.unique(hashed(chosen[draws // DRAWS], kinds), return_inverse=True)
        is_first = draws % DRAWS < _DRAWS
        first, later = (
            np.bincount(places[it], minlength=len(changes)) for it in (is_first, ~is_first)
        )
        groups, are_real = np.searchsorted(_GROUP_ENDS, first), np.isin(changes, happened)
        for group in np.unique(groups[first > 0]).tolist():
            own = (groups == group) & (first > 0)
            self._tally.add(group, episode, (later[own].sum(), are_real[own].sum(), own.sum()))
        self._transitions += len(chosen)
        self._changes += len(happened)
        self._undrawn += len(happened) - int(are_real.sum())

    def calibration(self) -> Calibration:
        groups = []
        for group in self._tally:
            drawn, happened, cases = self._tally.sums(group).T.tolist()
            predicted = sum(drawn) / _DRAWS / sum(cases)
            groups.append(CalibrationGroup(predicted, pooled_share(happened, cases)))
        groups.sort(key=lambda group: group.predicted)
        return Calibration(self._transitions, DRAWS, groups, self._changes, self._undrawn)
