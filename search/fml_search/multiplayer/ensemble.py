"""The vote of searches in sampled states, for a user's own game and sampler."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.bridge.position import CustomPosition
from fml_engine.contract.multiplayer.position import Position
from fml_search.multiplayer.voting import PlainMCTS, Sampler


class Ensemble(PlainMCTS):
    """Searches states that `sampler(state, random)` draws, and lets the searches vote.

    A state has `player`, `actions()`, `step(action)`, `copy()`, and `goals()`: None until the end,
    then 0 to 100 for each player. One call of the budget is one simulated game.
    """

    name = "ensemble"

    def __init__(
        self,
        sampler: Callable[[Any, np.random.Generator], Any],
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        samples: int = 5,
        vote: str = "weighted",
        exploration: float = 70.0,
    ) -> None:
        if not callable(sampler):
            raise InputError(
                f"sampler is {sampler!r:.60}; give a function of a state and a generator"
            )
        self.sampler = sampler
        options = {"samples": samples, "vote": vote, "exploration": exploration}
        super().__init__(calls=calls, ms=ms, seed=seed, **options)

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that make this planner again, with its sampler."""
        names = "calls", "ms", "samples", "vote", "exploration"
        return {name: value for name, value in super().settings.items() if name in names}

    def act(self, state: Any) -> Any:
        """Return one of the state's actions. Only the sampler reads what the state hides."""
        self._state, self._bridge = state, CustomPosition()
        self._bridge.stand_for(state, "the state")
        move = self._best_move(self._bridge, self._bridge.player)
        if move is None:
            raise InputError("the state has goals, so the game is over; ask before it ends")
        return self._bridge.actions[move]

    def _sampler(self, position: Position, player: int) -> Sampler:
        bridge, legal = self._bridge, set(position.moves(player))

        def draw_state(rng: np.random.Generator) -> Position:
            bridge.stand_for(self.sampler(self._state, rng), "the sampler's result")
            if set(bridge.moves(player)) != legal:
                raise InputError(
                    "a sample has another player or other actions than the state; "
                    "let the sampler change only what the player cannot see"
                )
            return bridge

        return draw_state
