"""Play many episodes at once."""

import itertools
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import NamedTuple

from fml.agents.play import play
from fml.agents.result import Result
from fml.models.custom import AnyModel, CustomModel
from fml.workers.machine import usable_cores
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import require_count
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, State
from fml_search.custom import CustomAgent
from fml_search.planner import Planner


class Job(NamedTuple):
    agent: str  # "learned", "true" or "random"
    level: int
    seed: int


def jobs_for(agents: Sequence[str], levels: Sequence[int], episodes: int, seed: int) -> list[Job]:
    """All agents get the same seeds."""
    episodes = require_count("episodes", episodes, most=100_000)
    seeds = {level: seeds_for(level, episodes, seed) for level in levels}
    return [
        Job(agent, level, seeds[level][number])
        for agent in agents
        for number in range(episodes)
        for level in levels
    ]


def seeds_for(level: int, episodes: int, seed: int) -> list[int]:
    """All differ: equal draws, as among tens of thousands, would be stored as one episode."""
    found: dict[int, None] = {}
    numbers = itertools.count()
    while len(found) < episodes:
        found[derive_seed(seed, "play", level, next(numbers))] = None
    return list(found)


def count_workers(workers: int | None, timed: bool = False) -> int:
    """By default one for each core. With `timed`, for a budget in ms, never more than that."""
    cores = usable_cores()
    asked = cores if workers is None else require_count("workers", workers, most=4096)
    if timed and asked > cores:
        message = f"A budget in ms needs a core for each worker, so {cores} of {asked} will play."
        logging.getLogger("fml").info(message)
        return cores
    return asked


def play_all(
    game: Game,
    model: AnyModel | None,
    jobs: Sequence[Job],
    planner_for: Callable[[int], Planner],
    workers: int,
    on_end: Callable[[Job, Result], None],
) -> None:
    """Hand over each episode as it ends. `planner_for` makes a planner from an episode's seed.

    Threads are enough: a search runs without the GIL. A game in Python would only lose by them,
    and with a budget in ms, any Python in a search would take the others' time.
    """
    if not jobs:
        return
    planner = planner_for(jobs[0].seed)
    timed = bool(getattr(planner, "settings", {}).get("ms"))
    calls_python = isinstance(planner, CustomAgent) or isinstance(model, CustomModel)
    calls_python |= bool(getattr(planner, "heuristic", None))
    if (timed and calls_python) or not isinstance(game.reset(jobs[0].level), State):
        workers = 1
    workers = count_workers(workers, timed)
    stopped = threading.Event()

    def check(ticks: int, total: int) -> None:
        heartbeat.beat()
        if stopped.is_set():
            raise CancelledError

    @heartbeat.watched()
    def run(job: Job) -> Result:
        return play(
            game,
            "random" if job.agent == "random" else planner_for(job.seed),
            model=model if job.agent == "learned" else None,
            level=job.level,
            seed=job.seed,
            progress=check,
        )

    pool = ThreadPoolExecutor(workers)
    try:
        futures = {pool.submit(run, job): job for job in jobs}
        for future in as_completed(futures):
            on_end(futures[future], future.result())
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
