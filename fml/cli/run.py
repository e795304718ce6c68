"""`fml run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import fml
from fml.cli.console import output, print_json, progress_bars, say
from fml.cli.options import (
    Calls,
    Cluster,
    Games,
    Json,
    Learners,
    Loss,
    MaxTicks,
    MemoryMb,
    Ms,
    Planner,
    Policy,
    Seed,
    Shard,
    Timeout,
    Win,
    Workers,
    learner_names,
    load_games,
    parse_levels,
    shard_of,
)
from fml.common import defaults
from fml_engine.contract.files import file_name

if TYPE_CHECKING:
    from fml.results.run import Settings
    from fml.workers.limits import Limits
    from fml_engine.contract.state import Game


def run(
    games: Games,
    out: Annotated[
        Path | None,
        Option(
            help="Folder to fill, or to resume; several learners or games get sub-folders.",
            show_default="out/GAME",
        ),
    ] = None,
    steps: Annotated[
        int | None,
        Option(
            help="Transitions to collect.",
            show_default=f"{defaults.STEPS}; with --minutes, up to {defaults.TIMED_STEPS}",
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        Option(
            help="Wall time for collecting and fitting, as in the GVGAI learning track; "
            f"a move then has {defaults.TIMED_MS:g} ms by default."
        ),
    ] = None,
    learner: Learners = None,
    planner: Planner = None,
    calls: Calls = None,
    ms: Ms = None,
    episodes: Annotated[int, Option(help="For each agent and test level.")] = defaults.EPISODES,
    train_levels: Annotated[
        str | None, Option(help="Levels to learn from.", show_default="0-2")
    ] = None,
    test_levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="the others")
    ] = None,
    policy: Policy = "explore",
    max_ticks: MaxTicks = None,
    win: Win = None,
    loss: Loss = None,
    seed: Seed = 0,
    workers: Workers = None,
    timeout: Timeout = None,
    memory_mb: MemoryMb = None,
    cluster: Cluster = None,
    shard: Shard = None,
    json: Json = False,
) -> None:
    """Do the whole job: collect, fit, evaluate, play and report.

    It plays on the model, on the true game and at random.
    """
    from fml.agents.registry import PLANNERS, default_planner
    from fml.experiments.episodes import count_workers
    from fml.experiments.run import resolve_settings
    from fml.games.registry import is_one_game
    from fml.workers.limits import require_limits
    from fml.workers.samples import tried_in_a_worker

    loaded, alone, threads = (
        load_games(games, max_ticks=max_ticks, win=win, loss=loss),
        is_one_game(games),
        count_workers(workers),
    )
    loaded, names = shard_of(loaded, shard), learner_names(learner)
    asked = require_limits(timeout, memory_mb)
    with tried_in_a_worker(asked):
        all_settings = [
            resolve_settings(
                game,
                train_levels=parse_levels(train_levels),
                test_levels=parse_levels(test_levels),
                steps=steps,
                minutes=minutes,
                policy=policy,
                planner=default_planner(game) if planner is None else planner,
                calls=calls,
                ms=ms,
                episodes=episodes,
                seed=seed,
            )
            for game in loaded
        ]
    parent, records = out or Path("out", file_name(loaded[0].name) if alone else ""), {}
    runs = list(zip(loaded, all_settings, strict=True))
    first = all_settings[0]
    threads = count_workers(threads, not cluster and bool(first.ms))
    is_own = first.planner not in PLANNERS or "heuristic" in first.planner_options
    limits = asked.for_budget(first.calls, first.ms) if is_own else None
    for name in names:
        if len(names) > 1 and not json:
            output.print(f"Learner: {name}")
        folder = parent / name if len(names) > 1 else parent
        records[name] = _run_games(runs, name, folder, alone, threads, cluster, limits, json)
    if json:
        print_json({"learners": records} if len(names) > 1 else records[names[0]])


def _run_games(
    runs: "list[tuple[Game, Settings]]",
    learner: str,
    parent: Path,
    alone: bool,
    threads: int,
    cluster: str | None,
    limits: "Limits | None",
    quiet: bool,
) -> dict[str, object]:
    """Return the record for `--json`."""
    from msgspec.structs import asdict, replace

    from fml.cli.run_tables import print_pooled, print_run
    from fml.cli.tables import print_algorithms, print_choices
    from fml.experiments import run as experiment
    from fml.results.run import summarise_play
    from fml.workers.folders import FolderJob, fill_folders

    file = runs[0][1].planner_options.get("tuned") if runs[0][1].planner == "hyper" else None
    tuned = file and fml.HyperAgent(file).tuned
    jobs = [
        FolderJob(
            experiment.run_into,
            game,
            parent if alone else parent / file_name(game.name),
            (replace(settings, learner=learner), tuned),
            limits,
        )
        for game, settings in runs
    ]
    if cluster or limits or min(threads, len(jobs)) > 1:
        with progress_bars() as stages:
            finished = fill_folders(jobs, threads, cluster, stages("Running games"))
    else:
        finished = []
        for _, game, folder, (own, _), _ in jobs:
            with progress_bars("" if alone else game.name) as stages:
                finished.append(experiment.run(game, own, folder, threads, stages))
    summaries, records = {}, []
    for (_, game, folder, (own, _), _), results in zip(jobs, finished, strict=True):
        assert results.summary is not None
        if reason := results.summary.no_true_agent:
            say(f"warning: no agent plans on the true {game.name}: {reason}")
        if not (alone or quiet):
            print_choices(results.played["learned"], f"{game.name}, level")
            for agent, played in results.played.items():
                print_algorithms(f"{game.name}, {agent}", played)
        summaries[game.name] = results.summary
        made = {"settings": own, "training": results.training}
        records.append({**made, **asdict(results.summary), "out": str(folder)})

    if alone:
        if not quiet:
            print_run(results, by_seeds=game.split != "levels")
            output.print(f"Report: {folder / 'report.html'}", soft_wrap=True)
        return records[0]
    pooled = summarise_play([it.played for it in finished])
    if not quiet:
        print_pooled(summaries, pooled)
        output.print(f"Reports: {parent / 'GAME' / 'report.html'}", soft_wrap=True)
    return {"games": records, **asdict(pooled), "out": str(parent)}
