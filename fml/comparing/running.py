"""Play the episodes that a results file lacks."""

from collections.abc import Sequence
from pathlib import Path

from fml.comparing import tasks
from fml.comparing.plan import Job, Plan
from fml.comparing.pool import Pool, Task
from fml.comparing.store import Store
from fml.comparing.tasks import Failure
from fml.experiment.training import Stages


def play_missing(plan: Plan, store: Store, workers: int, stages: Stages) -> None:
    """An episode that failed before counts as missing."""
    store.register(plan)
    missing = {job.key: job for job in plan.jobs()}
    total = len(missing)
    for key in store.finished():
        missing.pop(key, None)
    if not missing:
        return
    jobs, done = list(missing.values()), total - len(missing)
    with Pool(min(workers, len(jobs))) as pool:
        _warm_up(pool, jobs)
        unfitted = _fit(pool, jobs, stages)
        failed = [(it, unfitted[it.model.file]) for it in jobs if it.model.file in unfitted]
        playable = [job for job in jobs if job.model.file not in unfitted]
        store.add((job.key, failure) for job, failure in failed)
        done += len(jobs) - len(playable)
        progress = stages("Playing")
        progress(done, total)
        for ended in pool.run((job.key, _episode(job)) for job in playable):
            store.add(ended)
            done += len(ended)
            progress(done, total)
            failed += [(missing[key], it) for key, it in ended if isinstance(it, Failure)]
    for job, failure in failed:
        if failure.users_traceback and _runs_users_code(job):
            raise RuntimeError(
                f"{len(failed):,} of {total:,} episodes failed. Your code raised this in a worker:"
                f"\n\n{failure.users_traceback}"
            )


def _runs_users_code(job: Job) -> bool:
    is_environment = hasattr(job.game, "copy_problem")
    return job.agent.runs_own_code or job.model.own is not None or is_environment


def _episode(job: Job) -> Task:
    arguments = job.agent, job.model, job.level, job.seed
    return Task(tasks.play_episode, job.game, arguments)


def _warm_up(pool: Pool, jobs: Sequence[Job]) -> None:
    """One worker compiles before the others start. What fails here fails again in its episode."""
    agents = list({job.agent.settings: job.agent for job in jobs}.values())
    first = next((job for job in jobs if job.model.file), jobs[0])
    arguments = agents, first.model
    list(pool.run([(None, Task(tasks.warm_up, first.game, arguments))]))


def _fit(pool: Pool, jobs: Sequence[Job], stages: Stages) -> dict[Path | None, Failure]:
    """Fit the recipes that are not yet kept, and return the failures by file."""
    needed = {job.model.file: job for job in jobs if job.model.is_recipe}
    fits = [
        (file, Task(tasks.fit, job.game, (job.model,)))
        for file, job in needed.items()
        if file and not file.exists()
    ]
    answers: dict[Path | None, Failure | None] = {}
    if fits:
        progress = stages("Fitting")
        progress(0, len(fits))
        for ended in pool.run(fits):
            answers.update(ended)
            progress(len(answers), len(fits))
    return {
        file: answer._replace(error=f"fitting failed: {answer.error}")
        for file, answer in answers.items()
        if answer
    }
