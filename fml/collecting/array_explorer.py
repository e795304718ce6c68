"""Explore a world of values or a grid: by counts, by held actions, and by planning."""

import hashlib
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from fml.collecting.policies import Explorer, Memory, Policy, Start
from fml.models.learners.trees import TreeModel
from fml.models.model import Model
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation, space_of
from fml_search.mcts.planner import MCTS

_FIRST_FIT = 1_000  # steps
_GROWTH = 2  # of the steps, from one fit to the next
_SHARES = {"trying": 2, "holding": 1, "planning": 1}  # of the steps, by mode
_MOST_SEARCHED = 400  # states, in the search for a rarely tried action
_HOLDS = 1, 2, 4, 8, 16, 32  # mean ticks for which an action is held
_CALLS = 300  # a move
_EPSILONS = 0.0, 0.1, 0.3  # probabilities of a random action in a planned episode

Counts = dict[bytes, dict[str, tuple[int, dict[bytes, None]]]]
"""By state and action: how often it was tried, and its non-terminal successors in order."""


class ArrayExplorer(Explorer):
    """Gives each episode to the mode that is furthest behind its share of the steps.

    Counting needs discrete states, so with real values that mode holds actions too. A collection
    resumes from the episodes and `memory`, which has the steps of each mode, the action masks by
    state, and under "fit" the episodes of the last fit and the steps at which the next is due.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory, self._mode = memory, ""
        self._counts: Counts = {}
        self._episodes_counted = 0
        self._model: Model | None = None

    def begin(self, start: Start, earlier: Sequence[ArrayEpisode]) -> Policy:
        spent = {mode: self._memory.setdefault(mode, [0])[0] for mode in _SHARES}
        total = sum(spent.values())
        modes = [mode for mode in _SHARES if mode != "planning" or total >= _FIRST_FIT]
        self._mode = min(modes, key=lambda mode: spent[mode] / _SHARES[mode])
        for episode in earlier[self._episodes_counted :]:
            _count_episode(self._counts, episode)
        self._episodes_counted = len(earlier)
        values = start.first.values
        if self._mode == "trying" and (values is None or (values == np.rint(values)).all()):
            return _CountBasedPolicy(start, self._counts, self._memory)
        if self._mode != "planning":
            return _HoldingPolicy(start)
        count, due = self._memory.get("fit", [0, 0])
        if total >= due:
            count, self._model = len(earlier), None
            self._memory["fit"] = [count, _GROWTH * total]
        self._model = self._model or TreeModel().fit(Dataset(earlier[:count]))
        return _PlanningPolicy(start, self._model)

    def end(self, episode: ArrayEpisode) -> None:
        self._memory[self._mode][0] += len(episode)


def _hash(state: Any) -> bytes:
    return hashlib.blake2b(np.asarray(state, float).tobytes(), digest_size=8).digest()


def _count(counts: Counts, source: bytes, action: str, target: bytes | None) -> None:
    """Count one transition. `target` is None if it ended the episode."""
    count, targets = counts.setdefault(source, {}).get(action, (0, {}))
    counts[source][action] = count + 1, targets if target is None else targets | {target: None}


def _count_episode(counts: Counts, episode: ArrayEpisode) -> None:
    if (episode.states == np.rint(episode.states)).all():
        keys: list[Any] = list(map(_hash, episode.states))
        keys[-1] = None if episode.terminated else keys[-1]
        for source, action, target in zip(keys, episode.actions, keys[1:], strict=False):
            _count(counts, source, episode.space.actions[action], target)


class _CountBasedPolicy(Policy):
    """Heads for the nearest action that was tried fewer times than a threshold.

    It searches the transitions seen so far breadth-first, and doubles the threshold whenever no
    such action is within reach.
    """

    def __init__(self, start: Start, earlier: Counts, memory: Memory) -> None:
        super().__init__(start)
        self._earlier, self._threshold = earlier, 1
        self._updated: Counts = {}  # `earlier` plus this episode, for the states that it left
        self._names, self._memory = space_of(start.first).actions, memory
        self._arrive(start.first)

    def act(self) -> str:
        while True:
            queue, visited = deque([(self._here, "")]), {self._here}  # with the first action there
            while queue:
                state, first = queue.popleft()
                tried = self._updated.get(state) or self._earlier.get(state, {})
                legal = self._legal_at(state) if first else self._seen.actions
                if rare := [it for it in legal if tried.get(it, (0,))[0] < self._threshold]:
                    return first or self._rng.choice(rare)
                for action, (_, targets) in tried.items():
                    if action in legal and len(visited) < _MOST_SEARCHED:
                        fresh = [it for it in targets if it not in visited]
                        visited.update(fresh)
                        queue += ((it, first or action) for it in fresh)
            self._threshold *= 2

    def see(self, after: Observation) -> None:
        source = self._here
        self._arrive(after)
        self._updated.setdefault(source, dict(self._earlier.get(source, {})))
        _count(self._updated, source, after.last_action, self._here)

    def _arrive(self, seen: Observation) -> None:
        """Move to the observed state, and remember its legal actions if some are masked."""
        self._here = _hash(seen.grid if seen.values is None else seen.values)
        self._seen = seen
        if seen.actions and set(seen.actions) != set(self._legal_at(self._here)):
            indices = [at for at, name in enumerate(self._names) if name in seen.actions]
            self._memory[self._here.hex()] = indices

    def _legal_at(self, state: bytes) -> Sequence[str]:
        indices = self._memory.get(state.hex())
        return self._names if indices is None else [self._names[it] for it in indices]


class _HoldingPolicy(Policy):
    """Holds random actions for a geometric time, which builds up such things as speed."""

    def __init__(self, start: Start) -> None:
        super().__init__(start)
        self._hold = start.rng.choice(_HOLDS)

    def act(self) -> str:
        seen = self._seen
        if seen.last_action in seen.actions and self._rng.random() * self._hold >= 1:
            return seen.last_action
        return self._rng.choice(seen.actions)


class _PlanningPolicy(Policy):
    """Epsilon-greedy MCTS in the model so far, which finds the errors that matter to a planner."""

    def __init__(self, start: Start, model: Model) -> None:
        super().__init__(start)
        self._epsilon = start.rng.choice(_EPSILONS)
        self._planner = MCTS(calls=_CALLS, seed=start.rng.getrandbits(32))
        self._state = model.start(start.first, exploring=True)

    def act(self) -> str:
        if self._rng.random() < self._epsilon:
            return self._rng.choice(self._seen.actions)
        return self._planner.act(self._state)

    def see(self, after: Observation) -> None:
        self._state.follow(after.last_action, after)
        self._seen = after
