"""Precision and recall of endings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fml.common.intervals import pooled_share
from fml.evaluation.metrics import Detection, Endings
from fml_engine.contract.observation import Outcome

Calls = Sequence[tuple[Outcome, Outcome]]
"""The predicted and the real ending of each transition of an episode."""


def detection(sums: ArrayLike) -> Detection:
    """`sums` is [episodes, 4]: endings predicted rightly, predicted, and real; and transitions.

    An episode ends once, but a model may raise a false alarm at each of its transitions.
    """
    right, called, real, ticks = np.reshape(sums, (-1, 4)).T
    length = float(ticks.mean()) if len(ticks) else 0
    return Detection(pooled_share(right, called, most_misses=length), pooled_share(right, real))


def count_calls(predicted: ArrayLike, real: ArrayLike) -> list[int]:
    """Return an episode's row for `detection`, given a mark for each transition."""
    marks = np.logical_and(predicted, real), predicted, real
    return [*(int(np.count_nonzero(it)) for it in marks), np.size(real)]


def endings_of(episodes: Sequence[Calls]) -> Endings:
    def row(calls: Calls, outcome: Outcome) -> list[int]:
        return count_calls(*([pair[side] == outcome for pair in calls] for side in (0, 1)))

    win, loss = ([row(calls, it) for calls in episodes] for it in ("win", "loss"))
    return Endings(detection(win), detection(loss))
