"""Make untried things count as wins in a model's state. `compiled.curiosity` says which."""

from collections.abc import Sequence

import numpy as np

from fml.models.objects.compiled import layout
from fml.models.objects.compiled.codes import Seeking
from fml.models.objects.context import record_of
from fml.models.objects.state import ObjectState


class Curiosity:
    """The visit counts of a state and its copies, which `state.follow` keeps from now on.

    `tried` continues the counts of an earlier one. `salts` are two numbers, for the level and the
    fit: what depends on either is counted anew when it changes.
    """

    def __init__(
        self, state: ObjectState, tried: Sequence[int], thorough: bool, salts: tuple[int, int]
    ) -> None:
        self._state, state.header.no_known_win, state.has_outcomes = state, False, True
        record = self._record
        record.counting, record.thorough, (record.level, record.fit) = True, thorough, salts
        counts = np.bincount(np.array(tried, int), minlength=layout.TRIAL_BINS)
        np.asarray(record.tried)[:] = counts

    @property
    def _record(self) -> layout.Curiosity:
        """It moves with the state's context, which changes with the scenery."""
        return record_of(self._state.context).curiosity

    @property
    def tried(self) -> list[int]:
        """The visit counts, as a list in which each bin occurs once for each visit."""
        counts = np.asarray(self._record.tried)
        places = np.flatnonzero(counts)
        return list(np.repeat(places, counts[places]).tolist())

    def seek(self, seeking: Seeking) -> None:
        """Say which novel steps are wins."""
        self._record.seeking = seeking

    def news(self) -> tuple[bool, bool]:
        """Tell whether the steps since the last call tried something new, and reduced a type."""
        record = self._record
        found, advanced = bool(record.found), bool(record.advanced)
        record.found = record.advanced = False
        return found, advanced
