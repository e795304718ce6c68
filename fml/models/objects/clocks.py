"""Find the periods in the times at which something happens."""

import math

import numpy as np

from fml.models.table import Integers

_PERIODS = range(2, 41)
_AGREEMENT = 0.95


def find_clock(event_times: Integers, all_times: Integers) -> tuple[int, int] | None:
    """Return the period and phase that hold nearly all events and fewest other times, if any."""
    times, counts = np.unique(event_times, return_counts=True)
    if len(times) < 2:
        return None
    background, weights = np.unique(all_times, return_counts=True)
    best, most_bits = None, 4.0
    for period in sorted({*_PERIODS, int(np.gcd.reduce(np.diff(times)))} - {1}):
        by_phase = np.bincount(times % period, counts)
        phase = int(by_phase.argmax())
        if by_phase[phase] >= _AGREEMENT * counts.sum():
            share = weights[background % period == phase].sum() / weights.sum()
            # The first time only fixes the phase; each further one is evidence.
            bits = -math.log2(share) * (np.count_nonzero(times % period == phase) - 1)
            if bits > most_bits:
                best, most_bits = (period, phase), bits
    return best
