"""The default way to collect: roam, fit a model, and then let seeking and roaming take turns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fml.collecting.coverage import Roamer
from fml.collecting.policies import Limited, Memory, Policy, Start
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation

if TYPE_CHECKING:
    from fml.collecting.curiosity import Seeker
    from fml.models.model import Model

_FIRST_FIT = 1_000  # steps
_QUIET = 3  # changed objects a step; below this, fits are cheap and each opens further doors
_OUTLAST_FROM = 4_000  # steps
_PONDERING_PER_STEP = 150  # calls
_LONGEST_REST = 16  # episodes of a level
_ROUND_TICKS = 50
_MOST_DOUBLES = 100  # objects that lie exactly on another of their type


class Explorer:
    """Seeking starts only while it has had half of the steps or less, and rests after failures.

    All that it knows follows from `memory` and the episodes, so a collection can resume.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._model: Model | None = None
        self._seeker: Seeker | None = None
        self._allowed = 0

    def begin(self, start: Start, earlier: Sequence[ObjectEpisode]) -> Policy:
        memory, spent = self._memory, sum(map(len, earlier))
        roamer, self._seeker = Roamer(start.chance, memory, start.first), None
        count, due = memory.get("fit", [0, _FIRST_FIT])
        if spent >= due:
            count, self._model = len(earlier), None
            changes = sum(
                int((~it.changed["hidden"][it.changed_starts[1] :]).sum()) for it in earlier
            )
            memory["fit"] = [count, int(spent * (1.5 if changes < _QUIET * spent else 2.5))]
            for key in [key for key in memory if key.startswith("rest ")]:
                del memory[key]
        sought, pondered = memory.setdefault("spent", [0, 0])
        rest = memory.setdefault(f"rest {start.level}", [0, 0])  # episodes left, and the last rest
        if not count or 2 * sought > spent or rest[0]:
            rest[0] = max(0, rest[0] - 1)
            return Limited(_UntilPiledUp(roamer, start.first), start.limit)

        from fml.collecting.curiosity import Seeker  # these compile on import
        from fml.models.learners.trees import TreeModel
        from fml.models.objects.curious import CuriousState

        self._model = self._model or TreeModel().fit(Dataset(earlier[:count]))
        seed, tried = start.chance.getrandbits(32), memory.get("tried", [])
        guess = CuriousState(
            self._model._of_objects(), start.first, seed, tried, start.level, count
        )
        outlast = spent >= _OUTLAST_FROM and not _time_limit_seen(earlier)
        self._allowed = _PONDERING_PER_STEP * spent
        self._seeker = Seeker(start.chance, guess, roamer, self._allowed - pondered, outlast)
        return Limited(_UntilPiledUp(self._seeker, start.first), spent // 2)

    def end(self, episodes: Sequence[ObjectEpisode]) -> None:
        if not (seeker := self._seeker):
            return
        memory, last = self._memory, episodes[-1]
        memory["tried"] = seeker.guess.tried
        memory["spent"] = [memory["spent"][0] + len(last), self._allowed - seeker.allowance]
        key = f"rest {last.origin.level}"
        memory[key] = [0 if seeker.discoveries else min(2 * memory[key][1] + 1, _LONGEST_REST)] * 2


class _UntilPiledUp:
    """Ends an episode in which objects pile up: they teach nothing, and cost by their square."""

    def __init__(self, policy: Policy, first: Observation) -> None:
        self._policy, self._room, self._piled = policy, len(first.objects) + _MOST_DOUBLES, False

    def act(self) -> str | None:
        return None if self._piled else self._policy.act()

    def see(self, after: Observation) -> None:
        self._policy.see(after)
        if len(objects := after.objects) > self._room:
            spots = objects["type"].astype(np.int64) << 48 ^ objects["x"].astype(np.int64) << 24
            self._piled = len(objects) - len(np.unique(spots ^ objects["y"])) > _MOST_DOUBLES


def _time_limit_seen(episodes: Sequence[ObjectEpisode]) -> bool:
    """The game itself ended the longest episode, just after a round number of ticks."""
    longest = max(episodes, key=len)
    return longest.outcome is not None and len(longest) % _ROUND_TICKS <= 1
