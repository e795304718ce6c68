"""Play many jobs at once, on a pool of threads, of local processes or of a cluster.

Threads start at once and share the model, and an error in one ends the work: `run` and `fml play`
use them. Processes keep a crash, a hang or a leak to its own episode: `compare` uses those.
"""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import msgspec

from fml.agents.result import Result
from fml.agents.spec import Agent, remake
from fml.experiments.jobs import Job, play_job
from fml.experiments.sources import Source
from fml.models.custom import CustomModel
from fml.results.store import Played
from fml.workers.limits import Limits
from fml.workers.machine import usable_cores
from fml.workers.pool import Pool, ThreadPool
from fml.workers.tasks import Failure, Task
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import require_count
from fml_engine.contract.foresight import is_custom
from fml_engine.contract.state import Game, State
from fml_search.custom import CustomAgent

Ended = list[tuple[Job, Played | Failure]]
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.05, 2.0  # of play in one chunk
_LARGEST_CHUNK = 2_000  # episodes


def play_in_threads(
    jobs: Sequence[Job], workers: int, on_end: Callable[[Job, Result], None]
) -> None:
    """Play jobs of one game in this process, and pass on each result as it ends."""
    if not jobs:
        return
    pool = ThreadPool(_count_threads(jobs[0], workers))

    def stop_if_closed() -> None:
        if pool.closed.is_set():
            raise CancelledError

    @heartbeat.watched()  # a whole run may be in a worker that has limits
    def play_chunk(game: Game, chunk: list[Job]) -> list[Played]:
        return [play_job(job, stop_if_closed) for job in chunk]

    with pool:
        for ended in play_jobs(pool, jobs, lambda it: Task(play_chunk, it[0].game, (it,)), 0):
            for job, played in ended:
                assert isinstance(played, Played)
                on_end(job, played.result)


def play_in_workers(pool: Pool, jobs: Iterable[Job], limits: Limits) -> Iterator[Ended]:
    """Play jobs in a pool's processes, where a failure is the result of its episode."""

    def task_for(chunk: list[Job]) -> Task:
        # The jobs travel without their game, which a worker keeps from one task to the next.
        models = {job.model.settings: sendable(job.model, pool.remote) for job in chunk}
        fields = [(job.agent, models[job.model.settings], job.level, job.seed) for job in chunk]
        return Task(_play_chunk_in_worker, chunk[0].game, (fields,), limits_of(chunk, limits))

    return play_jobs(pool, jobs, task_for, _REMOTE_SECONDS if pool.remote else _LOCAL_SECONDS)


def play_jobs(
    pool: Pool, jobs: Iterable[Job], task_for: Callable[[list[Job]], Task], chunk_seconds: float
) -> Iterator[Ended]:
    """Yield episodes as they end. `jobs` is read lazily, so they are never all in memory.

    A chunk that kills its worker, or passes a limit, is played again one episode at a time.
    """
    chunker, retries = Chunker(chunk_seconds), list[Job]()
    for chunks in (chunker.chunks(jobs), ([job] for job in retries)):
        for batch in pool.run((chunk, task_for(chunk)) for chunk in chunks):
            ended: Ended = []
            for chunk, results in batch:
                if not isinstance(results, Failure):
                    ended += zip(chunk, results, strict=True)
                elif results.died and len(chunk) > 1:
                    retries += chunk
                else:
                    ended += ((job, results) for job in chunk)
            chunker.note(ended)
            yield ended


class Chunker:
    """Groups short episodes into chunks of under `seconds`, so that sending them costs little.

    An episode's time is estimated as a moving average over those of its game, agent and model. The
    first of them goes alone.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._estimates: dict[tuple[str, ...], float] = {}

    def note(self, ended: Iterable[tuple[Job, Played | Failure]]) -> None:
        for job, played in ended:
            if isinstance(played, Played):
                earlier = self._estimates.get(job.key[:3], played.cpu_seconds)
                self._estimates[job.key[:3]] = (3 * earlier + played.cpu_seconds) / 4

    def chunks(self, jobs: Iterable[Job]) -> Iterator[list[Job]]:
        chunk, seconds = list[Job](), 0.0
        for job in jobs:
            estimate = self._estimates.get(job.key[:3], self._seconds)
            is_full = seconds + estimate >= self._seconds or len(chunk) == _LARGEST_CHUNK
            if chunk and (is_full or job.game is not chunk[0].game):
                yield chunk
                chunk, seconds = [], 0.0
            chunk.append(job)
            seconds += estimate
        if chunk:
            yield chunk


def count_workers(workers: int | None, timed: bool = False) -> int:
    """Return `workers`, by default one for each core. If `timed`, never more than that."""
    cores = usable_cores()
    wanted = cores if workers is None else require_count("workers", workers, most=4096)
    if timed and wanted > cores:
        message = f"A budget in ms needs a core for each worker, so {cores} of {wanted} will play."
        logging.getLogger("fml").info(message)
        return cores
    return wanted


def is_timed(agents: Iterable[Agent]) -> bool:
    """Tell whether any agent has a budget in ms."""
    return any(_budget(agent.settings)[1] for agent in agents)


def limits_of(jobs: Iterable[Job], limits: Limits) -> Limits | None:
    """Return the widest limits that any of the jobs needs. fml's own code has none."""
    needed = (
        limits.for_budget(*_budget(job.agent.settings))
        for job in jobs
        if job.runs_custom_code or job.game.has_custom_opponent or is_custom(job.game)
    )
    return max(needed, key=lambda it: it.timeout or 0, default=None)


def sendable(source: Source, remote: bool) -> Source:
    """Attach the content of a model's file, if the worker does not see our disk."""
    if remote and source.file and source.file.exists():
        return source._replace(content=_content(source.file, source.file.stat().st_mtime_ns))
    return source


@functools.lru_cache(maxsize=4)
def _content(file: Path, changed: int) -> bytes:
    return file.read_bytes()


@functools.lru_cache(maxsize=256)
def _budget(agent_settings: str) -> tuple[int | None, float | None]:
    settings = msgspec.json.decode(agent_settings)
    return settings.get("calls"), settings.get("ms")


def _count_threads(job: Job, workers: int) -> int:
    """Use one thread where more would only contend for the GIL.

    That is in a game written in Python, and under a budget in ms if the search calls Python.
    """
    planner, timed = remake(job.agent, job.seed), is_timed([job.agent])
    calls_python = (
        isinstance(planner, CustomAgent)
        or isinstance(job.model.instance, CustomModel)
        or getattr(planner, "heuristic", None)
    )
    if (timed and calls_python) or not isinstance(job.game.reset(job.level), State):
        return 1
    return count_workers(workers, timed)


@heartbeat.watched()
def _play_chunk_in_worker(game: Game, chunk: list[tuple[Any, ...]]) -> list[Played | Failure]:
    results: list[Played | Failure] = []
    for fields in chunk:
        try:
            results.append(play_job(Job(game, *fields), warm=True))
        except (Exception, SystemExit) as error:
            results.append(Failure.of(error))
    return results
