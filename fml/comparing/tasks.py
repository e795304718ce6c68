"""What a worker process does: compile, fit and play. Each task is given its game first."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from fml.collecting.collect import collect
from fml.comparing.agents import Agent, remake
from fml.comparing.models import Source, digest_of
from fml.models.learners import load_model, make_learner
from fml.models.model import Model
from fml.models.own import AnyModel, OwnModel
from fml.playing import Result, play
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game

_WARM_UP_STEPS = 50
_rehearsed: set[tuple[str, type]] = set()


class Played(NamedTuple):
    result: Result
    calls: int
    cpu_seconds: float


class Failure(NamedTuple):
    error: str
    users_traceback: str = ""  # if the error came from their code


def warm_up(game: Game, agents: Sequence[Agent], source: Source) -> None:
    """Use all compiled code once, so that other workers find it in the cache."""
    level, model = game.levels[0], None
    if source.file and source.file.exists():
        model = _load(source.file, source.settings)
    elif source.file:
        learner = make_learner(msgspec.json.decode(source.settings)["learner"])
        model = learner.fit(collect(game, levels=[level], steps=_WARM_UP_STEPS))
    for agent in agents:
        if not getattr(game, "copy_problem", None):
            _rehearse(game, agent, None, level)
        _rehearse(game, agent, model, level)


def fit(game: Game, source: Source) -> None:
    assert source.file
    recipe = msgspec.json.decode(source.settings)
    options = {name: recipe[name] for name in ("steps", "policy", "seed")}
    data = collect(game, levels=source.train_levels, **options)
    make_learner(recipe["learner"]).fit(data).save(source.file, overwrite=True)


def play_episode(game: Game, agent: Agent, source: Source, level: int, seed: int) -> Played:
    model: AnyModel | None = None if source.own is None else OwnModel(source.own)
    model = _load(source.file, source.settings) if source.file else model
    planner, calls = remake(agent, seed), []
    _rehearse(game, agent, model, level)
    start = time.process_time()
    result = play(
        game,
        planner,
        model=model,
        level=level,
        seed=seed,
        progress=lambda _: calls.append(planner.calls_used),
    )
    return Played(result, sum(calls), time.process_time() - start)


def _rehearse(game: Game, agent: Agent, model: AnyModel | None, level: int) -> None:
    """Build the level and load compiled code, which are no part of an episode's time."""
    state = game.reset(level)
    if agent.searches and (agent.settings, type(model)) not in _rehearsed:
        guess = model.start(state.observe()) if model else None
        state.step(action := remake(agent, 0).act(guess or state))
        if guess:
            guess.follow(action, state.observe())
        _rehearsed.add((agent.settings, type(model)))


@functools.lru_cache(maxsize=4)
def _load(file: Path, settings: str) -> Model:
    if (digest := msgspec.json.decode(settings).get("digest")) and digest != digest_of(file):
        raise InputError(f"{file}: changed during the comparison; run it again")
    return load_model(file)
