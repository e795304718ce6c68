"""Explore a world of objects: cover the board, fit a model, and then plan in it for novelty."""

from collections.abc import Sequence

import numpy as np

from fml.collecting.coverage import CoveragePolicy
from fml.collecting.curiosity import CuriosityPolicy
from fml.collecting.policies import Explorer, Memory, Policy, Start
from fml.models.learners.trees import TreeModel
from fml.models.model import Model
from fml.models.objects.curiosity import CuriousState
from fml.models.objects.state import ObjectDynamics
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation

_FIRST_FIT = 1_000  # steps
_QUIET = 3  # changed objects a step; below this, fits are cheap, so they come more often
_PLAY_OUT_FROM = 4_000  # steps, after which episodes are played out to find a time limit
_PONDERING_PER_STEP = 150  # calls
_LONGEST_BACKOFF = 16  # episodes of a level
_ROUND_TICKS = 50  # a time limit is taken to be a multiple of this
_MOST_DUPLICATES = 100  # objects that lie exactly on another of their type


class ObjectExplorer(Explorer):
    """Gives each episode to the coverage policy or to the curiosity policy.

    Curiosity starts only while it has had at most half of the steps, and backs off exponentially
    from a level where it discovers nothing. A collection resumes from the episodes and `memory`:

    - "fit": the episodes that the model is fitted on, and the steps at which the next fit is due
    - "spent": the steps of the curiosity policy, and its calls for pondering
    - "rest LEVEL": the episodes that curiosity still skips there, and the length of that backoff
    - "tried": `CuriousState.tried`
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._model: Model | None = None
        self._curiosity: CuriosityPolicy | None = None
        self._budget = 0  # calls for pondering, over the collection so far

    def begin(self, start: Start, earlier: Sequence[ObjectEpisode]) -> Policy:
        memory, spent = self._memory, sum(map(len, earlier))
        coverage, self._curiosity = CoveragePolicy(start, memory), None
        count, due = memory.get("fit", [0, _FIRST_FIT])
        if spent >= due:
            count, self._model = len(earlier), None
            hidden = (it.changed["hidden"][it.changed_starts[1] :] for it in earlier)
            changes = sum(np.count_nonzero(~it) for it in hidden)
            memory["fit"] = [count, int(spent * (1.5 if changes < _QUIET * spent else 2.5))]
            for key in [key for key in memory if key.startswith("rest ")]:
                del memory[key]
        curious_steps, pondered = memory.setdefault("spent", [0, 0])
        backoff = memory.setdefault(f"rest {start.level}", [0, 0])
        if not count or 2 * curious_steps > spent or backoff[0]:
            backoff[0] = max(0, backoff[0] - 1)
            return _UntilPiledUp(coverage, start.first, start.limit)

        self._model = self._model or TreeModel().fit(Dataset(earlier[:count]))
        seed, tried = start.rng.getrandbits(32), memory.get("tried", [])
        assert isinstance(self._model.dynamics_, ObjectDynamics)
        curious = CuriousState(self._model.dynamics_, start.first, seed, tried, start.level, count)
        play_out = spent >= _PLAY_OUT_FROM and not _time_limit_seen(earlier)
        self._budget = _PONDERING_PER_STEP * spent
        budget_left = self._budget - pondered
        self._curiosity = CuriosityPolicy(start, curious, coverage, budget_left, play_out)
        return _UntilPiledUp(self._curiosity, start.first, spent // 2)

    def end(self, episode: ObjectEpisode) -> None:
        if not (policy := self._curiosity):
            return
        memory, key = self._memory, f"rest {episode.origin.level}"
        memory["tried"] = policy.curious.tried
        memory["spent"] = [memory["spent"][0] + len(episode), self._budget - policy.budget]
        backoff = 0 if policy.discoveries else min(2 * memory[key][1] + 1, _LONGEST_BACKOFF)
        memory[key] = [backoff, backoff]


class _UntilPiledUp(Policy):
    """Ends an episode in which objects pile up: they add no data, at a quadratic cost."""

    def __init__(self, policy: Policy, first: Observation, limit: int) -> None:
        self._policy, self._piled, self.limit = policy, False, limit
        self._check_above = len(first.objects) + _MOST_DUPLICATES  # objects

    def act(self) -> str | None:
        return None if self._piled else self._policy.act()

    def see(self, after: Observation) -> None:
        self._policy.see(after)
        if len(objects := after.objects) > self._check_above:
            spots = objects["type"].astype(np.int64) << 48 ^ objects["x"].astype(np.int64) << 24
            self._piled = len(objects) - len(np.unique(spots ^ objects["y"])) > _MOST_DUPLICATES


def _time_limit_seen(episodes: Sequence[ObjectEpisode]) -> bool:
    """Tell whether the game itself ended the longest episode, at a round number of ticks."""
    longest = max(episodes, key=len)
    return longest.outcome is not None and len(longest) % _ROUND_TICKS <= 1
