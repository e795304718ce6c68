"""The default way to collect where there are values or a grid in place of objects."""

import hashlib
import random
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from fml.collecting.policies import Memory, Policy, Start
from fml.models.learners.trees import TreeModel
from fml.models.model import Model
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation, space_of
from fml_search.mcts.planner import MCTS

_FIRST_FIT, _GROWTH = 1_000, 2  # steps, and from one fit to the next
_SHARES = {"trying": 2, "holding": 1, "planning": 1}  # of the steps
_MOST_SEARCHED = 400  # positions, on the way to something to try
_HOLDS = 1, 2, 4, 8, 16, 32  # mean ticks for which an action is held
_CALLS = 300
_SLIPS = 0.0, 0.1, 0.3  # shares of random actions in a planned episode

Tries = dict[bytes, dict[str, tuple[int, dict[bytes, None]]]]
"""By position and action: how often it was tried, and where that led without an ending."""


class Wanderer:
    """Episodes take turns: trying the least tried, holding random actions, and planning.

    All that it knows follows from `memory` and the episodes, so a collection can resume.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory, self._way = memory, ""
        self._tries: Tries | None = None
        self._model: Model | None = None

    def begin(self, start: Start, earlier: Sequence[ArrayEpisode]) -> Policy:
        spent = {way: self._memory.setdefault(way, [0])[0] for way in _SHARES}
        total = sum(spent.values())
        ways = [way for way in _SHARES if way != "planning" or total >= _FIRST_FIT]
        self._way = min(ways, key=lambda way: spent[way] / _SHARES[way])
        if self._tries is None:
            self._tries = {}
            for episode in earlier:
                _count_episode(self._tries, episode)
        values = start.first.values
        if self._way == "trying" and (values is None or (values == np.rint(values)).all()):
            return _Trier(start, self._tries, self._memory)
        if self._way != "planning":
            return _Holder(start)
        count, due = self._memory.get("fit", [0, 0])
        if total >= due:
            count, self._model = len(earlier), None
            self._memory["fit"] = [count, _GROWTH * total]
        self._model = self._model or TreeModel().fit(Dataset(earlier[:count]))
        return _Planner(start, self._model)

    def end(self, episodes: Sequence[ArrayEpisode]) -> None:
        assert self._tries is not None
        self._memory[self._way][0] += len(episodes[-1])
        _count_episode(self._tries, episodes[-1])


def _key(state: Any) -> bytes:
    return hashlib.blake2b(np.asarray(state, float).tobytes(), digest_size=8).digest()


def _count(tries: Tries, source: bytes, action: str, target: bytes | None) -> None:
    count, targets = tries.setdefault(source, {}).get(action, (0, {}))
    tries[source][action] = count + 1, targets if target is None else targets | {target: None}


def _count_episode(tries: Tries, episode: ArrayEpisode) -> None:
    if (episode.states == np.rint(episode.states)).all():
        keys: list[Any] = list(map(_key, episode.states))
        keys[-1] = None if episode.terminated else keys[-1]
        for source, action, target in zip(keys, episode.actions, keys[1:], strict=False):
            _count(tries, source, episode.space.actions[action], target)


class _Trier:
    """Heads for the nearest action that was tried less than some number of times, which doubles."""

    def __init__(self, start: Start, earlier: Tries, memory: Memory) -> None:
        self._chance, self._earlier, self._enough = start.chance, earlier, 1
        self._own: Tries = {}  # copies of the positions of this episode
        self._names, self._memory = space_of(start.first).actions, memory
        self._arrive(start.first)

    def act(self) -> str:
        while True:
            queue, met = deque([(self._here, "")]), {self._here}
            while queue:
                position, first = queue.popleft()
                tried = self._own.get(position) or self._earlier.get(position, {})
                legal = self._legal_at(position) if first else self._actions
                if rare := [it for it in legal if tried.get(it, (0,))[0] < self._enough]:
                    return first or self._chance.choice(rare)
                for action, (_, targets) in tried.items():
                    if action not in legal:
                        continue
                    fresh = [it for it in targets if it not in met and len(met) < _MOST_SEARCHED]
                    met.update(fresh)
                    queue += ((it, first or action) for it in fresh)
            self._enough *= 2

    def see(self, after: Observation) -> None:
        source = self._here
        self._arrive(after)
        self._own.setdefault(source, dict(self._earlier.get(source, {})))
        _count(self._own, source, after.last_action, self._here)

    def _arrive(self, seen: Observation) -> None:
        """Remember the legal actions of a position where some are masked."""
        self._here = _key(seen.grid if seen.values is None else seen.values)
        self._actions = seen.actions
        if seen.actions and set(seen.actions) != set(self._legal_at(self._here)):
            places = [at for at, name in enumerate(self._names) if name in seen.actions]
            self._memory[self._here.hex()] = places

    def _legal_at(self, position: bytes) -> Sequence[str]:
        places = self._memory.get(position.hex())
        return self._names if places is None else [self._names[it] for it in places]


class _Holder:
    """Holding an action builds up what single steps would cancel, such as speed."""

    def __init__(self, start: Start) -> None:
        self._chance: random.Random = start.chance
        self._seen, self._hold = start.first, start.chance.choice(_HOLDS)

    def act(self) -> str:
        seen = self._seen
        if seen.last_action in seen.actions and self._chance.random() * self._hold >= 1:
            return seen.last_action
        return self._chance.choice(seen.actions)

    def see(self, after: Observation) -> None:
        self._seen = after


class _Planner:
    """Goes where the model so far would, and so finds the mistakes that would matter."""

    def __init__(self, start: Start, model: Model) -> None:
        self._chance, self._slips = start.chance, start.chance.choice(_SLIPS)
        self._planner = MCTS(calls=_CALLS, seed=start.chance.getrandbits(32))
        self._guess, self._seen = model.start(start.first, exploring=True), start.first

    def act(self) -> str:
        if self._chance.random() < self._slips:
            return self._chance.choice(self._seen.actions)
        return self._planner.act(self._guess)

    def see(self, after: Observation) -> None:
        self._guess.follow(after.last_action, after)
        self._seen = after
