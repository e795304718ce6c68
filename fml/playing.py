"""Play an episode with a planner."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.state import Game, require_game
from fml_search.catalogue import make_planner
from fml_search.planner import Planner

if TYPE_CHECKING:
    from fml.models.model import Model


class Result(msgspec.Struct, frozen=True):
    """One finished episode. Its level, seed and actions are enough to play it again."""

    level: int
    seed: int
    outcome: Outcome
    score: float
    actions: Sequence[str]

    def __repr__(self) -> str:
        return f"Result(won={self.won}, score={self.score:g}, ticks={self.ticks})"

    @property
    def won(self) -> bool:
        return self.outcome == "win"

    @property
    def ticks(self) -> int:
        return len(self.actions)

    def observations(self, game: Game) -> Iterator[Observation]:
        """Play the episode again in its game: what was seen at the start and after each tick."""
        state = game.reset(self.level, self.seed)
        yield state.observe()
        for action in self.actions:
            state.step(action)
            yield state.observe()


def play(
    game: Game,
    planner: Planner | str,
    *,
    model: Model | None = None,
    learn: bool = False,
    level: int = 0,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """Play one episode to its end. The planner is reset first; a name such as "olets" makes one.

    With a model, the planner is given only the model's state, which follows what a player sees.
    Without one it plans on the true game. With `learn` the model is refitted after surprises, and
    ends up updated with the whole episode. `progress` is called with the ticks played.
    """
    if isinstance(planner, str):
        planner = make_planner(planner, seed=seed)
    require_game(game)
    require_kind("planner", planner, Planner, "fml.MCTS(...) or 'random'")
    if model is not None:
        from fml.models.model import require_model

        require_model(model)
    if learn:
        from fml.online import OnlineLearner

        if model is None:
            raise InputError("learn=True improves a model; pass one as model=")
        learner = OnlineLearner(model)
        result = learner.play(game, planner, level, seed, progress)
        model.update(learner.played)
        return result
    state = game.reset(level, seed)
    guess = None if model is None else model.start(state.observe(), seed=seed)
    planner.reset()
    actions = []
    while not state.header.done:
        actions.append(planner.act(state if guess is None else guess))
        state.step(actions[-1])
        if guess is not None:
            guess.follow(actions[-1], state.observe())
        if progress:
            progress(len(actions))
    seen = state.observe()
    return Result(level, seed, seen.outcome, seen.score, tuple(actions))
