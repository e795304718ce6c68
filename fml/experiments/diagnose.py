"""`fml.diagnose`: play on a model, and explain the losses."""

from collections.abc import Iterable
from typing import Any

from fml.agents.registry import default_planner, make_planner
from fml.agents.result import Result
from fml.common.levels import require_levels
from fml.diagnosis.causes import explain_losses, has_outcomes
from fml.diagnosis.findings import Diagnosis
from fml.diagnosis.kinds import why_undiagnosable
from fml.experiments.jobs import Job, named_agent, trials_for
from fml.experiments.scheduler import count_workers, play_in_threads
from fml.experiments.sources import TRUE, in_memory
from fml.experiments.stages import Progress, silent
from fml.models.custom import as_model
from fml.models.relatedness import require_related
from fml.results.store import Key
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.state import Game, require_learnable


def diagnose(
    model: Any,
    game: Game,
    *,
    levels: Iterable[int] | None = None,
    episodes: int = 1,
    planner: str | None = None,
    calls: int | None = None,
    ms: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Play on a model, and name the cause of each episode that is not won.

    `levels` are by default those that the model was not fitted on, or else all. Each is played
    `episodes` times, on the seeds of `fml.run`. A lost episode is played again on the true game.
    `progress` is called with the episodes played or explained, and their number so far.
    """
    model, game = as_model(model), require_learnable(game)
    if problem := why_undiagnosable(model, game):
        raise InputError(problem)
    require_related(model, game)
    planner = default_planner(game) if planner is None else planner
    require_kind("planner", planner, str, "its name with any options, or 'module:Class'")
    make_planner(planner, calls=calls, ms=ms, seed=seed)  # refuses bad options
    if not (agent := named_agent(planner, calls, ms)).uses_model:
        raise InputError("the random planner uses no model; choose another")
    if levels is None:
        levels = [it for it in game.levels if it not in model.train_levels] or game.levels
    trials = trials_for(require_levels(game, levels), episodes, seed)
    threads, report = count_workers(workers, timed=bool(ms)), progress or silent()

    def play(jobs: list[Job], done: int, total: int) -> list[Result]:
        results: dict[Key, Result] = {}

        def keep(job: Job, result: Result) -> None:
            results[job.key] = result
            report(done + len(results), total)

        report(done, total)
        play_in_threads(jobs, threads, keep)
        return [results[job.key] for job in sorted(jobs, key=lambda job: job.level)]

    played = play([Job(game, agent, in_memory(model), *it) for it in trials], 0, len(trials))
    lost = [it for it in played if not it.won]
    again = [] if game.copy_problem else [Job(game, agent, TRUE, it.level, it.seed) for it in lost]
    total = len(played) + len(again) + len(lost)
    true = play(again, len(played), total)
    if not has_outcomes(game, played + true):
        raise InputError(
            f"{game.name}: no episode was won or lost; say which endings are with --win and --loss"
        )
    losses = []
    for loss in explain_losses(model, game, lost, true):
        losses.append(loss)
        report(len(played) + len(true) + len(losses), total)
    return Diagnosis(game.name, len(played), len(played) - len(lost), losses)
