"""What `--dry-run` tells: the work that is left, and about how long it will take."""

import random
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from statistics import mean
from typing import Any

import msgspec

from fml.experiments.compare import fits_folder
from fml.experiments.jobs import Job, play_job
from fml.experiments.plan import make_plan
from fml.experiments.runner import missing_jobs
from fml.experiments.scheduler import count_workers, is_timed, limits_of
from fml.experiments.sources import TRUE
from fml.results.store import open_store
from fml.workers.limits import Limits, require_limits
from fml.workers.samples import tried_in_a_worker
from fml.workers.tasks import Failure, Task
from fml.workers.worker import Worker
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.state import Game

_SAMPLES = 40  # episodes that are played for the estimate, at most
_SAMPLE_SECONDS, _ALL_SECONDS = 3.0, 20.0  # of CPU time for one of them, and for all
_LONGEST_EPISODE = 2_000  # ticks
_SECONDS_A_STEP = 1e-3  # of collecting and fitting, as in a typical GVGAI game


class Forecast(msgspec.Struct):
    episodes: int
    missing: int
    fits: int
    cpu_seconds: float
    seconds: float  # on `workers`
    workers: int
    trials: int  # episodes that were played, and not stored, for the estimate


class _CutError(Exception):
    pass


def forecast(
    *,
    out: PathLike,
    workers: int | None = None,
    timeout: float | None = None,
    memory_mb: int | None = None,
    cluster: Any = None,
    **options: Any,
) -> Forecast:
    """Estimate what `compare` would do with these keywords. Nothing is stored.

    An episode is taken to last as long as the stored ones of its game, agent and model. For the
    others, a reservoir sample is played.
    """
    path, limits = as_path(out), require_limits(timeout, memory_mb)
    with tried_in_a_worker(limits):
        plan = make_plan(**options, fits=fits_folder(path))
    workers = count_workers(workers, not cluster and is_timed(plan.agents))
    known_seconds, missing, unknown = 0.0, 0, 0
    sample, steps, rng = list[Job](), dict[Path, int](), random.Random(0)
    with open_store(path) if path.exists() else nullcontext() as store:
        means = store.mean_seconds() if store else {}
        for job in missing_jobs(plan, store):
            missing += 1
            if (recipe := job.model.recipe) and (file := job.model.file) and file not in steps:
                steps[file] = 0 if file.exists() else recipe["steps"]
            if job.key[:3] in means:
                known_seconds += means[job.key[:3]]
                continue
            unknown += 1
            if len(sample) < _SAMPLES:
                sample.append(job)
            elif (place := rng.randrange(unknown)) < _SAMPLES:
                sample[place] = job
    rng.shuffle(sample)
    timed = _time_sample(sample, limits)
    cpu = known_seconds + unknown * mean(timed or [0]) + _SECONDS_A_STEP * sum(steps.values())
    fits, busy = sum(map(bool, steps.values())), max(1, min(workers, missing))
    return Forecast(plan.size(), missing, fits, cpu, cpu / busy, workers, len(timed))


def _time_sample(sample: Sequence[Job], limits: Limits) -> list[float]:
    """Return the jobs' CPU times. The true game stands in for a model that is not fitted yet."""
    timed: list[float] = []
    with closing(Worker(1)) as worker:
        for job in sample:
            fitted = not job.model.file or job.model.file.exists()
            has_time = sum(min(it, _SAMPLE_SECONDS) for it in timed) < _ALL_SECONDS
            if has_time and (fitted or not job.game.copy_problem):
                fields = job.agent, job.model if fitted else TRUE, job.level, job.seed
                task = Task(_time_job, job.game, fields, limits_of([job], limits))
                seconds = worker.run(task) if task.limits else _time_job(job.game, *fields)
                if isinstance(seconds, Failure):
                    error = f"{job.agent.label} in {job.game.name}: {seconds.error}"
                    raise InputError(error) if seconds.died else seconds.as_exception()
                timed.append(seconds)
    return timed


@heartbeat.watched()
def _time_job(game: Game, *fields: Any) -> float:
    """Return an episode's CPU time. A long one is cut, and extrapolated half-way to the longest."""
    clock: list[float] = []

    def cut_if_long() -> None:
        clock.append(time.thread_time())
        if clock[-1] - clock[0] > _SAMPLE_SECONDS:
            raise _CutError

    with suppress(_CutError):
        return play_job(Job(game, *fields), cut_if_long, warm=True).cpu_seconds
    return (clock[-1] - clock[0]) * max(1, (1 + _LONGEST_EPISODE / len(clock)) / 2)
