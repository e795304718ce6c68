"""One run. Each stage stores its work as it goes, and skips what the folder already has."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from fml.agents.registry import AnyPlanner, make_planner, parse_planner
from fml.agents.result import Result
from fml.agents.resuming import custom_code_digest, require_same_settings
from fml.collecting.collect import policy_code, replay, require_policy
from fml.common.defaults import PLANNER, STEPS, TEST_STEPS, TIMED_MS, TIMED_STEPS
from fml.common.levels import are_seats, levels_to_train, require_levels
from fml.common.version import __version__
from fml.evaluation.evaluate import evaluate
from fml.evaluation.metrics import Evaluation
from fml.evaluation.objects.scorer import score_endings, unseen_types
from fml.experiments.episodes import Job, jobs_for, play_all
from fml.experiments.training import Stages, model_by_minutes, model_by_steps
from fml.models.model import Model
from fml.report.page import render_report
from fml.results.run import (
    AGENTS,
    Results,
    RunSummary,
    Settings,
    read_results,
    summarise_play,
    write_results,
)
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import is_vacant, locked, without_folders, write_atomically
from fml_engine.contract.identity import fingerprint, why_unknown
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, require_learnable

_MOST_MINUTES = 1_440


def resolve_settings(
    game: Game,
    *,
    train_levels: list[int] | None,
    test_levels: list[int] | None,
    steps: int | None,
    minutes: float | None = None,
    policy: str,
    planner: str = PLANNER,
    calls: int | None,
    ms: float | None,
    episodes: int,
    seed: int,
) -> Settings:
    """Fill in the defaults and check everything, so that bad input leaves no folder behind."""
    require_learnable(game)
    if are_seats(game):
        train_levels, test_levels = (it or list(game.levels) for it in (train_levels, test_levels))
    elif len(game.levels) < 2:
        raise InputError(
            f"{game.name}: one level, and none to test on; "
            f"add {game.name}_lvl{game.levels[0] + 1}.txt, or use `fml collect` and `fml fit`"
        )
    if train_levels is None:
        train_levels = levels_to_train(game, test_levels)
    if test_levels is None:
        test_levels = [level for level in game.levels if level not in train_levels]
    overlap = not are_seats(game) and set(train_levels) & set(test_levels)
    if not train_levels or not test_levels or overlap:
        raise InputError(
            f"{game.name}: training and testing each need levels of their own; deal "
            f"{', '.join(map(str, game.levels))} out with --train-levels and --test-levels"
        )
    require_policy(policy)
    if minutes is not None and not 0 < minutes <= _MOST_MINUTES:
        raise InputError(
            f"minutes is {minutes:g}; give a number above 0 and up to {_MOST_MINUTES:,}"
        )
    if steps is None:
        steps = TIMED_STEPS if minutes else STEPS
    if minutes and calls is None and ms is None:
        ms = TIMED_MS
    name, given = parse_planner(planner)
    options = dict(make_planner(planner, calls=calls, ms=ms, seed=seed).settings)
    if "heuristic" in given:  # a partial or a closure is found by no name but the user's
        options["heuristic"] = given["heuristic"]
    codes = (
        policy_code(policy),
        custom_code_digest(planner, make_planner(planner, calls=calls, ms=ms)),
    )
    return Settings(
        fml_version=__version__,
        game=game.name,
        digest=game.digest,
        train_levels=require_levels(game, train_levels),
        test_levels=require_levels(game, test_levels),
        steps=require_count("steps", steps),
        policy=policy,
        learner="tree",
        planner=name,
        calls=options.pop("calls", None),
        ms=options.pop("ms", None),
        planner_options=options,
        episodes=require_count("episodes", episodes, most=100_000),
        seed=seed,
        minutes=minutes,
        fml_code=fml_code(),
        custom_code=next(filter(why_unknown, codes), fingerprint(codes) if any(codes) else None),
    )


def run(
    game: Game, settings: Settings, out: Path, workers: int, stages: Stages, tuned: object = None
) -> Results:
    """`tuned` is the content of a hyper-agent's file, for a worker that does not see that."""
    path, report = out / "results.json", out / "report.html"
    ours = path.exists() or (out / "dataset").is_dir()
    if out.is_dir() and not is_vacant(out) and not ours:
        raise InputError(f"{out}: holds other files and no run; choose another folder")
    with locked(out):
        results = read_results(path) if path.exists() else Results(settings=_stored(settings))
        _require_same(out, results.settings, _stored(settings))
        if settings.minutes is None:
            model = model_by_steps(game, settings, out, stages)
        else:
            model = model_by_minutes(game, settings, results, path, stages)
        complete = results.summary is not None
        if results.summary is None:
            no_true_agent = game.copy_problem
            agents = [it for it in AGENTS if not (it == "true" and no_true_agent)]
            _play(game, model, agents, settings, results, path, workers, tuned, stages("Playing"))
            evaluation = evaluate(
                model,
                game,
                levels=settings.test_levels,
                steps=min(TEST_STEPS, settings.steps),
                seed=derive_seed(settings.seed, "evaluate"),
                progress=stages("Evaluating"),
            )
            if isinstance(evaluation, Evaluation):
                _add_planned_play(evaluation, game, model, results)
            play = msgspec.structs.asdict(summarise_play([results.played]))
            results.summary = RunSummary(**play, evaluation=evaluation, no_true_agent=no_true_agent)
            write_results(path, results)
        if not (complete and report.is_file() and b"</html>" in report.read_bytes()[-100:]):
            write_atomically(report, render_report(results, game, model).encode())
        return results


