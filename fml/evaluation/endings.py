"""Endings: `precision = right / predicted` and `recall = right / real`, one step ahead."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fml.common.intervals import pooled_share
from fml.evaluation.metrics import Detection, Endings
from fml_engine.contract.observation import Outcome

OutcomePairs = Sequence[tuple[Outcome, Outcome]]
"""The predicted and the real ending of each transition of an episode."""


def detection(sums: ArrayLike) -> Detection:
    """Return both from `[episodes, 4]`: the right, predicted and real endings, and transitions.

    An episode ends once, but a model may raise a false alarm at each of its transitions.
    """
    right, predicted, real, ticks = np.reshape(sums, (-1, 4)).T
    length = float(ticks.mean()) if len(ticks) else 0
    return Detection(pooled_share(right, predicted, most_misses=length), pooled_share(right, real))


def count_endings(predicted: ArrayLike, real: ArrayLike) -> list[int]:
    """Return an episode's row for `detection`, given two `[transitions]` arrays of flags."""
    flags = np.logical_and(predicted, real), predicted, real
    return [*(int(np.count_nonzero(it)) for it in flags), np.size(real)]


def endings_of(episodes: Sequence[OutcomePairs]) -> Endings:
    def row(pairs: OutcomePairs, outcome: Outcome) -> list[int]:
        return count_endings(*([pair[side] == outcome for pair in pairs] for side in (0, 1)))

    win, loss = ([row(pairs, it) for pairs in episodes] for it in ("win", "loss"))
    return Endings(detection(win), detection(loss))
