"""Find a period in the times at which something happens, such as a cooldown or a spawn rate.

A clock is a period and a phase. Its window is the times t with `(t - phase) % period < width`, and
must hold 95% of the events. The width is 1 unless the caller allows more. If the window holds a
share s of all rows, and k distinct times of events, the evidence is `-(k - 1) log2(s)` bits. The
clock with the most evidence is chosen, if that is over 4 bits.

The periods tried are 2 to `LONGEST_SHORT_PERIOD`, and the gcd of the gaps between events.
"""

import math

import numpy as np

from fml.models.core.table import Integers

Clock = tuple[int, int]  # period and phase, in ticks

LONGEST_SHORT_PERIOD = 40  # ticks
_PERIODS = range(2, LONGEST_SHORT_PERIOD + 1)
_AGREEMENT = 0.95


def find_clock(times: Integers, happened: np.ndarray, widest: int = 1) -> Clock | None:
    """Return the best clock, or None. `times` (ticks) and `happened` (booleans) are [rows].

    The window opens at the phase, and is up to `widest` ticks long.
    """
    moments, counts = np.unique(times[happened], return_counts=True)
    if len(moments) < 2:
        return None
    background, weights = np.unique(times, return_counts=True)
    best, most_bits = None, 4.0
    for period in sorted({*_PERIODS, int(np.gcd.reduce(np.diff(moments)))} - {1}):
        by_phase = in_window = np.bincount(moments % period, counts, period)
        width = 1
        while in_window.max() < _AGREEMENT * counts.sum() and width < min(widest, period - 1):
            in_window, width = in_window + np.roll(by_phase, -width), width + 1
        phase = int(in_window.argmax())
        if in_window[phase] >= _AGREEMENT * counts.sum():
            share = weights[(background - phase) % period < width].sum() / weights.sum()
            # The first moment only fixes the phase; each further one is evidence.
            bits = -math.log2(share) * (np.count_nonzero((moments - phase) % period < width) - 1)
            if bits > most_bits:
                best, most_bits = (period, phase), bits
    return best
