"""Simple planners to compare against. Their kernels are in `compiled/baselines/`."""

import random
from collections import deque
from typing import Any, ClassVar

import numpy as np

from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State, StateLike
from fml_search.base import Branch
from fml_search.compiled.baselines.layout import ACTION_STATS, NODE
from fml_search.compiled.search import UNLIMITED
from fml_search.multiplayer.voting import JointFlatMonteCarlo
from fml_search.open_loop import OpenLoopSearcher
from fml_search.options import NoOptions
from fml_search.table_tree import TableTree


class RandomAgent:
    """Picks uniformly among the legal actions, like the planners without NIL."""

    name = "random"
    calls_used = 0

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed
        self.reset()

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    def reset(self) -> None:
        self._random = random.Random(derive_seed(self.seed, "random agent"))

    def act(self, state: StateLike) -> str:
        if not isinstance(state, State):
            return self._random.choice(state.observe().actions or ("NIL",))
        header = state.header
        legal = list(header.actions[: header.action_count]) or [0]
        return state.action_names[self._random.choice(legal)]


class _Sampler(OpenLoopSearcher[NoOptions]):
    """Values each first action by random sequences that begin with it."""

    _options, _searches = NoOptions(), ("baselines",)
    length: ClassVar[int]  # actions in a sequence
    rounds: ClassVar[int] = UNLIMITED  # samples of each first action, at most
    by_best: ClassVar[bool] = False  # value by the best sample, not the mean

    def _allocate(self, actions: int) -> None:
        from fml_search.compiled.baselines.sampling import sample  # compiles on import

        self._entry: Any = sample
        self._action_stats = np.zeros(actions, ACTION_STATS)

    def _move(self, arguments: tuple[Any, ...], played: int | None) -> int:
        self._action_stats[:] = 0
        scheme = self.length, self.rounds, self.by_best
        return int(self._entry(*arguments, self._action_stats, *scheme))

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        return [
            Branch(name, visits, value)
            for name, (visits, value) in zip(names, self._action_stats.tolist(), strict=True)
            if visits and depth > 0
        ]


class OneStep(_Sampler):
    """Tries each action once, and plays the one that leads to the best state."""

    name, length, rounds = "onestep", 1, 1


class FlatMonteCarlo(_Sampler):
    """Follows each action in turn with random ones, and plays the one with the best mean."""

    name, length = "flatmc", 10

    def _pick_delegate(self, state: State | Seat) -> None:
        if isinstance(state, Seat) and not self.heuristic:
            self._joint_searcher = JointFlatMonteCarlo(calls=self.calls, ms=self.ms, seed=self.seed)


class RandomSearch(_Sampler):
    """Plays the first action of the best of many random plans."""

    name, length, by_best = "randomsearch", 20, True


class OLETS(OpenLoopSearcher[NoOptions]):
    """Open loop expectimax tree search: no rollouts, and a bias against recent positions."""

    name, _options, _searches = "olets", NoOptions(), ("baselines",)

    def _allocate(self, actions: int) -> None:
        from fml_search.compiled.baselines.olets import search_tree  # compiles on import

        self._entry: Any = search_tree
        self._tree = TableTree(NODE, actions)
        self._path = np.empty(len(self._tree.nodes), np.int64)
        self._recent_cells: deque[int] = deque(maxlen=15)

    def _prepare(self, state: State) -> None:
        super()._prepare(state)
        self._cell = int(state.header.avatar_cell)

    def _move(self, arguments: tuple[Any, ...], played: int | None) -> int:
        tree = self._tree
        tree.keep(played, self._legal)
        kept = tree.used[1:]
        mean = kept["total"] / kept["visits"]
        kept["total"] = kept["ending_total"] = kept["expectimax"] = mean
        kept["visits"], kept["endings"], kept["reached"] = 1, 1, False
        if played is None:
            self._recent_cells.clear()
        self._recent_cells.append(self._cell)
        recent = np.array(self._recent_cells, np.int64)
        table = tree.nodes, tree.children, tree.size
        return int(self._entry(*arguments, *table, self._path, recent))

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        return self._tree.branches(names, depth, lambda node: node.expectimax)
