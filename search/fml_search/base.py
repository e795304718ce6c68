"""What a planner is, and what all that search share: a budget, a seed, options and a tree."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, runtime_checkable

import msgspec

from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.state import StateLike
from fml_search.metered import Metered
from fml_search.options import Options, with_options

DEFAULT_CALLS = 900
MAX_MS = 3_600_000


@runtime_checkable
class Planner(Protocol):
    """What `play` needs from a planner."""

    def act(self, state: StateLike) -> str:
        """Return the name of an action, leaving the state as it is."""

    def reset(self) -> None:
        """Forget the episode so far."""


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
    """Return the budget with exactly one of the two set."""
    if ms is None:
        calls = require_count("calls", DEFAULT_CALLS if calls is None else calls)
    elif calls is not None:
        raise InputError("both calls and ms are given; choose one kind of budget")
    elif isinstance(ms, bool) or not (isinstance(ms, Real) and 0 < float(ms) <= MAX_MS):
        raise InputError(f"ms is {ms!r}; give a number above 0 and up to {MAX_MS:,}")
    return calls, ms


class BaseSearcher(ABC, Generic[Options]):
    """A planner with a budget for each move: `calls` to the model, or `ms` on a core.

    A subclass sets `name`, and `_options` to a struct of its default options. Derive from
    `Searcher` for one player's world, and from `JointSearcher` for card and GDL games.
    """

    name: ClassVar[str]
    _options: Options

    def __init__(
        self, *, calls: int | None = None, ms: float | None = None, seed: int = 0, **options: Any
    ) -> None:
        self._options = with_options(self._options, options)
        (self.calls, self.ms), self.seed = require_budget(calls, ms), require_seed(seed)
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"{type(self).__name__}({budget}, seed={self.seed})"

    @property
    def settings(self) -> dict[str, Any]:
        """The budget and every option, resolved: the keywords that make this planner again."""
        return {"calls": self.calls, "ms": self.ms, **msgspec.structs.asdict(self._options)}

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        """Visits and value of each first action that the last `act` considered."""
        return {it.action: ActionStatistics(it.visits, it.value) for it in self.last_search(1)}

    @property
    def waiting(self) -> bool:
        """Was the last action NIL only to gain time for searching a puzzle?"""
        return False

    @property
    def exhausted(self) -> bool:
        """Has it searched all that can be reached in a puzzle, and found nothing to gain?"""
        return False

    def last_search(self, depth: int) -> list[Branch]:
        """Return the tree of the last `act`, down to `depth` actions."""
        return []

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        self.calls_used = 0  # by the last `act`

    def act(self, state: StateLike) -> str:
        """Return the name of the best action found. The state stays as it is."""
        if not isinstance(state, Metered):
            return self._act(state)
        (inner, meter), budget = state.without_meter(), (self.calls, self.ms)
        self.calls, self.ms = meter.cut_to_remainder(*budget)
        try:
            action = BaseSearcher.act(self, inner)
        finally:
            self.calls, self.ms = budget
        meter.count(self.calls_used)
        return action

    @abstractmethod
    def _act(self, state: StateLike) -> str:
        """Search a state that is not metered, and set `calls_used`."""
