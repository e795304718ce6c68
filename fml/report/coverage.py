"""Where a model's training data is thin: the cases of each action over the range of each sensor."""

from collections import Counter
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from fml.models.arrays.state import ArrayDynamics
from fml.models.model import Model
from fml.report.plots import HEAT, Plot
from fml_datasets.dataset import Dataset

FEW_CASES = 5
_BINS, _SENSORS, _RANGES, _STATES = 12, 6, 20, 500


class ThinRange(NamedTuple):
    sensor: str
    values: str
    action: str
    cases: int
    transitions: int  # of all actions in that range


class Coverage(NamedTuple):
    actions: Counter[str]  # the training transitions of each
    ranges: list[ThinRange] = []  # noqa: RUF012
    more: int = 0  # ranges than those listed
    plot: Plot | None = None
    states: int = 0  # of the test part, that were looked up
    outside: int = 0  # those of them that are outside the training data
    untried: int = 0  # those of the others in which some action was never tried
    few_cases: int = FEW_CASES


def coverage_of(model: Model, test: Dataset) -> Coverage:
    """Of a grid, only count the actions."""
    episodes, dynamics = model.data_.episodes, model.dynamics_
    actions = np.concatenate([np.array(it.space.actions)[it.actions] for it in episodes])
    totals = Counter(actions.tolist())
    if not isinstance(dynamics, ArrayDynamics) or not (space := dynamics.schema.space).sensors:
        return Coverage(totals)
    states = np.vstack([space.converted(it.states[:-1], it.space) for it in episodes])
    played = pd.Categorical(actions, [it for it in space.actions if it in totals])
    tables = {}
    for sensor, column in zip(space.sensors, states.T, strict=True):
        values, places = np.unique(column, return_inverse=True)
        lows = highs = list(map(sensor.word, values[: 5 * _BINS]))
        if len(values) > (5 * _BINS if sensor.labels else _BINS):
            edges = np.histogram_bin_edges(column, _BINS)
            places = np.searchsorted(edges[1:-1], column, "right")
            edges = np.rint(edges) if sensor.labels else edges
            lows, highs = ([sensor.word(it) for it in part] for part in (edges[:-1], edges[1:]))
        shape = len(lows), len(played.categories)
        counts = np.bincount(places * shape[1] + played.codes, minlength=shape[0] * shape[1])
        index = pd.MultiIndex.from_arrays([lows, highs])
        tables[sensor.name] = pd.DataFrame(counts.reshape(shape), index, played.categories)
    ranges = [it for name, table in tables.items() for it in _thin_ranges(name, table)]
    ranges.sort(key=lambda it: -it.transitions / (1 + it.cases))
    shown = list(dict.fromkeys([*(it.sensor for it in ranges), *tables]))[:_SENSORS]
    plot = Plot(pd.concat({it: tables[it] for it in shown}), partial(_draw, shown))

    seen = (it for episode in test.episodes for it in islice(episode.observations(), len(episode)))
    started = [
        dynamics.start(it, 0, False) for it in islice(seen, 0, None, 1 + len(test) // _STATES)
    ]
    inside = [it for it in started if not it.outside()]
    untried = sum(not all(it.cases().values()) for it in inside)
    looked_up = len(started), len(started) - len(inside), untried
    return Coverage(totals, ranges[:_RANGES], len(ranges[_RANGES:]), plot, *looked_up)


def _thin_ranges(sensor: str, table: pd.DataFrame) -> list[ThinRange]:
    """Return each run of bins in which an action has few cases."""
    ranges = []
    for action, cases in table.items():
        is_thin = np.r_[False, cases.to_numpy() < FEW_CASES, False]
        for start, end in np.flatnonzero(np.diff(is_thin)).reshape(-1, 2):
            low, high, part = table.index[start][0], table.index[end - 1][1], table[start:end]
            counts = int(part[action].sum()), int(part.to_numpy().sum())
            ranges.append(
                ThinRange(sensor, low if low == high else f"{low} to {high}", action, *counts)
            )
    return ranges


def _draw(sensors: list[str], figure: Figure, table: pd.DataFrame) -> None:
    rows, height = -(-len(sensors) // 2), 1.3 + 0.2 * len(table.columns)
    figure.set_size_inches(11, rows * height)
    figure.set_layout_engine("constrained")
    scale = LogNorm(1, max(10, table.to_numpy().max()))
    for place, name in enumerate(sensors, 1):
        axes, counts = figure.add_subplot(rows, 2, place), table.loc[name]
        colours = HEAT.with_extremes(bad="#dc1f3c")
        image = axes.pcolormesh(counts.to_numpy().T, cmap=colours, norm=scale, edgecolor="white")
        lows = [low[:12] for low, _ in counts.index]
        centred = 0.5 * all(low == high for low, high in counts.index)
        axes.set_xticks(np.arange(len(lows)) + centred, lows, rotation=45, ha="right")
        axes.set_yticks(np.arange(len(table.columns)) + 0.5, [it[:20] for it in table.columns])
        axes.set_title(name[:60])
    figure.colorbar(image, ax=figure.axes, label="transitions", shrink=0.8, format="%g")
