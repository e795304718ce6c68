"""What a planner is shown, so that its plans stay where the data is.

An action that was never tried in a state is not on offer there (Fujimoto et al., 2019). A step from
outside the data earns less than any reward in it, and the less the further out it leads (Kidambi et
al., 2020).
"""

import math

import numpy as np

from fml.models.readings.compiled.inputs import slot_of
from fml.models.readings.compiled.layout import LEAF, NEXT, NOW, Array, Bin, Model, World
from fml_engine.contract.compiled.jit import kernel

_HORIZON = 100  # ticks for which an ending outside the data is charged as if it had not come
_REACH = 10  # ranges of a sensor, up to which the penalty grows about evenly with the distance


@kernel
def _nearest_bin(model: Model, sensor: int, value: float) -> Bin:
    bins, firsts = model.support.bins, model.support.first_bins
    first, last = int(firsts[sensor]), firsts[sensor + 1] - 1
    while first < last:
        middle = (first + last) // 2
        if value > (bins[middle].high + bins[middle + 1].low) / 2:
            first = middle + 1
        else:
            last = middle
    return bins[first]


@kernel
def _range_of(model: Model, sensor: int) -> tuple[float, float]:
    bins, firsts = model.support.bins, model.support.first_bins
    return bins[firsts[sensor]].low, bins[firsts[sensor + 1] - 1].high


@kernel
def _keep_fewest(model: Model, world: World, row: int) -> None:
    for action in range(model.action_count):
        count = model.support.counts[row * model.action_count + action]
        world.cases[action] = min(world.cases[action], count)


@kernel
def count_cases(model: Model, world: World, values: Array) -> None:
    """Set the state's `cases` and `distance`, and take the untried actions off its list.

    Outside the data, the cases are those of the nearest bins. If no action was tried, all stay.
    """
    header, node = world.header, model.support.nodes[0]
    while node.input != LEAF:
        above = np.float32(values[node.input]) > node.threshold  # as scikit-learn compares
        node = model.support.nodes[node.high if above else node.low]
    for action in range(model.action_count):
        world.cases[action] = model.support.counts[node.low * model.action_count + action]
    world.distance = 0.0
    for sensor in range(0 if model.is_grid else model.width):
        value = values[sensor]
        nearest, (low, high) = _nearest_bin(model, sensor, value), _range_of(model, sensor)
        gap = max(nearest.low - value, value - nearest.high) - nearest.margin
        if gap > 0 and model.support.matters[sensor]:
            world.distance += 1.0 if nearest.is_category or low == high else gap / (high - low)
        if gap <= 0 or not nearest.is_category:
            _keep_fewest(model, world, int(nearest.row))
    tried = 0
    for index in range(header.action_count):
        if world.cases[header.actions[index]]:
            header.actions[tried], tried = header.actions[index], tried + 1
    header.action_count = tried if tried else header.action_count


@kernel
def clip_to_data(model: Model, slots: Array) -> None:
    """Let the reward be read at the nearest values within the data's range."""
    for sensor in range(0 if model.is_grid else model.width):
        low, high = _range_of(model, sensor)
        for block in (NOW, NEXT):
            slot = slot_of(block, int(model.width), sensor)
            slots[slot] = min(max(slots[slot], low), high)


@kernel
def penalty(model: Model, distance: float, ends: bool) -> float:
    """For a step without cases: `spread * (1 + r * ln(1 + distance / r))`, with r = `_REACH`."""
    amount = model.support.spread * (1 + _REACH * math.log1p(distance / _REACH))
    return amount * _HORIZON if ends else amount
