"""A job is one episode to play. This module lists jobs, and plays one."""

import itertools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from fml.agents.first_use import compile_for
from fml.agents.play import play
from fml.agents.registry import parse_planner
from fml.agents.spec import Agent, remake
from fml.common.labels import canonical
from fml.experiments.sources import Source, model_from
from fml.models.custom import AnyModel
from fml.models.model import Model
from fml.results.store import Key, Played
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import require_count
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game

_warmed_up: set[tuple[str, type]] = set()  # agent settings and model class, in this process


class Job(NamedTuple):
    game: Game
    agent: Agent
    model: Source  # what the agent plans on
    level: int
    seed: int  # of the game and of the planner

    @property
    def key(self) -> Key:
        return self.game.digest, self.agent.settings, self.model.settings, self.level, self.seed

    @property
    def runs_custom_code(self) -> bool:
        """Whether the agent, the model or the environment is code from outside fml."""
        has_custom_model = not isinstance(self.model.instance, Model | None)
        return self.agent.runs_custom_code or has_custom_model or self.game.is_environment


def require_episodes(episodes: int) -> int:
    return require_count("episodes", episodes, most=100_000)


def seeds_for(level: int, episodes: int, seed: int) -> list[int]:
    """Return the seeds of a level's episodes, which all agents share.

    Repeats are skipped: they occur among tens of thousands, and would be stored as one episode.
    """
    seeds: dict[int, None] = {}
    numbers = itertools.count()
    while len(seeds) < episodes:
        seeds[derive_seed(seed, "play", level, next(numbers))] = None
    return list(seeds)


def trials_for(levels: Sequence[int], episodes: int, seed: int) -> list[tuple[int, int]]:
    """Return the level and the seed of each episode, going round the levels."""
    episodes = require_episodes(episodes)
    seeds = {level: seeds_for(level, episodes, seed) for level in levels}
    return [(level, seeds[level][number]) for number in range(episodes) for level in levels]


def named_agent(planner: str, calls: int | None, ms: float | None, /, **options: Any) -> Agent:
    """Return the agent of a text such as `rhea,length=14`, whose own budget comes first.

    Its settings hold only the name and the budget, so it is not for a results file.
    """
    name, written = parse_planner(planner)
    if written.keys() & {"calls", "ms"}:
        calls, ms = written.pop("calls", None), written.pop("ms", None)
    settings = canonical({"planner": name, "calls": calls, "ms": ms})
    return Agent(name, settings, unstored=tuple((written | options).items()))


def play_job(job: Job, on_move: Callable[[], None] = lambda: None, *, warm: bool = False) -> Played:
    """Play the episode. With `warm`, its CPU time leaves out the loading of compiled code."""
    heartbeat.beat()
    model, planner, calls = model_from(job.model), remake(job.agent, job.seed), list[int]()

    def count_calls(ticks: int, total: int) -> None:
        heartbeat.beat()
        calls.append(planner.calls_used)
        on_move()

    if warm:
        warm_up(job.game, job.agent, model, job.level)
    start = time.thread_time()
    result = play(
        job.game, planner, model=model, level=job.level, seed=job.seed, progress=count_calls
    )
    return Played(result, sum(calls), time.thread_time() - start)


def warm_up(game: Game, agent: Agent, model: AnyModel | None, level: int) -> None:
    """Build the level and, once in a process, make a move that loads the compiled code."""
    state = game.reset(level)
    if agent.searches and (agent.settings, type(model)) not in _warmed_up:
        compile_for(game, remake(agent, 0), model=isinstance(model, Model))
        model_state = model.start(state.observe()) if model else None
        action = remake(agent, 0).act(model_state or state)
        if model_state and game.split != "seats":  # there it may be illegal, and loads nothing more
            state.step(action)
            model_state.follow(action, state.observe())
        _warmed_up.add((agent.settings, type(model)))
    heartbeat.beat()
