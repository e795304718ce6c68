"""Play an episode with a planner."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

from fml.agents.first_use import compile_for
from fml.agents.learning.agent import LearningAgent
from fml.agents.learning.playing import play_learning
from fml.agents.registry import as_planner
from fml.agents.result import Result, count_algorithms
from fml.models.custom import CustomModel, as_model
from fml.models.model import Model
from fml.models.relatedness import require_related
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.foresight import is_custom, require_fresh_copies
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, State, require_game, require_learnable
from fml_search.base import Planner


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
    Without one it plans on the true game. With `learn` a `LearningAgent` plays, and the model
    ends up updated with the whole episode. `progress` is called with the ticks played, and 0
    for their unknown total.
    """
    game = require_game(game)
    planner = as_planner(planner, seed)
    if model is not None:
        require_learnable(game)
        model = as_model(model)
        if game.split == "seats" and isinstance(model, CustomModel):
            raise InputError(f"{game.name} is a GDL game; plan on one of fml's models, or on none")
        require_related(model, game)
    if learn:
        if not hasattr(model, "update"):
            raise InputError("learn=True improves a model; pass a fitted one as model=")
        agent = LearningAgent(model=model, planner=planner, seed=seed)
        report = progress or (lambda *_: None)
        result = play_learning(game, agent, level, seed, on_tick=lambda tick: report(tick, 0))
        model.update(Dataset(agent.data.episodes[len(model.data_.episodes) :]))
        return result
    compile_for(game, planner, model=isinstance(model, Model))
    state = game.reset(level, seed)
    model_state = None if model is None else model.start(state.observe(), seed=seed)
    planner.reset()
    actions: list[str] = []
    algorithms: list[str | None] = []
    illegal = 0 if model_state is not None and isinstance(state, Seat) else None
    must_check_copies = is_custom(state if model_state is None else model_state)
    while not (state.header if isinstance(state, State) else state.observe()).done:
        action = planner.act(state if model_state is None else model_state)
        if must_check_copies and getattr(planner, "calls_used", 0) > 0:
            must_check_copies = False
            require_fresh_copies(partial(_first_state, game, model, level, seed))
        algorithms.append(getattr(planner, "algorithm", None))
        if illegal is not None and action not in (legal := state.observe().actions):
            rng = random.Random(derive_seed(seed, "replacement", len(actions)))
            action, illegal = rng.choice(legal), illegal + 1
        actions.append(action)
        state.step(action)
        if model_state is not None:
            model_state.follow(action, state.observe())
        if progress:
            progress(len(actions), 0)
    seen = state.observe()
    choice, counts = getattr(planner, "choice", None), count_algorithms(algorithms)
    ending = seen.outcome, seen.score, tuple(actions)
    return Result(level, seed, *ending, choice and str(choice), illegal, counts)


def _first_state(game: Game, model: Any, level: int, seed: int, other_seed: int) -> Any:
    """Return the first state that the planner would search, had that state another seed."""
    if model is None:
        return game.reset(level, other_seed)
    return model.start(game.reset(level, seed).observe(), seed=other_seed)
