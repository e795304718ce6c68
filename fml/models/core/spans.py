"""A model's states along a stretch of an episode of objects, and many predictions from them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.models.core.state import AnyModelState
from fml_engine.contract.deltas import Deltas

Integers = NDArray[np.int64]


class Predictions(NamedTuple):
    """Each array is [predictions], which are the steps of `deltas`."""

    deltas: Deltas  # from the state that each one starts in
    type_names: tuple[str, ...]
    gains: NDArray[np.float64]  # of score
    outcomes: Integers  # the header's codes
    resources: Mapping[str, NDArray[np.float64]]


class Span(ABC):
    """The states before the `ticks`, of a model that has followed the episode up to each."""

    ticks: range

    @abstractmethod
    def state_at(self, tick: int) -> AnyModelState: ...

    @abstractmethod
    def predict(self, ticks: Integers, steps: Integers) -> Predictions:
        """Play so many of the episode's actions from each tick, with their likeliest results."""

    @abstractmethod
    def sample(self, ticks: Integers, seeds: Integers) -> Predictions:
        """Draw the result of the episode's action in each tick."""
