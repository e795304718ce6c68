"""A policy that is linear in the standardised sensors, for random search (Mania et al., 2018).

It reacts to the state, so it keeps up an unstable system such as a pole, where almost any change
to a fixed sequence of actions ends in a fall.
"""

import math

from fml_engine.contract.compiled.generator import Generator, next_float, next_int
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import CHALLENGER, INCUMBENT, ValueState

_STEP_SIZES = 4  # each half the last
_BIAS_SCALE = 0.3
_RESTARTS = 0.2  # the share of challengers that are drawn afresh


@kernel
def linear_action(search: ValueState, policy: int, legal: int) -> int:
    """Return the legal action of highest w . (x - mean) / deviation + bias, at the last values."""
    best, top = 0, -math.inf
    for action in range(search.action_count):
        weights = search.weights[policy][action]
        total = float(weights[search.sensor_count])
        for index in range(search.sensor_count):
            sensor = search.sensors[index]
            if sensor.variance > 0:
                total += weights[index] * (sensor.last - sensor.average) / sensor.variance**0.5
        if legal >> action & 1 and total > top:
            best, top = action, total
    return best


@kernel
def draw_challenger(search: ValueState, generator: Generator) -> None:
    """Add uniform noise to the incumbent's weights."""
    kept, size = next_float(generator) > _RESTARTS, 0.5 ** next_int(generator, _STEP_SIZES)
    for action in range(search.action_count):
        for index in range(search.sensor_count + 1):
            step = size * (2 * next_float(generator) - 1)
            if index == search.sensor_count:
                step *= _BIAS_SCALE
            weight = kept * search.weights[INCUMBENT][action][index] + step
            search.weights[CHALLENGER][action][index] = weight


@kernel
def adopt_challenger(search: ValueState) -> None:
    """Make the challenger the incumbent, with weights scaled to at most 1."""
    largest = 1e-9
    for action in range(search.action_count):
        for index in range(search.sensor_count + 1):
            largest = max(largest, abs(search.weights[CHALLENGER][action][index]))
    for action in range(search.action_count):
        for index in range(search.sensor_count + 1):
            weight = search.weights[CHALLENGER][action][index] / largest
            search.weights[INCUMBENT][action][index] = weight
