"""Statistics of the sensors, and the bins by which near real values count as one state."""

import math
from typing import Any

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import ValueState

_LARGEST = 1e15


@kernel
def _finite(value: float) -> float:
    return min(max(value, -_LARGEST), _LARGEST) if value == value else 0.0


@kernel
def read_root(search: ValueState, values: Any) -> None:
    for index in range(search.sensor_count):
        search.sensors[index].last = _finite(values[index])


@kernel
def update_statistics(search: ValueState, values: Any) -> float:
    """Update the statistics, and return the state's novelty.

    That is the sum of (x - mean)^2 / variance over the real sensors: the elliptical bonus of
    Henaff et al. (2022), with a diagonal covariance. While the search is `cautious`, it is minus
    the sum of (change / mean absolute change)^2 instead, which favours steps that change little.
    """
    novelty, rate = 0.0, 1 / search.steps
    for index in range(search.sensor_count):
        sensor, value = search.sensors[index], _finite(values[index])
        sensor.continuous |= value != math.floor(value)
        sensor.low, sensor.high = min(sensor.low, value), max(sensor.high, value)
        change, gap, sensor.last = value - sensor.last, value - sensor.average, value
        sensor.change += rate * (abs(change) - sensor.change)
        sensor.average += rate * gap
        sensor.variance += rate * (gap * (value - sensor.average) - sensor.variance)
        if not (sensor.continuous and sensor.variance > 0 and sensor.change > 0):
            continue
        if search.cautious:
            novelty -= (change / sensor.change) ** 2
        else:
            novelty += gap * gap / sensor.variance
    return novelty


@kernel
def fit_bins(search: ValueState) -> bool:
    """Return whether a width changed, which it does when it is off by more than a factor of 2.

    After n steps with d real sensors, a sensor's range has n^(1 / (2 d + 1)) bins, so that both the
    bins and the steps in each grow. A sensor that creeps through its range gets two bins to a usual
    step, or else most steps would seem to change nothing.
    """
    reals, changed = 0, False
    for index in range(search.sensor_count):
        reals += search.sensors[index].continuous
    bins = float(search.steps) ** (1 / (2 * reals + 1))
    for index in range(search.sensor_count):
        sensor = search.sensors[index]
        width = (sensor.high - sensor.low) / bins
        if sensor.change < math.sqrt(sensor.variance) / 2:
            width = min(width, sensor.change / 2)
        if sensor.continuous and width > 0 and not width / 2 <= sensor.width <= 2 * width:
            sensor.width = width
            changed = search.table.has_bins = True
    return changed


@kernel
def binned_key(search: ValueState) -> int:
    """Return a hash of the bins of the last values. Whole numbers are their own bins."""
    key = 1
    for index in range(search.sensor_count):
        sensor = search.sensors[index]
        position = sensor.last / sensor.width if sensor.width else sensor.last
        key = mix(key, math.floor(_finite(position)))
    return key
