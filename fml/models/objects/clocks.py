"""Find periods in the times at which something happens, such as a cooldown or a spawn rate.

A clock is a period and a phase. Each period gets the window of phases that tells most about the
events, by information gain. The periods tried are 2 to 40, and the commonest
gaps between events. The best are kept if their gain pays for stating them.
"""

from collections.abc import Iterator

import numpy as np

from fml.models.core.table import Integers
from fml.models.objects.compiled.fitting.tables import score_periods

Clock = tuple[int, int]  # period and phase, in ticks

_LONGEST_SHORT_PERIOD = 40  # ticks
_LONGEST_PERIOD = 10_000
_WIDEST_WINDOW = 8  # phases
_MOST_GAPS, _MOST_LABELS, _MOST_TYPES, _MOST_CLOCKS = 3, 4, 6, 12
_PERIODS_OF_AN_EVENT = 2
_LEAST_BITS = 4.0


def find_clocks(times: Integers, labels: Integers, types: Integers) -> list[Clock]:
    """Return the clocks that tell most about the labels, type by type. All three are [rows]."""
    found: dict[Clock, float] = {}
    for type_id in _commonest(types, _MOST_TYPES):
        own_times, own_labels = times[types == type_id], labels[types == type_id]
        for among, events in _contrasts(own_labels):
            for clock, bits in _best_clocks(own_times[among], events[among]):
                found[clock] = max(bits, found.get(clock, 0))
    return sorted(found, key=lambda clock: -found[clock])[:_MOST_CLOCKS]


def _commonest(values: Integers, most: int) -> list[int]:
    distinct, counts = np.unique(values, return_counts=True)
    return list(distinct[np.argsort(-counts, kind="stable")[:most]].tolist())


def _contrasts(labels: Integers) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield rows and their events: any change among all rows, and each effect among the changes."""
    changes, everything = labels != 0, np.ones(len(labels), bool)
    effects = _commonest(labels[changes], _MOST_LABELS)
    yield everything, changes
    for label in effects if len(effects) > 1 else ():
        yield changes, labels == label
        yield everything, labels == label


def _best_clocks(times: Integers, events: np.ndarray) -> list[tuple[Clock, float]]:
    if np.count_nonzero(events) < 2 or events.all():
        return []
    distinct, places = np.unique(times, return_inverse=True)
    moments = np.column_stack((distinct, np.bincount(places), np.bincount(places, events)))
    gaps = np.diff(distinct[moments[:, 2] > 0])
    if not len(gaps):
        return []
    longer = {int(np.gcd.reduce(gaps)), *_commonest(gaps, _MOST_GAPS)}
    longer = {gap for gap in longer if _LONGEST_SHORT_PERIOD < gap <= _LONGEST_PERIOD}
    periods = np.array([*range(2, _LONGEST_SHORT_PERIOD + 1), *sorted(longer)])
    bins, scores = np.empty((periods[-1], 2), np.int64), np.empty((len(periods), 2))
    score_periods(moments.astype(np.int64), periods, _WIDEST_WINDOW, bins, scores)
    recurs = periods <= gaps.sum()  # or one round would hold all events, as two thresholds can
    bits = (scores[:, 0] - 2 * np.log2(periods)) * recurs
    best = np.argsort(-bits, kind="stable")[:_PERIODS_OF_AN_EVENT]
    return [((int(periods[i]), int(scores[i, 1])), bits[i]) for i in best if bits[i] > _LEAST_BITS]
