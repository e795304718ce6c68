"""The stages of one run: collect and fit, play, evaluate, report.

Each stage stores its work as it goes, and skips what the run's folder already has.
"""

from pathlib import Path

import msgspec

from fml.agents.result import Result
from fml.agents.resuming import require_same_settings
from fml.collecting.collect import replay
from fml.common.defaults import TEST_STEPS
from fml.evaluation.evaluate import evaluate
from fml.experiments.jobs import Job, named_agent, trials_for
from fml.experiments.kinds import KINDS
from fml.experiments.scheduler import play_in_threads
from fml.experiments.sources import NO_MODEL, TRUE, in_memory
from fml.experiments.stages import Progress, Stages, silent
from fml.experiments.training import trained_model
from fml.models.model import Model
from fml.report.page import render_report
from fml.results.run import Results, RunSummary, Settings, read_results, returns_of, summarise_play
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import is_vacant, locked, without_folders, write_atomically
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game


def run_game(
    game: Game,
    out: Path,
    settings: Settings,
    tuned: object = None,
    workers: int = 1,
    stages: Stages = silent,
) -> Results:
    """Start or resume the run in the folder `out`, and return its complete results.

    `tuned` is the content of a hyper-agent's file, for a worker that does not see that.
    """
    path, report = out / "results.json", out / "report.html"
    holds_run = path.exists() or (out / "dataset").is_dir()
    if out.is_dir() and not is_vacant(out) and not holds_run:
        raise InputError(f"{out}: holds other files and no run; choose another folder")
    with locked(out):
        results = read_results(path) if path.exists() else Results(settings=_stored(settings))
        _require_same(out, results.settings, _stored(settings))
        model = trained_model(game, settings, results, path, stages)
        was_complete = results.summary is not None
        if not was_complete:
            _play(_jobs(game, model, settings, tuned), results, path, workers, stages("Playing"))
            results.summary = _summarise(game, model, results, stages("Evaluating"))
            results.save(path)
        if not (was_complete and report.is_file() and b"</html>" in report.read_bytes()[-100:]):
            write_atomically(report, render_report(results, game, model).encode())
        return results


def _stored(settings: Settings) -> Settings:
    """Cut the user's folders out of all paths. Digests stand for what a path leads to."""
    options = {
        key: without_folders(value) if isinstance(value, str) else value
        for key, value in settings.planner_options.items()
    }
    policy = without_folders(settings.policy)
    return msgspec.structs.replace(settings, policy=policy, planner_options=options)


def _require_same(out: Path, stored: Settings, wanted: Settings) -> None:
    """Refuse other settings. Options are compared only within one version of one planner."""
    if stored.fml_code == wanted.fml_code and stored.planner == wanted.planner:
        require_same_settings(out, stored.planner_options, wanted.planner_options)
    fields = (msgspec.to_builtins(it) | {"planner_options": None} for it in (stored, wanted))
    require_same_settings(out, *fields)


def _jobs(game: Game, model: Model, settings: Settings, tuned: object) -> dict[str, list[Job]]:
    """Return the jobs by agent. A game that cannot be copied has no true-model agent."""
    options = settings.planner_options | ({"tuned": tuned} if tuned else {})
    planner = named_agent(settings.planner, settings.calls, settings.ms, **options)
    agents = {
        "learned": (planner, in_memory(model)),
        "true": (planner, TRUE),
        "random": (named_agent("random", None, None), NO_MODEL),
    }
    if game.copy_problem:
        del agents["true"]
    trials = trials_for(settings.test_levels, settings.episodes, settings.seed)
    return {name: [Job(game, *it, *trial) for trial in trials] for name, it in agents.items()}


def _play(
    jobs: dict[str, list[Job]], results: Results, path: Path, workers: int, progress: Progress
) -> None:
    """Play the jobs that the results lack, and store each in the jobs' order as it ends."""
    stored = {(name, it.level, it.seed): it for name in jobs for it in results.played.get(name, ())}
    places = {job.key: (name, job.level, job.seed) for name in jobs for job in jobs[name]}
    progress(len(stored), len(places))

    def store(job: Job, result: Result) -> None:
        stored[places[job.key]] = result
        results.played = {name: [] for name in jobs}
        for place in filter(stored.__contains__, places.values()):
            results.played[place[0]].append(stored[place])
        results.save(path)
        progress(len(stored), len(places))

    missing = [job for name in jobs for job in jobs[name] if places[job.key] not in stored]
    play_in_threads(missing, workers, store)


def _summarise(game: Game, model: Model, results: Results, progress: Progress) -> RunSummary:
    """Score the model's predictions on random play, and summarise the agents' episodes."""
    settings = results.settings
    evaluation = evaluate(
        model,
        game,
        levels=settings.test_levels,
        steps=min(TEST_STEPS, settings.steps),
        seed=derive_seed(settings.seed, "evaluate"),
        progress=progress,
    )
    if amend := KINDS[model.dynamics_.kind].amend:
        played = results.played["true"]
        planned = (replay(game, it.level, it.seed, it.actions, settings.planner) for it in played)
        amend(evaluation, model, planned)
    play = msgspec.structs.asdict(summarise_play([results.played]))
    return RunSummary(
        **play,
        evaluation=evaluation,
        no_true_agent=game.copy_problem,
        returns=returns_of(results.played),
    )
