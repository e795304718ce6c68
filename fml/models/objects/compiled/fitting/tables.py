"""The inner loops of `tables` and `clocks`."""

import math

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry, kernel

Integers = NDArray[np.int64]


@entry(ahead="i8[:, ::1], i8[:, ::1], f4[:, ::1]")
def expand(raw_values: Integers, features: Integers, values: NDArray[np.float32]) -> None:
    """Fill `values`, [features, rows]. A feature is: row of `raw_values`, bits, modulus, phase."""
    for index in range(len(features)):
        source, out = raw_values[features[index, 0]], values[index]
        bits, modulus, phase = features[index, 1], features[index, 2], features[index, 3]
        if bits:
            for row in range(len(out)):
                out[row] = source[row] & bits != 0
        elif modulus:
            for row in range(len(out)):
                out[row] = (source[row] - phase) % modulus
        else:
            for row in range(len(out)):
                out[row] = source[row]


@kernel
def _entropy(events: int, rows: int) -> float:
    """Return the bits to say which of some rows are events."""
    if events == 0 or events == rows:
        return 0.0
    return -events * math.log2(events / rows) - (rows - events) * math.log2(1 - events / rows)


@entry(ahead="i8[:, ::1], i8[::1], i8, i8[:, ::1], f8[:, ::1]")
def score_periods(
    moments: Integers, periods: Integers, widest: int, bins: Integers, out: NDArray[np.float64]
) -> None:
    """For each period, find the window of phases that tells most about the events.

    `moments` is [times, 3]: a time, its rows, and the events among them. `out` is [periods, 2]: the
    information gain in bits, and where the window opens. `bins` is scratch, [longest period, 2].
    """
    rows, events = moments[:, 1].sum(), moments[:, 2].sum()
    for index in range(len(periods)):
        period = periods[index]
        bins[:period] = 0
        for moment in moments:
            bins[moment[0] % period, 0] += moment[1]
            bins[moment[0] % period, 1] += moment[2]
        out[index, 0] = out[index, 1] = 0
        for phase in range(period):
            inside = hits = 0
            opens = bins[phase, 1] * rows > bins[phase, 0] * events
            for width in range(min(widest, period - 1) if opens else 0):
                place = (phase + width) % period
                inside, hits = inside + bins[place, 0], hits + bins[place, 1]
                gain = _entropy(events, rows) - _entropy(hits, inside)
                gain -= _entropy(events - hits, rows - inside)
                if gain > out[index, 0] + 1e-6:
                    out[index, 0], out[index, 1] = gain, phase
