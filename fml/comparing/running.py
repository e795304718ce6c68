"""Play the episodes that a results file lacks."""

from collections.abc import Iterable, Sequence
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
        store.add((it.key, unfitted[it.model.file]) for it in jobs if it.model.file in unfitted)
        playable = [job for job in jobs if job.model.file not in unfitted]
        done += len(jobs) - len(playable)
        progress = stages("Playing")
        progress(done, total)
        for ended in pool.run((job.key, _episode(job)) for job in playable):
            store.add(ended)
            _raise_users_error(it for _, it in ended)
            done += len(ended)
            progress(done, total)


def _raise_users_error(answers: Iterable[object]) -> None:
    for answer in answers:
        if isinstance(answer, Failure) and answer.users_traceback:
            raise RuntimeError(f"your code failed in a worker:\n\n{answer.users_traceback}")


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
            _raise_users_error(it for _, it in ended)
            progress(len(answers), len(fits))
    return {
        file: Failure(f"fitting failed: {answer.error}")
        for file, answer in answers.items()
        if answer
    }
