"""The base of the planners for card and GDL games, which search a `Position` for one player."""

from abc import abstractmethod
from typing import Annotated, NamedTuple

import msgspec

from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import StateLike
from fml_search.base import BaseSearcher, Branch
from fml_search.compiled.search import UNLIMITED
from fml_search.options import Options
from fml_search.timer import time_had_ns

Depth = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class Budget(NamedTuple):
    calls: int
    deadline: int  # by `time_had_ns`

    def share(self, used: int, parts: int) -> "Budget":
        """Return an equal share of what is left, for the next of `parts` searches."""
        now = time_had_ns()
        deadline = now + (self.deadline - now) // parts
        return Budget(-((used - self.calls) // parts), deadline)


class JointSearcher(BaseSearcher[Options]):
    """One call of the budget is one simulated game. A forced move is played without a search."""

    def reset(self) -> None:
        """Forget the episode so far, and start the random choices from the seed again."""
        self.calls_used = self._seeds_drawn = 0
        self._searched: tuple[Position, int] | None = None  # by the last `act`, with its player

    def last_search(self, depth: int) -> list[Branch]:
        """Return the tree of the last `act`, down to `depth` joint moves."""
        return self._branches(*self._searched, depth) if self._searched else []

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        return []

    def _act(self, state: StateLike) -> str:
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


def changes_between(before: Position, after: Position) -> tuple[str, ...]:
    """Return the facts that a move has made true, as `+fact`, and false, as `-fact`."""
    old, new = (dict.fromkeys(it.facts(0)) for it in (before, after))
    return (*(f"+{it}" for it in new if it not in old), *(f"-{it}" for it in old if it not in new))
