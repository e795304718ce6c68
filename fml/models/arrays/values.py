"""The targets of a world of values, and the features that those of a grid share with them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import CHANGE, EQUALS, NEXT, NOW, Array
from fml.models.arrays.labels import Candidates, label_target, number_target, with_margin
from fml.models.arrays.schema import REWARD, Schema
from fml.models.arrays.screening import LEAST_SENSORS, Screening
from fml.models.arrays.transitions import Transitions
from fml.models.factored.schema import ENDING, STAYS, Effect, RawFeature
from fml.models.factored.target_data import TargetData
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_LABELS

_FEW_VALUES, _FEW_LABELS = 16, 64  # up to so many, each gets an indicator
_MOST_INDICATORS = layout.MAX_FEATURES // 8


def action_features(schema: Schema) -> list[RawFeature]:
    return [
        RawFeature(layout.ACTION, EQUALS, action) for action in range(len(schema.space.actions))
    ]


def custom_features(schema: Schema) -> list[RawFeature]:
    """Return the custom sensors and what is remembered, with indicators for actions and texts."""
    first, count = slot_of(layout.LOST + 1, schema.width, 0), len(schema.custom_sensors)
    features = [RawFeature(first + index) for index in range(count)]
    for slot, it in enumerate(schema.history, first + count):
        names = schema.names_of(it)
        indicators = [RawFeature(slot, EQUALS, float(value)) for value in range(len(names))]
        features += indicators if 0 < len(names) <= _FEW_LABELS else [RawFeature(slot)]
    return features


def ending_and_reward(data: Transitions, candidates: Candidates) -> Iterator[TargetData]:
    """Yield the data of the ending, and then of the reward, which may read the ending."""
    cases, endings = np.arange(len(data)), range(1, layout.IS_LOST + 1)
    effects = [STAYS, *map(Effect, endings)]
    ending = label_target(data, ENDING, candidates.groups, cases, data.endings, effects)
    yield with_margin(ending, candidates, data.tree_free)
    first = [RawFeature(layout.ENDED, EQUALS, it) for it in endings] + candidates.groups[0]
    candidates = candidates._replace(groups=[first, *candidates.groups[1:]])
    yield number_target(data, REWARD, candidates, cases, np.zeros(len(data)), data.rewards)


def value_targets(data: Transitions) -> Iterator[TargetData]:
    """Yield the data of each sensor that ever changed, of the ending and of the reward.

    A whole number may read how the earlier sensors change. By the chain rule, the model then has
    their joint distribution.
    """
    schema, ((_, states, starts),) = data.schema, data.batches
    if sensor := next((it for it in schema.space.sensors if len(it.labels) > MAX_LABELS), None):
        raise InputError(
            f"together the sources have {len(sensor.labels):,} texts for {sensor.name!r}, where a "
            f"sensor may have {MAX_LABELS:,}; leave it out with --column ignore={sensor.name}"
        )
    cases = np.flatnonzero(~np.isnan(states[starts + 1, 0]))
    if not len(cases):
        raise InputError(
            "no row shows what came after it; give each episode several rows, or add next_ columns"
        )
    schema.whole = [not (it != np.rint(it))[~np.isnan(it)].any() for it in states.T]
    now, later = (value_features(schema, states, block) for block in (NOW, NEXT))
    present = action_features(schema) + custom_features(schema) + now.groups[0]
    numeric, changes = custom_features(schema) + now.numeric, list[RawFeature]()
    whole = [index for index, is_whole in enumerate(schema.whole) if is_whole]
    screening = _screening(data, cases, now.numeric, CHANGE, whole)
    for index, column in enumerate(states.T):
        old, new = column[starts[cases]], column[starts[cases] + 1]
        if (old != new).any():
            groups = [present, changes if schema.whole[index] else []]
            candidates = Candidates(groups, numeric, screening=screening)
            yield number_target(data, index, candidates, cases, old, new)
            changes += _change_features(schema, index, later)
    continuous, plain, known = now.continuous, now.numeric, list[int]()
    if len(cases) == len(data):  # or else it is the endings that lack their results
        present, numeric = later.groups[0] + present, numeric + later.numeric
        continuous, plain, known = later.continuous, plain + later.numeric, [*range(schema.width)]
    screening = _screening(data, np.arange(len(data)), plain, NEXT, known)
    yield from ending_and_reward(data, Candidates([present], numeric, continuous, screening))


def _screening(
    data: Transitions, cases: Array, numeric: list[RawFeature], block: int, sensors: list[int]
) -> Screening | None:
    """If the sensors are many, screen all their values, and the `NEXT` or `CHANGE` of some."""
    width, ((_, states, starts),) = data.schema.width, data.batches
    if width < LEAST_SENSORS:
        return None
    before = np.asfortranarray(states[starts[cases]])
    columns = {slot_of(NOW, width, index): column for index, column in enumerate(before.T)}
    for index in sensors:
        after = states[starts[cases] + 1, index]
        columns[slot_of(block, width, index)] = after if block == NEXT else after - before[:, index]
    return Screening(
        columns, width, [it.slot for it in numeric], data.actions[cases], data.tree_free
    )


def _change_features(schema: Schema, index: int, later: Candidates) -> list[RawFeature]:
    """Return what later sensors may read of a change; of a text, if it stays and the new one."""
    change, after = (slot_of(block, schema.width, index) for block in (CHANGE, NEXT))
    if not schema.space.sensors[index].labels:
        return [RawFeature(change)] if schema.whole[index] else []
    return [RawFeature(change, EQUALS, 0.0), *(it for it in later.groups[0] if it.slot == after)]


def value_features(schema: Schema, states: Array, block: int) -> Candidates:
    """Return the sensors in one block of slots, and indicators for those with few values."""
    plain, indicators = list[RawFeature](), list[RawFeature]()
    numeric, continuous = list[RawFeature](), list[RawFeature]()
    for index, sensor in enumerate(schema.space.sensors):
        slot, column = slot_of(block, schema.width, index), states[:, index]
        values = pd.unique(column[~np.isnan(column)]) if schema.whole[index] else []
        least, most = (2, _FEW_LABELS) if sensor.labels else (3, _FEW_VALUES)
        if few := least <= len(values) <= most and len(indicators) < _MOST_INDICATORS:
            indicators += [RawFeature(slot, EQUALS, float(value)) for value in sorted(values)]
        if not (few and sensor.labels):
            plain.append(RawFeature(slot))
        if not sensor.labels:
            numeric.append(RawFeature(slot))
        if not schema.whole[index]:
            continuous.append(RawFeature(slot))
    return Candidates([plain + indicators], numeric, continuous)
