"""Count-based exploration of discrete states: head for the actions that were tried least."""

import hashlib
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from fml.agents.policies import Memory, Policy, Start
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.observation import Observation, space_of

_MOST_SEARCHED = 400  # states, in the search for a rarely tried action

Counts = dict[bytes, dict[str, tuple[int, dict[bytes, None]]]]
"""By state and action: how often it was tried, and its non-terminal successors in order."""


def _hash(state: Any) -> bytes:
    return hashlib.blake2b(np.asarray(state, float).tobytes(), digest_size=8).digest()


def _count(counts: Counts, source: bytes, action: str, target: bytes | None) -> None:
    """Count one transition. `target` is None if it ended the episode."""
    count, targets = counts.setdefault(source, {}).get(action, (0, {}))
    counts[source][action] = count + 1, targets if target is None else targets | {target: None}


def count_episode(counts: Counts, episode: ArrayEpisode) -> None:
    if (episode.states == np.rint(episode.states)).all():
        keys: list[Any] = list(map(_hash, episode.states))
        keys[-1] = None if episode.terminated else keys[-1]
        for source, action, target in zip(keys, episode.actions, keys[1:], strict=False):
            _count(counts, source, episode.space.actions[action], target)


class CountBasedPolicy(Policy):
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
