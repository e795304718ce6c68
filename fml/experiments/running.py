"""Play the episodes that a results file lacks. They are never all in memory."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from fml.collecting.collect import POLICIES
from fml.experiments import tasks
from fml.experiments.chunks import Chunker
from fml.experiments.models import Source
from fml.experiments.plan import Job, Plan
from fml.results.store import Store
from fml.workers.limits import Limits
from fml.workers.pool import Pool, open_pool
from fml.workers.tasks import Failure, Task
from fml_engine.contract.files import write_atomically
from fml_engine.contract.foresight import is_custom

_CHUNK_SECONDS = {False: 0.05, True: 2.0}  # for a local pool and a remote one


def is_timed(plan: Plan) -> bool:
    """Has any agent a budget in ms?"""
    return any(msgspec.json.decode(agent.settings).get("ms") for agent in plan.agents)


def missing_jobs(plan: Plan, store: Store | None) -> Iterator[Job]:
    """An episode that failed before counts as missing."""
    return (job for job in plan.jobs() if store is None or not store.has(job.key))


def play_missing(
    plan: Plan,
    store: Store,
    workers: int,
    cluster: Any,
    limits: Limits,
    progress: Callable[[int, int], None],
) -> None:
    """`progress` counts the episodes, and the fits that they still need."""
    store.register(plan.seed, {it.settings: it.label for it in plan.agents}, plan.game_records())
    samples, count = dict[tuple[object, ...], Job](), 0  # one job of each agent and of each model
    for job in missing_jobs(plan, store):
        count += 1
        samples.setdefault((job.agent.settings,), job)
        samples.setdefault((job.game.digest, job.model.settings), job)
    if kept := plan.size() - count:
        logging.getLogger("fml").info(f"Reusing {kept:,} stored episodes; {count:,} are to play.")
    if not count:
        return
    with open_pool(min(workers, count), cluster) as pool:
        _warm_up(pool, list(samples.values()), limits)
        fits, episodes = _missing_fits(samples.values(), limits), plan.size()
        done, total, failures, first = episodes - count, episodes + len(fits), 0, ""
        progress(done, total)
        unfitted: dict[Path | None, Failure] = {}
        refusal: Failure | None = None
        for file, answer in chain.from_iterable(pool.run(fits)):
            if isinstance(answer, Failure):
                unfitted[file] = answer._replace(error=f"fitting failed: {answer.error}")
            else:
                write_atomically(file, answer)
            progress(done := done + 1, total)
        for ended in _play(pool, lambda: missing_jobs(plan, store), unfitted, limits):
            store.add((job.key, answer) for job, answer in ended)
            done += len(ended)
            progress(done, total)
            for job, answer in ended:
                if isinstance(answer, Failure):
                    failures += 1
                    refusal = refusal or (answer if answer.foresees else None)
                    first = first or answer.users_traceback * _runs_users_code(job)
    if refusal:
        raise refusal.as_exception()
    if first:
        message = (
            f"{failures:,} of {episodes:,} episodes failed. Your code raised this in a worker:"
        )
        raise RuntimeError(f"{message}\n\n{first}")


def _runs_users_code(job: Job) -> bool:
    return job.agent.runs_custom_code or job.model.own is not None or job.game.is_environment


def limits_of(jobs: Iterable[Job], limits: Limits) -> Limits | None:
    """fml's own planners, models and games have none. Jobs that go together get the widest."""
    found = [
        _for_agent(limits, job.agent.settings)
        for job in jobs
        if _runs_users_code(job) or job.game.has_custom_opponent or is_custom(job.game)
    ]
    return max(found, key=lambda it: it.timeout or 0, default=None)


@functools.lru_cache(maxsize=256)
def _for_agent(limits: Limits, settings: str) -> Limits:
    budget = msgspec.json.decode(settings)
    return limits.for_budget(budget.get("calls"), budget.get("ms"))


def _play(
    pool: Pool,
    jobs: Callable[[], Iterable[Job]],
    unfitted: dict[Path | None, Failure],
    limits: Limits,
) -> Iterator[list[tuple[Job, Any]]]:
    """A chunk that kills its worker, or passes a limit, is played again one episode at a time."""
    for job in jobs() if unfitted else ():
        if job.model.file in unfitted:
            yield [(job, unfitted[job.model.file])]
    chunker, suspects = Chunker(_CHUNK_SECONDS[pool.remote]), list[Job]()
    playable = (job for job in jobs() if job.model.file not in unfitted)
    for chunks in (chunker.chunks(playable), ([job] for job in suspects)):
        for answers in pool.run((it, _episodes(it, pool.remote, limits)) for it in chunks):
            ended: list[tuple[Job, Any]] = []
            for chunk, answer in answers:
                if not isinstance(answer, Failure):
                    ended += zip(chunk, answer, strict=True)
                elif answer.died and len(chunk) > 1:
                    suspects += chunk
                else:
                    ended += ((job, answer) for job in chunk)
            chunker.note(ended)
            yield ended


def _episodes(chunk: list[Job], remote: bool, limits: Limits) -> Task:
    models = {job.model.settings: _to_send(job.model, remote) for job in chunk}
    asked = [(job.agent, models[job.model.settings], job.level, job.seed) for job in chunk]
    return Task(tasks.play_episodes, chunk[0].game, (asked,), limits_of(chunk, limits))


def _to_send(source: Source, remote: bool) -> Source:
    if remote and source.file and source.file.exists():
        return source._replace(content=_content(source.file, source.file.stat().st_mtime_ns))
    return source


@functools.lru_cache(maxsize=4)
def _content(file: Path, changed: int) -> bytes:
    return file.read_bytes()


def _warm_up(pool: Pool, jobs: list[Job], limits: Limits) -> None:
    """One worker compiles before the others start. What fails here fails again in its episode."""
    agents = list({job.agent.settings: job.agent for job in jobs}.values())
    first = next((job for job in jobs if job.model.file), jobs[0])
    arguments = agents, _to_send(first.model, pool.remote)
    list(pool.run([(None, Task(tasks.warm_up, first.game, arguments, limits_of(jobs, limits)))]))


def _missing_fits(jobs: Iterable[Job], limits: Limits) -> list[tuple[Path, Task]]:
    needed = {job.model.file: job for job in jobs if job.model.is_recipe}
    return [
        (
            file,
            Task(tasks.fit, job.game, (job.model,), limits if _has_own_policy(job.model) else None),
        )
        for file, job in needed.items()
        if file and not file.exists()
    ]


def _has_own_policy(recipe: Source) -> bool:
    return msgspec.json.decode(recipe.settings)["policy"] not in POLICIES
