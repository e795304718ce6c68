"""What `--dry-run` tells: the work that is left, and about how long it will take."""

import random
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from statistics import mean

import msgspec

from fml.agents.spec import Agent
from fml.experiments import tasks
from fml.experiments.models import TRUE, Source
from fml.experiments.plan import Job, Plan
from fml.experiments.running import limits_of, missing_jobs
from fml.results.store import open_store
from fml.workers.limits import Limits
from fml.workers.tasks import Failure, Task
from fml.workers.worker import Worker
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game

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


def forecast(plan: Plan, path: Path, workers: int, limits: Limits) -> Forecast:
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
    timed = _time(trials, limits)
    cpu = known + unknown * mean(timed or [0]) + _SECONDS_A_STEP * sum(steps.values())
    fits, busy = sum(map(bool, steps.values())), max(1, min(workers, missing))
    return Forecast(plan.size(), missing, fits, cpu, cpu / busy, workers, len(timed))


def _time(trials: Sequence[Job], limits: Limits) -> list[float]:
    """The true game stands in for a model that is not fitted yet."""
    timed: list[float] = []
    with closing(Worker(1)) as worker:
        for job in trials:
            fitted = not job.model.file or job.model.file.exists()
            has_time = sum(min(it, _TRIAL_SECONDS) for it in timed) < _ALL_SECONDS
            if has_time and (fitted or not job.game.copy_problem):
                asked = job.agent, job.model if fitted else TRUE, job.level, job.seed
                own = limits_of([job], limits)
                task = Task(_seconds, job.game, asked, own)
                answer = worker.run(task) if own else _seconds(job.game, *asked)
                if isinstance(answer, Failure):
                    error = f"{job.agent.label} in {job.game.name}: {answer.error}"
                    raise InputError(error) if answer.died else answer.as_exception()
                timed.append(answer)
    return timed


@heartbeat.watched()
def _seconds(game: Game, agent: Agent, model: Source, level: int, seed: int) -> float:
    """An episode that is cut is taken to go on half-way to the longest that a game allows."""
    clock: list[float] = []

    def watch(ticks: int) -> None:
        clock.append(time.thread_time())
        if clock[-1] - clock[0] > _TRIAL_SECONDS:
            raise _CutError

    with suppress(_CutError):
        return tasks.play_episode(game, agent, model, level, seed, watch).cpu_seconds
    return (clock[-1] - clock[0]) * max(1, (1 + _LONGEST_EPISODE / len(clock)) / 2)
