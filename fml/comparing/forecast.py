"""What `--dry-run` tells: the work that is left, and about how long it will take."""

import random
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from statistics import mean

import msgspec

from fml.comparing import tasks
from fml.comparing.models import TRUE
from fml.comparing.plan import Job, Plan
from fml.comparing.running import missing_jobs
from fml.comparing.store import open_store

_TRIALS, _TRIAL_SECONDS, _ALL_SECONDS = 40, 3.0, 20.0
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


def forecast(plan: Plan, path: Path, workers: int) -> Forecast:
    """Stored episodes stand for those like them, and a few random ones for the rest."""
    known, missing, unknown, trials, steps = 0.0, 0, 0, list[Job](), dict[object, int]()
    lots = random.Random(0)
    with open_store(path) if path.exists() else nullcontext() as store:
        lengths = store.mean_seconds() if store else {}
        for job in missing_jobs(plan, store):
            missing += 1
            if job.model.is_recipe and job.model.file not in steps:
                fitted = job.model.file and job.model.file.exists()
                steps[job.model.file] = (
                    0 if fitted else msgspec.json.decode(job.model.settings)["steps"]
                )
            if job.key[:3] in lengths:
                known += lengths[job.key[:3]]
                continue
            unknown += 1
            if (place := unknown - 1 if unknown <= _TRIALS else lots.randrange(unknown)) < _TRIALS:
                trials[place : place + 1] = [job]
    lots.shuffle(trials)
    timed = _time(trials)
    cpu = known + unknown * mean(timed or [0]) + _SECONDS_A_STEP * sum(steps.values())
    fits, busy = sum(map(bool, steps.values())), max(1, min(workers, missing))
    return Forecast(plan.size(), missing, fits, cpu, cpu / busy, workers, len(timed))


def _time(trials: Sequence[Job]) -> list[float]:
    """The true game stands in for a model that is not fitted yet."""
    timed: list[float] = []
    for job in trials:
        if sum(min(it, _TRIAL_SECONDS) for it in timed) < _ALL_SECONDS:
            fitted = not job.model.file or job.model.file.exists()
            if fitted or not getattr(job.game, "copy_problem", None):
                timed.append(_seconds(job if fitted else job._replace(model=TRUE)))
    return timed


def _seconds(job: Job) -> float:
    """An episode that is cut is taken to go on half-way to the longest that a game allows."""
    clock: list[float] = []

    def watch(ticks: int) -> None:
        clock.append(time.thread_time())
        if clock[-1] - clock[0] > _TRIAL_SECONDS:
            raise _CutError

    with suppress(_CutError):
        return tasks.play_episode(
            job.game, job.agent, job.model, job.level, job.seed, watch
        ).cpu_seconds
    return (clock[-1] - clock[0]) * max(1, (1 + _LONGEST_EPISODE / len(clock)) / 2)
