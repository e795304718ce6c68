"""What the planners for several players share: options, the budget and the seed."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, Generic, NamedTuple

import msgspec

from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed, require_seed
from fml_engine.contract.state import StateLike
from fml_search.base import ActionStatistics, Branch, require_budget
from fml_search.compiled.search import UNLIMITED
from fml_search.metered import Metered
from fml_search.options import Options, with_options
from fml_search.timer import time_had_ns

Depth = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class Budget(NamedTuple):
    calls: int
    deadline: int  # by `time_had_ns`

    def share(self, used: int, parts: int) -> "Budget":
        """For the next of `parts` searches that are still to come."""
        now = time_had_ns()
        deadline = now + (self.deadline - now) // parts
        return Budget(-((used - self.calls) // parts), deadline)


class JointSearcher(ABC, Generic[Options]):
    """A planner with a budget for each move: `calls` simulations, or `ms` on a core."""

    name: ClassVar[str]
    _chosen: Options  # on the class: the defaults

    def __init__(
        self, *, calls: int | None = None, ms: float | None = None, seed: int = 0, **options: Any
    ) -> None:
        (self.calls, self.ms), self.seed = require_budget(calls, ms), require_seed(seed)
        self._chosen = with_options(self._chosen, options)
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"{type(self).__name__}({budget}, seed={self.seed})"

    @property
    def settings(self) -> dict[str, Any]:
        """The budget and every option, resolved: the keywords that make this planner again."""
        return {"calls": self.calls, "ms": self.ms, **msgspec.structs.asdict(self._chosen)}

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        self.calls_used = self._seeds_drawn = 0
        self._searched: tuple[Position, int] | None = None  # by the last `act`, with its player

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        """Visits and value of each of the player's moves that the last `act` considered."""
        return {it.action: ActionStatistics(it.visits, it.value) for it in self._last_search(1)}

    def _last_search(self, depth: int) -> list[Branch]:
        """The tree of the last `act`, down to `depth` joint moves."""
        return self._branches(*self._searched, depth) if self._searched else []

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        return []

    def act(self, state: StateLike) -> str:
        """Return the name of the best move found. The state stays as it is."""
        if isinstance(state, Metered):
            with state.lent_to(self) as inner:
                return JointSearcher.act(self, inner)
        if not isinstance(state, Seat):
            raise InputError(f"{self.name} plans in card and GDL games; here, choose mcts")
        move = self._best_move(state.position, state.player)
        return "NIL" if move is None else state.position.move_name(state.player, move)

    def _best_move(self, position: Position, player: int) -> int | None:
        self.calls_used, self._searched, moves = 0, None, position.moves(player)
        if len(moves) < 2:
            return moves[0] if moves else None
        self._searched = position.copy(), player
        deadline = UNLIMITED if self.ms is None else time_had_ns() + round(self.ms * 1e6)
        return self._choose(position, player, Budget(self.calls or UNLIMITED, deadline))

    def _next_seed(self) -> int:
        self._seeds_drawn += 1
        return derive_seed(self.seed, "search", self._seeds_drawn)

    @abstractmethod
    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        """Search among two moves or more, and count the simulations in `calls_used`."""
