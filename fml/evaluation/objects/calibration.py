"""A reliability diagram: do changes happen as often as the model draws them?

In each group of changes, the predicted probability is the mean share of draws that have a change,
and the observed frequency is the share of the changes that really happened.
"""

from bisect import bisect_left
from collections import Counter
from itertools import islice

from fml.common.intervals import pooled_share
from fml.evaluation.metrics import Calibration, CalibrationGroup
from fml.evaluation.objects.changes import changes
from fml.evaluation.tally import Tally
from fml.models.core.state import AnyModelState
from fml.models.following import samples
from fml_engine.contract.observation import Observation

_DRAWS = 16  # to group a transition's changes, and as many again to estimate their probability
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

    def add(
        self, episode: int, state: AnyModelState, before: Observation, after: Observation, seed: int
    ) -> None:
        draws = samples(state, after.last_action, 2 * _DRAWS, seed)
        first, later = (
            Counter(it for seen in islice(draws, _DRAWS) for it in changes(before, seen).items())
            for _ in range(2)
        )
        real = changes(before, after).items()
        for change, count in first.items():
            group = bisect_left(_GROUP_ENDS, count)
            self._tally.add(group, episode, (later[change], change in real, 1))
        self._transitions += 1
        self._changes += len(real)
        self._undrawn += sum(change not in first and change not in later for change in real)

    def calibration(self) -> Calibration:
        groups = []
        for group in self._tally:
            drawn, happened, cases = self._tally.sums(group).T.tolist()
            predicted = sum(drawn) / _DRAWS / sum(cases)
            groups.append(CalibrationGroup(predicted, pooled_share(happened, cases)))
        groups.sort(key=lambda group: group.predicted)
        return Calibration(self._transitions, 2 * _DRAWS, groups, self._changes, self._undrawn)
