"""Sensor noise: errors in what an environment shows, which leave its true state as it is."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from fml_engine.contract.errors import InputError
from fml_engine.contract.space import Sensor, Space


def require_noise(level: object) -> float:
    if isinstance(level, bool) or not (isinstance(level, Real) and not level < 0 and level <= 1):
        raise InputError(f"sensor_noise is {level!r:.60}; give a number from 0 to 1")
    return float(level)


class SensorNoise:
    """Errors that are independent between ticks, sensors and cells.

    A real sensor gets Gaussian noise of `level` times its standard deviation, within its bounds.
    With the probability `level`, a cell or a sensor of whole numbers shows a uniform draw from its
    possible values, which may be the true one. `sample` has the values or grids of random play. It
    gives the deviations, and the possible values unless a sensor states its categories.
    """

    def __init__(self, level: float, space: Space, sample: Sequence[np.ndarray]) -> None:
        self._level, self._is_grid = level, not space.sensors
        if self._is_grid:
            self._symbols = np.unique(np.concatenate([it.ravel() for it in sample]))
            return
        values = np.array(sample)
        self._is_real = (values % 1 != 0).any(axis=0)
        self._deviations = level * values.std(axis=0) * self._is_real
        self._possible = list(map(_possible_values, space.sensors, values.T))
        self._lows = np.array([-np.inf if it.low is None else it.low for it in space.sensors])
        self._highs = np.array([np.inf if it.high is None else it.high for it in space.sensors])

    def added_to(self, numbers: np.ndarray, seed: int, tick: int) -> np.ndarray:
        """Return a noisy copy of the values or the grid. The seed and the tick decide the noise."""
        rng, noisy = np.random.default_rng([seed, tick, 1]), numbers.copy()
        is_misread = rng.random(numbers.shape) < self._level
        if self._is_grid:
            noisy[is_misread] = rng.choice(self._symbols, np.count_nonzero(is_misread))
        else:
            blurred = numbers + self._deviations * rng.standard_normal(len(numbers))
            np.copyto(noisy, blurred.clip(self._lows, self._highs), where=self._is_real)
            for sensor in np.flatnonzero(is_misread & ~self._is_real).tolist():
                possible = self._possible[sensor]
                noisy[sensor] = possible[int(rng.integers(len(possible)))]
        noisy.flags.writeable = False
        return noisy


def _possible_values(sensor: Sensor, sample: np.ndarray) -> Sequence[float]:
    if sensor.categorical and sensor.low is not None and sensor.high is not None:
        return range(int(sensor.low), int(sensor.high) + 1)
    return sorted(set(sample.tolist()))
