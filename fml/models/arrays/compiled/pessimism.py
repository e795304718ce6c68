"""What a planner is shown, so that its plans stay where the data is.

An action that was never tried in a state is not listed there (Fujimoto et al., 2019). A step from
outside the data earns less than any reward in it, and the less the further out it leads (Kidambi et
al., 2020).
"""

import math

import numpy as np

from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import LEAF, NEXT, NOW, Array, Bin, Model, World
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
    """Lower each action's cases to those in a row of the counts."""
    for action in range(model.action_count):
        count = model.support.counts[row * model.action_count + action]
        world.cases[action] = min(world.cases[action], count)


@kernel
def _gap(nearest: Bin, value: float) -> float:
    """Return how far a value is beyond a bin and its margin; positive outside the data."""
    return float(max(nearest.low - value, value - nearest.high) - nearest.margin)


@kernel
def _policy_row(model: Model, values: Array) -> int:
    """Return the row of the state's leaf in the tree of the logged actions.

    The walk stops early at a test of a controllable sensor that is outside the data.
    """
    place = 0
    while model.support.nodes[place].feature != LEAF:
        node = model.support.nodes[place]
        sensor, value = int(node.feature), values[node.feature]
        is_controllable = model.support.controllable[sensor]
        if is_controllable and _gap(_nearest_bin(model, sensor, value), value) > 0:
            break
        above = np.float32(value) > node.threshold  # as scikit-learn compares
        place = int(node.high if above else node.low)
    return place


@kernel
def count_cases(model: Model, world: World, values: Array) -> None:
    """Set the state's `cases` and `distance`, and take the untried actions off its list.

    Outside the data, the cases are those of the nearest bins. But a sensor that the actions move
    then rules none out, since that might be the one that leads back. If none was tried, all stay.
    """
    header, row = world.header, _policy_row(model, values)
    for action in range(model.action_count):
        world.cases[action] = model.support.counts[row * model.action_count + action]
    world.distance = 0.0
    for sensor in range(0 if model.is_grid else model.width):
        value = values[sensor]
        nearest, (low, high) = _nearest_bin(model, sensor, value), _range_of(model, sensor)
        gap = _gap(nearest, value)
        if gap > 0 and model.support.relevant[sensor]:
            world.distance += 1.0 if nearest.is_category or low == high else gap / (high - low)
        if gap <= 0 or not (nearest.is_category or model.support.controllable[sensor]):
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
def penalised(model: Model, reward: float, distance: float, ends: bool) -> float:
    """Return `reward - spread * c` for a step without cases, with `c = 1 + r ln(1 + distance / r)`.

    Where every step that goes on pays, that would make an ending better than going on outside the
    data. So there a reward only shrinks, to at most `1 / (1 + c)` of the least of those.
    """
    support, charge = model.support, 1 + _REACH * math.log1p(distance / _REACH)
    if support.survival_share:
        return min(reward, reward * support.survival_share / (1 + charge))
    return reward - support.spread * charge * (_HORIZON if ends else 1)
