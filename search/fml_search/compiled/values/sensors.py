"""Statistics of the sensors, and the bins by which near real values count as one state."""

import math
from typing import Any

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import Search

_LARGEST = 1e15
_BINS_PER_STEP = 2


@kernel
def _finite(value: float) -> float:
    return min(max(value, -_LARGEST), _LARGEST) if value == value else 0.0


@kernel
def note_root(search: Search, values: Any) -> None:
    for index in range(search.sensor_count):
        search.sensors[index].last = _finite(values[index])


@kernel
def note_step(search: Search, values: Any) -> float:
    """Update the statistics, and return the state's novelty.

    That is the sum of (x - mean)^2 / variance over the real sensors: the elliptical bonus of
    Henaff et al. (2022), with a diagonal covariance.
    """
    novelty, rate = 0.0, 1 / search.steps
    for index in range(search.sensor_count):
        sensor, value = search.sensors[index], _finite(values[index])
        sensor.continuous |= value != math.floor(value)
        sensor.low, sensor.high = min(sensor.low, value), max(sensor.high, value)
        sensor.change += rate * (abs(value - sensor.last) - sensor.change)
        gap, sensor.last = value - sensor.average, value
        sensor.average += rate * gap
        sensor.variance += rate * (gap * (value - sensor.average) - sensor.variance)
        if sensor.continuous and sensor.variance > 0:
            novelty += gap * gap / sensor.variance
    return novelty


@kernel
def fit_bins(search: Search) -> bool:
    """Return whether a width changed, which it does when it is off by more than a factor of 2.

    A bin is half as wide as a usual step. After n steps with d real sensors, a sensor's range also
    has at least n^(1 / (d + 2)) bins, the rate that balances bias against noise in a histogram.
    """
    reals, changed = 0, False
    for index in range(search.sensor_count):
        reals += search.sensors[index].continuous
    least_bins = float(search.steps) ** (1 / (reals + 2))
    for index in range(search.sensor_count):
        sensor = search.sensors[index]
        width = min(sensor.change / _BINS_PER_STEP, (sensor.high - sensor.low) / least_bins)
        if sensor.continuous and width > 0 and not width / 2 <= sensor.width <= 2 * width:
            sensor.width = width
            changed = search.table.has_bins = True
    return changed


@kernel
def binned_key(search: Search) -> int:
    """Return a hash of the bins of the last values. Whole numbers are their own bins."""
    key = 1
    for index in range(search.sensor_count):
        sensor = search.sensors[index]
        place = sensor.last / sensor.width if sensor.width else sensor.last
        key = mix(key, math.floor(_finite(place)))
    return key
