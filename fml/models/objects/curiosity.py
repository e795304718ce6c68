"""A model state in which untried things count as wins. `compiled.curiosity` says which."""

import numpy as np

from fml.models.objects.compiled.layout import TRIAL_BINS
from fml.models.objects.context import record_of
from fml.models.objects.state import ObjectDynamics, ObjectState
from fml_engine.contract.observation import Observation


class CuriousState:
    """Wraps a `state` to plan in, and keeps the visit counts as it follows an episode.

    `tried` continues the counts of an earlier one. `salts` are two numbers, for the level and the
    fit: what depends on either is counted anew when it changes.
    """

    def __init__(
        self, dynamics: ObjectDynamics, seen: Observation, seed: int, tried: list[int], *salts: int
    ) -> None:
        dynamics.expects_unseen_types = True
        self.state, self._salts = ObjectState(dynamics, seen, seed), salts
        self._enable(np.bincount(np.array(tried, int), minlength=TRIAL_BINS))

    @property
    def tried(self) -> list[int]:
        """The visit counts, as a list in which each bin occurs once for each visit."""
        counts = np.asarray(self._curiosity.tried)
        places = np.flatnonzero(counts)
        return list(np.repeat(places, counts[places]).tolist())

    def follow(self, seen: Observation) -> bool:
        """Take in a real step, count what it tried, and tell whether that was new."""
        context = self.state.context
        self._curiosity.found = False
        self.state.follow(seen.last_action, seen)
        if self.state.context is not context:
            self._enable(np.asarray(self._curiosity.tried))
        return bool(self._curiosity.found)

    def _enable(self, counts: np.ndarray) -> None:
        curiosity = self._curiosity = record_of(self.state.context).curiosity
        curiosity.enabled, (curiosity.level, curiosity.fit) = True, self._salts
        np.asarray(curiosity.tried)[:] = counts
