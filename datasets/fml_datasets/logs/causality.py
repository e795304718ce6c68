"""Measure which way round the actions of a log explain the changes of its sensors.

Given the state in which it was chosen, an action tells about the next state, but the choice of a
Markov policy tells nothing about the one before. So only the true order shows an effect.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml_datasets.logs.cells import Reader, Reals
from fml_datasets.logs.comparing import Indices, subsample
from fml_engine.contract.space import MAX_MAGNITUDE

_MOST_PAIRS = 2_000  # of adjacent rows
_LEAST_PAIRS = 12  # on which an effect must rest, or else it may be a coincidence
_MOST_SENSORS = 4  # that are tested in full
_FEW_VALUES = 8
_PAIRS_A_CELL = 12
_OUTLIERS = 0.05  # at each end of the changes, such as unmarked resets
_LEAST_LEFT = 0.05  # of a change's variance that the state must leave to explain
_SIGNIFICANCE = 1e-4
_HINT, _LAW = 0.2, 0.8  # shares of the variance


class Verdict(NamedTuple):
    direction: int = 0  # 1 for oldest first, -1 for newest first, and 0 if the actions do not tell
    is_sure: bool = False  # they all but determine a change, as a policy's memory would not
    sensor: str = ""  # whose change they explain


def by_the_actions(reader: Reader, sensors: Sequence[int], action: int, pairs: Indices) -> Verdict:
    """Compare both readings of some `[pairs, 2]` of rows, each with the upper row first."""
    actions = reader.names(action)[0]
    pairs = subsample(pairs[(actions[pairs] >= 0).all(axis=1)], _MOST_PAIRS)
    if len(pairs) < _LEAST_PAIRS or not sensors:
        return Verdict()
    upper, lower = np.stack([_values(reader, it)[pairs.T] for it in sensors], axis=-1)
    down, down_sensor = _best_share(upper, actions[pairs[:, 0]], lower)
    up, up_sensor = _best_share(lower, actions[pairs[:, 1]], upper)
    best, other = max(down, up), min(down, up)
    if best - other < _HINT * (1 - other) or best - other < _LEAST_LEFT:
        return Verdict()
    is_sure = best >= _LAW and 1 - best < (1 - other) / 2
    direction, place = (1, down_sensor) if down > up else (-1, up_sensor)
    return Verdict(direction, is_sure, reader.name(sensors[place]))


def _values(reader: Reader, index: int) -> Reals:
    """Return a column's numbers or the codes of its texts, scaled to a range of 1."""
    numbers = reader.numbers_if_any(index)
    values = reader.names(index)[0] if numbers is None else numbers
    values = np.where(abs(values) < MAX_MAGNITUDE, values, 0.0)  # others are refused later
    return np.asarray(((values - values.min()) / (np.ptp(values) or 1)).round(12))


def _best_share(before: Reals, actions: Indices, after: Reals) -> tuple[float, int]:
    """Return the largest share of a sensor's change that the actions explain, and that sensor."""
    changes = after - before
    changes = changes.clip(*np.quantile(changes, [_OUTLIERS, 1 - _OUTLIERS], axis=0))
    cells = [_cells(it) for it in before.T]

    def share(place: int, inputs: Reals) -> float:
        return _share(changes[:, place], cells[place], actions, inputs)

    likeliest = sorted(range(len(cells)), key=lambda it: -share(it, before[:, :0]))
    inputs = np.column_stack([part for it in before.T for part in _regressors(it)])
    return max((share(it, inputs), it) for it in likeliest[:_MOST_SENSORS])


def _cells(values: Reals) -> Indices:
    """Number the distinct values or, if there are too many for their rows, ranges of them."""
    most = max(2, len(values) // _PAIRS_A_CELL)
    if len(pd.unique(values)) > max(most, _FEW_VALUES):
        inner = np.linspace(0, 1, min(most, _FEW_VALUES) + 1)[1:-1]
        edges = [values.min(), *np.quantile(values, inner), np.nextafter(values.max(), -np.inf)]
        return np.searchsorted(np.sort(edges), values)
    return np.asarray(pd.factorize(values)[0])


def _regressors(values: Reals) -> list[Reals]:
    """Return an indicator for each of a few values, or else the values in standard deviations."""
    if len(distinct := pd.unique(values)) <= _FEW_VALUES:
        return [1.0 * (values == it) for it in distinct]
    return [(values - values.mean()) / values.std()]


def _share(changes: Reals, cells: Indices, actions: Indices, inputs: Reals) -> float:
    """Return the adjusted partial R² of the action in each cell, or 0 if an F-test doubts it."""
    from scipy.special import fdtrc

    errors, freedom = _residuals(changes, cells, inputs)
    smaller, remaining = _residuals(changes, cells * (actions.max() + 1) + actions, inputs)
    without, left, gains = errors @ errors, smaller @ smaller, (errors - smaller) ** 2
    if gains.sum() ** 2 < _LEAST_PAIRS * (gains @ gains):  # Kish's effective sample size
        return 0.0
    is_open = without > _LEAST_LEFT * len(changes) * changes.var() and np.ptp(changes.round(9))
    if not (is_open and 0 < remaining < freedom and left < without):
        return 0.0
    ratio = (without - left) / (freedom - remaining) / (max(left, 1e-12 * without) / remaining)
    if fdtrc(freedom - remaining, remaining, ratio) > _SIGNIFICANCE:
        return 0.0
    return float(1 - (left / remaining) / (without / freedom))


def _residuals(target: Reals, groups: Indices, inputs: Reals) -> tuple[Reals, int]:
    """Return the errors and the degrees of freedom of a fit with a mean for each group."""
    table, groups = np.column_stack([target, inputs]), pd.factorize(groups)[0]
    sums = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(sums, groups, table)
    table -= (sums / np.bincount(groups)[:, None])[groups]
    weights, _, rank, _ = np.linalg.lstsq(table[:, 1:], table[:, 0], rcond=1e-9)
    return table[:, 0] - table[:, 1:] @ weights, len(target) - len(sums) - int(rank)
