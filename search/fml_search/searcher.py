"""The base of the planners for one player, which run a compiled search on a compiled state."""

import math
import time
from abc import abstractmethod
from functools import partial
from typing import Any, Self

import numpy as np

from fml_engine.contract.bridge.state import Bridge, Heuristic
from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.custom import import_name, import_named
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State, StateLike, as_observation, require_state
from fml_search.base import ActionStatistics, BaseSearcher, Branch
from fml_search.compiled.search import NIL, SEARCH, UNLIMITED, Search
from fml_search.options import NoOptions, Options
from fml_search.timer import Timer

_MAX_MARGIN = 0.1  # the share of a budget in ms by which a search may stop early


class _KeepsArguments:
    """Beside `__init__` in one class, `__new__` would hide the signature from `inspect`."""

    _make: "partial[Self]"

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        planner = super().__new__(cls)
        planner._make = partial(cls, *arguments, **keywords)
        return planner


class Searcher(BaseSearcher[Options], _KeepsArguments):
    """One call of the budget is one step of the model.

    Each move runs `_prepare`, starts the clock and runs `_choose`. A state written in Python, or
    any state under a `heuristic`, is first wrapped in a `Bridge`, which compiled code can step.

    A subclass sets `name` and `_options`, which is `NoOptions()` if it has only a budget, and
    implements `_forget`, `_prepare`, `_choose` and `_branches`, which may return an empty list.
    """

    _searches: tuple[str, ...] = ()  # the folders of `compiled/` that it uses on a VGDL game

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is made anew, since copied records would not view their buffers.

        A `JointSearcher` keeps no such view, so a copy of one goes on where the original is.
        """
        public = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return self._make, (), public | {"_joint_searcher": self._joint_searcher}

    def __init__(
        self,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        heuristic: Heuristic | str | None = None,
        **options: Any,
    ) -> None:
        if options and isinstance(self._options, NoOptions):
            way_out = f"{self.name} takes only calls, ms or heuristic"
            raise InputError(f"unknown option {next(iter(options))!r}; {way_out}")
        self.heuristic = import_named(heuristic) if isinstance(heuristic, str) else heuristic
        if not (self.heuristic is None or callable(self.heuristic)):
            raise InputError(f"heuristic is {heuristic!r}; give a function of an observation")
        self._search_bytes = np.zeros(SEARCH.itemsize, np.uint8)
        self._search: Search = self._search_bytes.view(SEARCH)[0]
        super().__init__(calls=calls, ms=ms, seed=seed, **options)

    @property
    def settings(self) -> dict[str, Any]:
        """The budget and every option, resolved: the keywords that make this planner again."""
        heuristic = {"heuristic": import_name(self.heuristic)} if self.heuristic else {}
        return super().settings | heuristic

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        """Visits and value of each first action that the last `act` considered."""
        if self._joint_searcher:
            return self._joint_searcher.root_statistics
        return super().root_statistics

    def last_search(self, depth: int) -> list[Branch]:
        """Return the tree of the last `act`, down to `depth` actions."""
        if self._joint_searcher:
            return self._joint_searcher.last_search(depth)
        return self._branches(self._action_names, depth) if self._action_names else []

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        reseed(self._search.generator, derive_seed(self.seed, "search"))
        self._begin_episode()

    def _begin_episode(self) -> None:
        self._full_budget_bytes = self._tick = self._corrections = self.calls_used = 0
        self._search.lowest, self._search.highest = math.inf, -math.inf
        self._action_names: tuple[str, ...] = ()
        self._bridge: Bridge | None = None
        self._joint_searcher: BaseSearcher[Any] | None = None  # plays card and GDL games
        self._forget()

    def _act(self, state: StateLike) -> str:
        if isinstance(state, Seat):
            return self._act_for_seat(state)
        if hasattr(state, "for_planning"):
            state = state.for_planning()
        if self.heuristic or not isinstance(state, State):
            state = self._bridged(state)
        search = self._search
        search.calls, self.calls_used, self._action_names = 0, 0, ()
        if state.header.done:
            return state.action_names[NIL]
        if state.header.tick < self._tick:
            self._begin_episode()
        if state.corrections != self._corrections:
            self._forget_predictions()
        self._tick, self._corrections = int(state.header.tick), state.corrections
        self._pick_delegate(state)
        self._prepare(state)
        arguments = *as_arguments(*state.interface), state.context, self._search_bytes, state.buffer
        search.facts.scenery_key, search.max_calls = 0, self._max_calls(state)
        search.deadline = UNLIMITED
        if self.ms is not None:
            timer = Timer(self.ms, calls_python=isinstance(state, Bridge))
            search.timer, search.deadline = timer.handle, timer.answer()
        search.checked_at, search.margin = time.perf_counter_ns(), 0
        search.max_margin = round((self.ms or 0) * 1e6 * _MAX_MARGIN)
        action = self._choose(arguments)
        self.calls_used = int(search.calls)
        raise_pending()
        self._action_names = state.action_names
        return state.action_names[action]

    def _act_for_seat(self, seat: Seat) -> str:
        if not self._joint_searcher:
            self._pick_delegate(seat)
        delegate = self._joint_searcher
        if not delegate:
            position = seat.position
            way_out = "predmcts" if position.hides else "uct" if position.roles[1:] else "deepening"
            raise InputError(
                f"{self.name} with these settings is not for card or GDL games; choose {way_out}"
            )
        delegate.calls, delegate.ms = self.calls, self.ms
        action, self.calls_used = delegate.act(seat), delegate.calls_used
        return action

    def _bridged(self, state: StateLike) -> Bridge:
        if as_observation(require_state(state).observe()).tick < self._tick:
            self._begin_episode()
        self._bridge = self._bridge or Bridge(self.heuristic)
        self._bridge.stand_for(state)
        return self._bridge

    def _max_calls(self, state: State) -> int:
        """Return the move's calls, cut by the cube of how far the state has outgrown its start.

        Sprites that pile up can make steps a thousand times slower, and an episode endless.
        """
        used = int(state.header.used)
        if not self._full_budget_bytes or self._tick == 0:
            self._full_budget_bytes = 4 * used + state.room_to_grow
        if self.calls is None:
            return UNLIMITED
        return max(1, int(self.calls * min(1.0, self._full_budget_bytes / used) ** 3))

    def _pick_delegate(self, state: State | Seat) -> None:
        """Choose another search for this state. A `Seat` needs `_joint_searcher` to be set."""

    def _forget_predictions(self) -> None:
        """Drop the plans, trees and values that rest on steps which the model has corrected."""
        self._forget()

    @abstractmethod
    def _forget(self) -> None:
        """Drop whatever is kept from move to move."""

    @abstractmethod
    def _prepare(self, state: State) -> None:
        """Import the compiled search and size the buffers. The clock is not yet running."""

    @abstractmethod
    def _choose(self, arguments: tuple[Any, ...]) -> int:
        """Search, and return the action. `arguments` begin every `compiled.search.signature`."""

    @abstractmethod
    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        """Return the last search as a tree, down to `depth` actions, which have these `names`."""


def compiled_packages(planner: object) -> list[str]:
    """Return the packages with a planner's compiled searches of a VGDL game, if it has any."""
    return [f"fml_search.compiled.{it}" for it in getattr(planner, "_searches", ())]
