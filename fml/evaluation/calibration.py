"""Do the changes that a model draws come about as often as it draws them?"""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import islice

import numpy as np

from fml.common.intervals import pooled_share
from fml.evaluation.changes import changes
from fml.evaluation.metrics import Calibration, ChanceGroup
from fml.models.core.state import AnyModelState
from fml.models.following import samples
from fml_engine.contract.observation import Observation

_DRAWS = 16  # to group a transition's changes, and as many again to estimate their probability
_GROUP_ENDS = (2, 5, 9, 15, 16)  # in draws


class CalibrationTally:
    """Groups changes by one set of draws, and estimates their probability from another.

    One set for both would fault a perfect model, since the changes that were drawn often by luck
    come less often than that.
    """

    def __init__(self) -> None:
        # By group and episode: the later draws of its changes, those that came, and their number.
        self._sums: dict[int, dict[int, np.ndarray]] = defaultdict(
            lambda: defaultdict(lambda: np.zeros(3, int))
        )
        self._transitions = self._changes = self._undrawn = 0

    def add(
        self, episode: int, guess: AnyModelState, before: Observation, after: Observation, seed: int
    ) -> None:
        draws = samples(guess, after.last_action, 2 * _DRAWS, seed)
        first, later = (
            Counter(it for seen in islice(draws, _DRAWS) for it in changes(before, seen).items())
            for _ in range(2)
        )
        real = changes(before, after).items()
        for change, count in first.items():
            group = bisect_left(_GROUP_ENDS, count)
            self._sums[group][episode] += later[change], change in real, 1
        self._transitions += 1
        self._changes += len(real)
        self._undrawn += sum(change not in first and change not in later for change in real)

    def calibration(self) -> Calibration:
        groups = []
        for episodes in self._sums.values():
            drawn, came, cases = np.array(list(episodes.values())).T.tolist()
            groups.append(ChanceGroup(sum(drawn) / _DRAWS / sum(cases), pooled_share(came, cases)))
        groups.sort(key=lambda group: group.predicted)
        return Calibration(self._transitions, 2 * _DRAWS, groups, self._changes, self._undrawn)