def run_into(game: Game, folder: Path, settings: Settings, tuned: object) -> Results:
    """A worker's job."""
    return run(game, settings, folder, 1, lambda stage: lambda done, total: None, tuned)


def _add_planned_play(evaluation: Evaluation, game: Game, model: Model, results: Results) -> None:
    planner, played = results.settings.planner, results.played["true"]
    planned = Dataset(replay(game, it.level, it.seed, it.actions, planner) for it in played)
    evaluation.endings = score_endings(model, planned.episodes)
    unseen = {*evaluation.unseen_types, *unseen_types(model, planned)}
    evaluation.unseen_types = sorted(unseen)


def _stored(settings: Settings) -> Settings:
    """A results file names no folder of the user's. Digests stand for what a path leads to."""
    options = {
        key: without_folders(value) if isinstance(value, str) else value
        for key, value in settings.planner_options.items()
    }
    policy = without_folders(settings.policy)
    return msgspec.structs.replace(settings, policy=policy, planner_options=options)


def _require_same(out: Path, stored: Settings, asked: Settings) -> None:
    """The options of two planners, or of two versions of one, would all differ."""
    fields = (msgspec.to_builtins(it) | {"planner_options": None} for it in (stored, asked))
    if stored.fml_code == asked.fml_code and stored.planner == asked.planner:
        require_same_settings(out, stored.planner_options, asked.planner_options)
    require_same_settings(out, *fields)


def _play(
    game: Game,
    model: Model,
    agents: list[str],
    settings: Settings,
    results: Results,
    path: Path,
    workers: int,
    tuned: object,
    progress: Callable[[int, int], None],
) -> None:
    jobs = jobs_for(agents, settings.test_levels, settings.episodes, settings.seed)
    done = {
        Job(agent, it.level, it.seed): it
        for agent, played in results.played.items()
        for it in played
    }
    progress(len(done), len(jobs))

    def store(job: Job, result: Result) -> None:
        done[job] = result
        results.played = {
            agent: [done[it] for it in jobs if it.agent == agent and it in done] for agent in agents
        }
        write_results(path, results)
        progress(len(done), len(jobs))

    def planner_for(seed: int) -> AnyPlanner:
        name, options = settings.planner, settings.planner_options
        options = options | {"tuned": tuned} if tuned else options
        return make_planner(name, calls=settings.calls, ms=settings.ms, seed=seed, **options)

    left = [job for job in jobs if job not in done]
    play_all(game, model, left, planner_for, workers, store)
