"""Sensors that a user's functions compute, from real and from predicted observations alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Self

import numpy as np

from fml.models.arrays.compiled.layout import MAX_OWN
from fml.models.arrays.state import ReadingsState
from fml.models.core.state import ModelState
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation

Functions = Mapping[str, Callable[[Observation], float]]
_LARGEST = 2**31 - 1


class CustomSensors:
    def __init__(self, functions: Functions | None) -> None:
        functions = {} if functions is None else functions
        sound = isinstance(functions, Mapping) and len(functions) <= MAX_OWN
        if not (sound and all(isinstance(it, str) and callable(functions[it]) for it in functions)):
            raise InputError(
                f"extra_sensors is {functions!r:.60}; give up to {MAX_OWN} functions by name, "
                "such as {'height': height}"
            )
        self._functions, self.names = dict(functions), tuple(functions)

    def __call__(self, seen: Observation) -> list[float]:
        values = [function(seen) for function in self._functions.values()]
        for name, value in zip(self.names, values, strict=True):
            if not (isinstance(value, Real | np.bool_) and abs(float(value)) <= _LARGEST):
                raise InputError(f"sensor {name!r} returns {value!r:.60}; return one finite number")
        return list(map(float, values))

    def as_resources(self, data: Dataset) -> Dataset:
        """An object model reads them, rounded, as it reads what the avatar holds."""
        episodes = []
        for episode in data.episodes:
            frames = []
            for frame, seen in zip(episode.frames, episode.observations(), strict=True):
                if taken := set(self.names) & set(frame.resources):
                    raise InputError(f"the game has a resource {min(taken)!r}; rename your sensor")
                own = dict(zip(self.names, map(round, self(seen)), strict=True))
                frames.append(frame._replace(resources=frame.resources | own))
            episodes.append(replace(episode, frames=frames))
        return Dataset(episodes)


class SensedState:
    """Runs the functions after each step of a model's state, so planners take the slower path."""

    def __init__(self, inner: ModelState, sensors: CustomSensors) -> None:
        self._inner, self._sensors, self.action_names = inner, sensors, inner.action_names
        self._sense()

    @property
    def evidence(self) -> float:
        return self._inner.evidence

    def step(self, action: str) -> None:
        self._inner.step(action)
        self._sense()

    def copy(self, seed: int | None = None) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _inner=self._inner.copy(seed))
        return twin

    def for_planning(self) -> Self:
        twin = self.copy()
        twin._inner = twin._inner.for_planning()
        twin._sense()
        return twin

    def cases(self) -> dict[str, int]:
        """As a state of values or of a grid has them."""
        return self._readings().cases()

    def outside(self) -> dict[str, float]:
        return self._readings().outside()

    def _readings(self) -> ReadingsState:
        if not isinstance(self._inner, ReadingsState):
            raise InputError("a model of objects counts no cases by action; use evidence")
        return self._inner

    def observe(self, hidden: bool = False) -> Observation:
        return self._seen

    def predict(self, action: str, *later: str) -> Observation:
        twin = self.copy()
        twin._inner.take_likeliest()
        for each in (action, *later):
            twin.step(each)
        return twin.observe()

    def follow(self, action: str, seen: Observation) -> None:
        self._inner.follow(action, seen)
        self._sense()

    def _sense(self) -> None:
        seen, names = self._inner.observe(), self._sensors.names
        held = {name: count for name, count in seen.resources.items() if name not in names}
        self._seen = replace(seen, resources=held) if seen.resources else seen
        self._inner.set_own(names, self._sensors(self._seen))
        if not (seen.done or len(seen.objects)):  # which actions are legal may depend on them
            self._seen = replace(self._seen, actions=self._inner.legal_actions)
