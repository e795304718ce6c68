"""Sensors that a user's functions compute, from real and from predicted observations alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Self

import numpy as np

from fml.models.core.state import ModelState, observe_after
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation

SensorFunctions = Mapping[str, Callable[[Observation], float]]
_MOST_SENSORS = 16  # as many as the state of an array model has room for
_LARGEST = 2**31 - 1


class CustomSensors:
    """A model's `extra_sensors`. Called with an observation, it returns their values."""

    def __init__(self, functions: SensorFunctions | None) -> None:
        functions = {} if functions is None else functions
        fits = isinstance(functions, Mapping) and len(functions) <= _MOST_SENSORS
        if not (fits and all(isinstance(it, str) and callable(functions[it]) for it in functions)):
            raise InputError(
                f"extra_sensors is {functions!r:.60}; give up to {_MOST_SENSORS} functions by "
                "name, such as {'height': height}"
            )
        self._functions, self.names = dict(functions), tuple(functions)

    def __call__(self, seen: Observation) -> list[float]:
        values = [function(seen) for function in self._functions.values()]
        for name, value in zip(self.names, values, strict=True):
            if not (isinstance(value, Real | np.bool_) and abs(float(value)) <= _LARGEST):
                raise InputError(f"sensor {name!r} returns {value!r:.60}; return one finite number")
        return list(map(float, values))


class CustomSensorState:
    """A `ModelState` with custom sensors. They are Python, so planners take the slower path."""

    def __init__(self, inner: ModelState, sensors: CustomSensors) -> None:
        self._inner, self._sensors, self.action_names = inner, sensors, inner.action_names
        self._sense()

    @property
    def evidence(self) -> float:
        return self._inner.evidence

    @property
    def corrections(self) -> int:
        return self._inner.corrections

    @property
    def surprised(self) -> bool | None:
        return self._inner.surprised

    def step(self, action: str) -> None:
        self._inner.step(action)
        self._sense()

    def copy(self, seed: int | None = None) -> Self:
        return self._around(self._inner.copy(seed))

    def for_planning(self) -> Self:
        return type(self)(self._inner.copy().for_planning(), self._sensors)

    def cases(self) -> dict[str, int]:
        return self._inner.cases()

    def outside(self) -> dict[str, float]:
        return self._inner.outside()

    def observe(self, hidden: bool = False) -> Observation:
        return self._seen

    def predict(self, action: str, *later: str) -> Observation:
        inner = self._inner.copy()
        inner.take_likeliest()
        return observe_after(self._around(inner), action, *later)

    def follow(self, action: str, seen: Observation) -> None:
        self._inner.follow(action, seen)
        self._sense()

    def _around(self, inner: ModelState) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _inner=inner)
        return twin

    def _sense(self) -> None:
        """Run the functions on what the inner state shows, and hand it their values."""
        seen, names = self._inner.observe(), self._sensors.names
        held = {name: count for name, count in seen.resources.items() if name not in names}
        self._seen = replace(seen, resources=held) if seen.resources else seen
        self._inner.set_custom(names, self._sensors(self._seen))
        if not (seen.done or len(seen.objects)):  # which actions are legal may depend on them
            self._seen = replace(self._seen, actions=self._inner.legal_actions)
