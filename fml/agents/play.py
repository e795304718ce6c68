"""Play an episode with a planner."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from fml.agents.registry import as_planner
from fml.common.intervals import Estimate, mean_of
from fml.common.levels import are_seats
from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import is_custom, require_fresh_copies
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, State, require_game, require_learnable
from fml_search.planner import Planner

_OWN_SEARCH = "tree search"  # of MCTS


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    """One finished episode. Its level, seed and actions are enough to play it again."""

    level: int
    seed: int
    outcome: Outcome
    score: float
    actions: Sequence[str]
    choice: str | None = None  # what a hyper-agent played with, and why
    illegal_moves: int | None = None  # on a model of a GDL game; random legal ones replaced them
    algorithms: dict[str, int] | None = None  # the moves that each search made, if MCTS handed over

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


def handed_over(algorithms: Sequence[str | None]) -> dict[str, int] | None:
    """Count the moves of each search, given each move's. None if MCTS's own made them all."""
    moves = Counter(it for it in algorithms if it)
    return dict(moves) if moves.keys() - {_OWN_SEARCH} else None


def moves_by_algorithm(played: Sequence[Result]) -> dict[str, int]:
    """Count the moves of each search, the busiest first; none if MCTS never handed over."""
    if not any(it.algorithms for it in played):
        return {}
    moves = Counter[str]()
    for it in played:
        moves.update(it.algorithms or {_OWN_SEARCH: it.ticks})
    return dict(moves.most_common())


def mean_returns(played: Mapping[str, Sequence[Result]]) -> dict[str, Estimate]:
    """Of each agent in one game. What befell one of them may befall any."""
    seen = [it.score for own in played.values() for it in own]
    return {name: mean_of([it.score for it in own], seen) for name, own in played.items()}


def play(
    game: Game,
    planner: Planner | str,
    *,
    model: Any = None,
    learn: bool = False,
    level: int = 0,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Play one episode to its end. The planner is reset first; a name such as "olets" makes one.

    With a model, the planner is given only the model's state, which follows what a player sees.
    Without one it plans on the true game. With `learn` the model is refitted after surprises, and
    ends up updated with the whole episode. `progress` is called with the ticks played, and 0
    for their unknown total.
    """
    game = require_game(game)
    planner = as_planner(planner, seed)
    if model is not None:
        from fml.models.custom import CustomModel, as_model
        from fml.models.relatedness import require_related

        require_learnable(game)
        model = as_model(model)
        if are_seats(game) and isinstance(model, CustomModel):
            raise InputError(f"{game.name} is a GDL game; plan on one of fml's models, or on none")
        require_related(model, game)
    if learn:
        from fml.agents.online import OnlineLearner

        if not hasattr(model, "update"):
            raise InputError("learn=True improves a model; pass a fitted one as model=")
        learner = OnlineLearner(model)
        result = learner.play(game, planner, level, seed, progress)
        model.update(learner.played)
        return result
    state = game.reset(level, seed)
    guess = None if model is None else model.start(state.observe(), seed=seed)
    planner.reset()
    actions: list[str] = []
    algorithms: list[str | None] = []
    illegal = 0 if guess is not None and isinstance(state, Seat) else None
    unchecked = is_custom(state if guess is None else guess)
    while not (state.header if isinstance(state, State) else state.observe()).done:
        action = planner.act(state if guess is None else guess)
        if unchecked and getattr(planner, "calls_used", 0) > 0:
            unchecked = False
            require_fresh_copies(partial(_first_state, game, model, level, seed))
        algorithms.append(getattr(planner, "algorithm", None))
        if illegal is not None and action not in (legal := state.observe().actions):
            chance = random.Random(derive_seed(seed, "replacement", len(actions)))
            action, illegal = chance.choice(legal), illegal + 1
        actions.append(action)
        state.step(action)
        if guess is not None:
            guess.follow(actions[-1], state.observe())
        if progress:
            progress(len(actions), 0)
    seen = state.observe()
    choice = getattr(planner, "choice", None)
    ending = seen.outcome, seen.score, tuple(actions)
    return Result(level, seed, *ending, choice and str(choice), illegal, handed_over(algorithms))


def _first_state(game: Game, model: Any, level: int, seed: int, other_seed: int) -> Any:
    """Of what the planner searches, had that been given another seed."""
    if model is None:
        return game.reset(level, other_seed)
    return model.start(game.reset(level, seed).observe(), seed=other_seed)
