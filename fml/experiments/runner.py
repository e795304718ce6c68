"""Fill a results file: compile once, then fit, play and score what is missing."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fml.agents.spec import Agent
from fml.collecting.collect import collect
from fml.experiments.accuracy import score_missing, unscored
from fml.experiments.fitting import fit_all, missing_fits
from fml.experiments.jobs import Job, warm_up
from fml.experiments.plan import Plan
from fml.experiments.scheduler import Ended, limits_of, play_in_workers, sendable
from fml.experiments.sources import Source, model_from
from fml.experiments.stages import Progress
from fml.models.custom import AnyModel
from fml.models.learners.registry import make_learner
from fml.results.store import Store
from fml.workers.limits import Limits
from fml.workers.pool import Pool, open_pool
from fml.workers.tasks import Failure, Task
from fml_engine.contract import heartbeat
from fml_engine.contract.custom import WorkerError
from fml_engine.contract.state import Game

_WARM_UP_STEPS = 50


def missing_jobs(plan: Plan, store: Store | None) -> Iterator[Job]:
    """Yield the jobs whose episodes are not stored, or failed."""
    return (job for job in plan.jobs() if store is None or not store.has(job.key))


def play_missing(
    plan: Plan, store: Store, workers: int, cluster: Any, limits: Limits, progress: Progress
) -> None:
    """Store each episode as it ends. `progress` counts the episodes, and the fits they need.

    An error in a user's code is raised once all the other episodes are stored.
    """
    store.register(plan.seed, {it.settings: it.label for it in plan.agents}, plan.game_records())
    samples, count = dict[tuple[object, ...], Job](), 0  # one job of each agent and of each model
    for job in missing_jobs(plan, store):
        count += 1
        samples.setdefault((job.agent.settings,), job)
        samples.setdefault((job.game.digest, job.model.settings), job)
    if kept := plan.size() - count:
        logging.getLogger("fml").info(f"Reusing {kept:,} stored episodes; {count:,} are to play.")
    if not count:
        if left := len(list(unscored(plan, store))):
            with open_pool(min(workers, left), cluster) as pool:
                score_missing(plan, store, pool, limits)
        return
    with open_pool(min(workers, count), cluster) as pool:
        # One worker compiles before the others start. What fails here fails again in its episode.
        list(pool.run([(None, compile_task(list(samples.values()), pool.remote, limits))]))
        fits, episodes = missing_fits(samples.values()), plan.size()
        done, total, failures, traceback = episodes - count, episodes + len(fits), 0, ""
        progress(done, total)
        unfitted: dict[Path | None, Failure] = {}
        refusal: Failure | None = None
        for file, failure in fit_all(fits, plan, store, pool, limits):
            if failure:
                unfitted[file] = failure._replace(error=f"fitting failed: {failure.error}")
            progress(done := done + 1, total)
        for ended in _play(pool, plan, store, unfitted, limits):
            store.add((job.key, result) for job, result in ended)
            progress(done := done + len(ended), total)
            for job, result in ended:
                if isinstance(result, Failure):
                    failures += 1
                    if result.foresees:
                        refusal = refusal or result
                    if job.runs_custom_code:
                        traceback = traceback or result.users_traceback
        if not (refusal or traceback):
            score_missing(plan, store, pool, limits)
    if refusal:
        raise refusal.as_exception()
    if traceback:
        message = f"{failures:,} of {episodes:,} episodes failed"
        raise WorkerError(f"{message}. Your code raised this in a worker:\n\n{traceback}")


def _play(
    pool: Pool, plan: Plan, store: Store, unfitted: dict[Path | None, Failure], limits: Limits
) -> Iterator[Ended]:
    """Fail the episodes whose model could not be fitted, and play the others."""
    for job in missing_jobs(plan, store) if unfitted else ():
        if job.model.file in unfitted:
            yield [(job, unfitted[job.model.file])]
    playable = (job for job in missing_jobs(plan, store) if job.model.file not in unfitted)
    yield from play_in_workers(pool, playable, limits)


def compile_task(jobs: Sequence[Job], remote: bool, limits: Limits) -> Task:
    """Return a task that uses all the jobs' compiled code, which puts that in the cache."""
    agents = list({job.agent.settings: job.agent for job in jobs}.values())
    first = next((job for job in jobs if job.model.file), jobs[0])
    arguments = agents, sendable(first.model, remote)
    return Task(_compile, first.game, arguments, limits_of(jobs, limits))


@heartbeat.watched()
def _compile(game: Game, agents: Sequence[Agent], source: Source) -> None:
    level = game.levels[0]
    model: AnyModel | None = None
    if source.recipe:
        data = collect(game, levels=[level], steps=_WARM_UP_STEPS)
        model = make_learner(source.recipe["learner"]).fit(data)
    elif source.file:
        model = model_from(source)
    for agent in agents:
        if not game.copy_problem:
            warm_up(game, agent, None, level)
        warm_up(game, agent, model, level)
