"""What a worker process does: compile, fit and play. Each task is given its game first."""

import functools
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from fml.agents.play import play
from fml.agents.spec import Agent, remake
from fml.collecting.collect import collect
from fml.common.levels import are_seats
from fml.experiments.models import Source, digest_of
from fml.models.custom import AnyModel, CustomModel
from fml.models.learners.registry import make_learner, model_of
from fml.models.model import Model
from fml.results.records import Played
from fml.workers.tasks import Failure
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game

_WARM_UP_STEPS = 50
_rehearsed: set[tuple[str, type]] = set()


@heartbeat.watched()
def warm_up(game: Game, agents: Sequence[Agent], source: Source) -> None:
    """Use all compiled code once, so that other workers find it in the cache."""
    level, model = game.levels[0], None
    if source.is_recipe:
        learner = make_learner(msgspec.json.decode(source.settings)["learner"])
        model = learner.fit(collect(game, levels=[level], steps=_WARM_UP_STEPS))
    elif source.file:
        model = _load(source.file, source.settings, source.content)
    for agent in agents:
        if not game.copy_problem:
            _rehearse(game, agent, None, level)
        _rehearse(game, agent, model, level)


def fit(game: Game, source: Source) -> bytes:
    """Return the content of the model's file."""
    recipe = msgspec.json.decode(source.settings)
    options = {name: recipe[name] for name in ("steps", "policy", "seed")}
    with heartbeat.watched():
        data = collect(game, levels=source.train_levels, **options)
    with tempfile.TemporaryDirectory(prefix="fml-") as scratch:
        make_learner(recipe["learner"]).fit(data).save(file := Path(scratch, "model.fml"))
        return file.read_bytes()


@heartbeat.watched()
def play_episodes(
    game: Game, asked: Sequence[tuple[Agent, Source, int, int]]
) -> list[Played | Failure]:
    answers: list[Played | Failure] = []
    for arguments in asked:
        try:
            answers.append(play_episode(game, *arguments))
        except (Exception, SystemExit) as error:
            answers.append(Failure.of(error))
    return answers


def play_episode(
    game: Game,
    agent: Agent,
    source: Source,
    level: int,
    seed: int,
    watch: Callable[[int], None] = lambda ticks: None,
) -> Played:
    heartbeat.beat()
    model: AnyModel | None = None if source.own is None else CustomModel(source.own)
    model = _load(source.file, source.settings, source.content) if source.file else model
    planner, calls = remake(agent, seed), list[int]()

    def count(ticks: int, total: int) -> None:
        heartbeat.beat()
        calls.append(planner.calls_used)
        watch(ticks)

    _rehearse(game, agent, model, level)
    start = time.thread_time()
    result = play(game, planner, model=model, level=level, seed=seed, progress=count)
    return Played(result, sum(calls), time.thread_time() - start)


def _rehearse(game: Game, agent: Agent, model: AnyModel | None, level: int) -> None:
    """Build the level and load compiled code, which are no part of an episode's time."""
    state = game.reset(level)
    if agent.searches and (agent.settings, type(model)) not in _rehearsed:
        guess = model.start(state.observe()) if model else None
        action = remake(agent, 0).act(guess or state)
        if guess and not are_seats(game):  # where the move may be illegal, and all is loaded now
            state.step(action)
            guess.follow(action, state.observe())
        _rehearsed.add((agent.settings, type(model)))
    heartbeat.beat()


@functools.lru_cache(maxsize=4)
@heartbeat.paused()
def _load(file: Path, settings: str, content: bytes | None) -> Model:
    content = file.read_bytes() if content is None else content
    if (digest := msgspec.json.decode(settings).get("digest")) and digest != digest_of(content):
        raise InputError(f"{file}: changed during the comparison; run it again")
    return model_of(content, file)
