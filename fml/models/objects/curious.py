"""A learned state in which untried things count as wins."""

import numpy as np

from fml.models.objects.compiled.layout import TRIALS
from fml.models.objects.context import record_of
from fml.models.objects.state import LearnedState, ObjectDynamics
from fml_engine.contract.observation import Observation


class CuriousState:
    """`tried` is what an earlier one's `tried` gave. `salts` name the level and the fit."""

    def __init__(
        self, runtime: ObjectDynamics, seen: Observation, seed: int, tried: list[int], *salts: int
    ) -> None:
        runtime.expects_strangers = True
        self.state, self._salts = LearnedState(runtime, seen, seed), salts
        self._kindle(np.bincount(np.array(tried, int), minlength=TRIALS))

    @property
    def tried(self) -> list[int]:
        counts = np.asarray(self._curiosity.tried)
        places = np.flatnonzero(counts)
        return list(np.repeat(places, counts[places]).tolist())

    def follow(self, seen: Observation) -> bool:
        """Take in a real step, and tell whether it was meant to try something new."""
        twin, curiosity = self.state.copy(), self._curiosity
        curiosity.marking, curiosity.found = True, False
        twin.step(seen.last_action)
        curiosity.marking = False
        self.state.follow(seen.last_action, seen)
        if self.state.context is not twin.context:
            self._kindle(np.asarray(curiosity.tried))
        return bool(curiosity.found)

    def _kindle(self, counts: np.ndarray) -> None:
        curiosity = self._curiosity = record_of(self.state.context).curiosity
        curiosity.seeking, (curiosity.level, curiosity.fit) = True, self._salts
        np.asarray(curiosity.tried)[:] = counts
