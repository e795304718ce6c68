"""Keep a user's sensors as resources of the avatar, whose amounts are whole numbers.

A sensor of whole numbers is its own amount. Any other has *levels*, which are its values in
training, and its amount is the place of the nearest one. That keeps the order at any scale.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fml.models.core.custom_sensors import CustomSensors
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError

Levels = Mapping[str, Sequence[float]]
"""By the name of each sensor that has them, in rising order."""

_MOST_LEVELS = 1_024  # of more values, evenly spaced quantiles are kept
_LARGEST_WHOLE = 2**24  # that a table of 32-bit reals holds exactly


class CustomAmounts:
    """The values of a user's sensors in each frame of a dataset of objects."""

    def __init__(self, sensors: CustomSensors, data: Dataset) -> None:
        seen = (it for episode in data.episodes for it in episode.observations())
        rows = list(map(sensors, seen)) if sensors.names else []
        self._data = data
        self._values = {name: [it[at] for it in rows] for at, name in enumerate(sensors.names)}

    def levels(self) -> dict[str, list[float]]:
        found = {name: _distinct(values) for name, values in self._values.items()}
        return {name: _thinned(it) for name, it in found.items() if not _are_whole(it)}

    def fit(self, levels: Levels) -> bool:
        """Tell whether levels from earlier data keep these values apart as well as new ones."""
        found = ((levels.get(name), _distinct(it)) for name, it in self._values.items())
        return all(
            len(known) == _MOST_LEVELS or set(values) <= set(known) if known else _are_whole(values)
            for known, values in found
        )

    def as_resources(self, levels: Levels) -> Dataset:
        """Return the dataset with the amounts among its resources."""
        if not self._values:
            return self._data
        episodes, rows = [], zip(*self._values.values(), strict=True)
        for episode in self._data.episodes:
            frames = []
            for frame in episode.frames:
                if taken := self._values.keys() & frame.resources.keys():
                    raise InputError(f"the game has a resource {min(taken)!r}; rename your sensor")
                named = zip(self._values, next(rows), strict=True)
                amounts = {name: amount_of(value, levels.get(name)) for name, value in named}
                frames.append(frame._replace(resources={**frame.resources, **amounts}))
            episodes.append(replace(episode, frames=frames))
        return Dataset(episodes)


def amount_of(value: float, levels: Sequence[float] | None) -> int:
    if not levels:
        return round(value)
    return bisect_left(range(len(levels) - 1), value, key=lambda it: boundary(levels, it))


def boundary(levels: Sequence[float], amount: int) -> float:
    """Return the largest value that has at most this amount."""
    if not 0 <= amount < len(levels) - 1:
        return -np.inf if amount < 0 else np.inf
    return (levels[amount] + levels[amount + 1]) / 2


def _distinct(values: Sequence[float]) -> list[float]:
    """Return the values in order. Those that differ only by a rounding error count as one."""
    return sorted({float(f"{it:.12g}") for it in set(values)})


def _are_whole(values: Sequence[float]) -> bool:
    return all(it.is_integer() and abs(it) <= _LARGEST_WHOLE for it in values)


def _thinned(values: list[float]) -> list[float]:
    places = np.linspace(0, len(values) - 1, min(len(values), _MOST_LEVELS))
    return [values[round(it)] for it in places]
