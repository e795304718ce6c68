"""What the compiled planners share: the budget, the seed, and a view of the last search."""

import math
import time
from abc import ABC, abstractmethod
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from fml_engine.contract.bridge.state import Bridge, Heuristic
from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.custom import import_name, import_named
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State, StateLike, as_observation, require_state
from fml_search.compiled.search import NIL, SEARCH, UNLIMITED, Search
from fml_search.metered import Metered
from fml_search.timer import Timer

if TYPE_CHECKING:
    from fml_search.multiplayer.searcher import JointSearcher

DEFAULT_CALLS = 900
MAX_MS = 3_600_000
_MOST_MARGIN = 0.1  # of a budget in ms, by which a search may stop early


class Branch(msgspec.Struct):
    """An action that a search has tried, and what it tried after it."""

    action: str
    visits: float
    value: float  # as the planner ranks it: the score, with 10**7 more for a win, less for a loss
    notes: tuple[str, ...] = ()
    children: "list[Branch]" = []
    changes: tuple[str, ...] = ()  # to a GDL game's fluents: +gained and -lost


class ActionStatistics(NamedTuple):
    visits: float
    value: float


def require_budget(calls: int | None, ms: float | None) -> tuple[int | None, float | None]:
    if ms is None:
        calls = require_count("calls", DEFAULT_CALLS if calls is None else calls)
    elif calls is not None:
        raise InputError("both calls and ms are given; choose one kind of budget")
    elif isinstance(ms, bool) or not (isinstance(ms, Real) and 0 < float(ms) <= MAX_MS):
        raise InputError(f"ms is {ms!r}; give a number above 0 and up to {MAX_MS:,}")
    return calls, ms


class Searcher(ABC):
    """A planner with a budget for each move: `calls` to the model's step, or `ms` on a core."""

    name: ClassVar[str]

    def __init__(
        self, calls: int | None, ms: float | None, seed: int, heuristic: Heuristic | str | None
    ) -> None:
        """Ends by calling `reset`."""
        self.heuristic = import_named(heuristic) if isinstance(heuristic, str) else heuristic
        if not (self.heuristic is None or callable(self.heuristic)):
            raise InputError(f"heuristic is {heuristic!r}; give a function of an observation")
        (self.calls, self.ms), self.seed = require_budget(calls, ms), seed
        self._memory = np.zeros(SEARCH.itemsize, np.uint8)
        self._search: Search = self._memory.view(SEARCH)[0]
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"{type(self).__name__}({budget}, seed={self.seed})"

    @property
    def settings(self) -> dict[str, Any]:
        """The budget and every option, resolved: the keywords that make this planner again."""
        own = {"heuristic": import_name(self.heuristic)} if self.heuristic else {}
        return {"calls": self.calls, "ms": self.ms, **self._options(), **own}

    @property
    def calls_used(self) -> int:
        """Steps of the model that the last `act` made."""
        return int(self._search.calls)

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        """Visits and value of each first action that the last `act` considered."""
        if self._stand_in:
            return self._stand_in.root_statistics
        firsts = self._last_search(1)
        return {it.action: ActionStatistics(float(it.visits), float(it.value)) for it in firsts}

    def _last_search(self, depth: int) -> list[Branch]:
        """The tree of the last `act`, down to `depth` actions."""
        if self._stand_in:
            return self._stand_in._last_search(depth)
        return self._branches(self._action_names, depth) if self._action_names else []

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        reseed(self._search.generator, derive_seed(self.seed, "search"))
        self._begin_episode()

    def _begin_episode(self) -> None:
        search = self._search
        self._roomy_bytes = self._tick = 0
        search.lowest, search.highest, search.calls = math.inf, -math.inf, 0
        self._action_names: tuple[str, ...] = ()
        self._bridge: Bridge | None = None
        self._stand_in: JointSearcher[Any] | None = None
        self._forget()

    def act(self, state: StateLike) -> str:
        """Return the name of the best action found. The state stays as it is."""
        if isinstance(state, Metered):
            with state.lent_to(self) as inner:
                return Searcher.act(self, inner)
        if isinstance(state, Seat):
            self._stand_in = self._stand_in or self._for_players(state.position)
            self._stand_in.calls, self._stand_in.ms = self.calls, self.ms
            name, self._search.calls = self._stand_in.act(state), self._stand_in.calls_used
            return name
        if hasattr(state, "for_planning"):
            state = state.for_planning()
        if self.heuristic or not isinstance(state, State):
            state = self._bridged(state)
        search = self._search
        search.calls, self._action_names = 0, ()
        if state.header.done:
            return state.action_names[NIL]
        if state.header.tick < self._tick:
            self._begin_episode()
        self._tick = int(state.header.tick)
        self._prepare(state)
        arguments = *as_arguments(*state.interface), state.context, self._memory, state.buffer
        search.facts.scenery_key, search.max_calls = 0, self._allowance(state)
        search.deadline = UNLIMITED
        if self.ms is not None:
            timer = Timer(self.ms, calls_python=isinstance(state, Bridge))
            search.timer, search.deadline = timer.handle, timer.answer()
        search.checked_at, search.margin = time.perf_counter_ns(), 0
        search.most_margin = round((self.ms or 0) * 1e6 * _MOST_MARGIN)
        action = self._choose(arguments)
        raise_pending()
        self._action_names = state.action_names
        return state.action_names[action]

    def _for_players(self, position: Position) -> "JointSearcher[Any]":
        """Return the planner that takes this one's place in a card or GDL game."""
        way_out = "predmcts" if position.hides else "uct" if position.roles[1:] else "deepening"
        raise InputError(
            f"{self.name} with these settings is not for card or GDL games; choose {way_out}"
        )

    def _bridged(self, state: StateLike) -> Bridge:
        if as_observation(require_state(state).observe()).tick < self._tick:
            self._begin_episode()
        self._bridge = self._bridge or Bridge(self.heuristic)
        self._bridge.stand_for(state)
        return self._bridge

    def _allowance(self, state: State) -> int:
        """Sprites that pile up can make steps a thousand times slower, and an episode endless."""
        used = int(state.header.used)
        if not self._roomy_bytes or self._tick == 0:
            self._roomy_bytes = 4 * used + state.room_to_grow
        if self.calls is None:
            return UNLIMITED
        return max(1, int(self.calls * min(1.0, self._roomy_bytes / used) ** 3))

    def _options(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def _forget(self) -> None:
        """Drop whatever is kept from move to move."""

    @abstractmethod
    def _prepare(self, state: State) -> None:
        """Import the compiled search and size the buffers. The clock is not yet running."""

    @abstractmethod
    def _choose(self, arguments: tuple[Any, ...]) -> int:
        """Search. `arguments` are the first ones of an entry that has a `signature`."""

    @abstractmethod
    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]: ...
