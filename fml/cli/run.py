"""`fml run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fml import defaults
from fml.cli.console import output, print_json, progress_bars
from fml.cli.options import (
    Calls,
    Games,
    Json,
    Ms,
    Planner,
    Policy,
    Seed,
    Workers,
    load_games,
    parse_levels,
)


def run(
    games: Games,
    out: Annotated[
        Path | None,
        Option(
            help="Folder to fill, or to resume; several games get a sub-folder each.",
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
    seed: Seed = 0,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Collect, fit and evaluate; then play on the model, on the true game and at random."""
    from msgspec.structs import asdict

    from fml.cli.tables import print_pooled, print_run
    from fml.experiment import run as experiment
    from fml.experiment.episodes import count_workers
    from fml.experiment.results import pool
    from fml.games import is_one_game

    loaded, alone, threads = load_games(games), is_one_game(games), count_workers(workers)
    all_settings = [
        experiment.resolve_settings(
            game,
            train_levels=parse_levels(train_levels),
            test_levels=parse_levels(test_levels),
            steps=steps,
            minutes=minutes,
            policy=policy,
            planner=defaults.PLANNER if planner is None else planner,
            calls=calls,
            ms=ms,
            episodes=episodes,
            seed=seed,
        )
        for game in loaded
    ]
    parent, summaries, records = out or Path("out"), {}, []
    for game, settings in zip(loaded, all_settings, strict=True):
        folder = out if out and alone else parent / game.name
        with progress_bars("" if alone else game.name) as stages:
            results = experiment.run(game, settings, folder, threads, stages)
        assert results.summary is not None
        summaries[game.name] = results.summary
        made = {"settings": settings, "training": results.training}
        records.append({**made, **asdict(results.summary), "out": str(folder)})

    if alone and json:
        print_json(records[0])
    elif alone:
        print_run(results)
        output.print(f"Report: {folder / 'report.html'}", soft_wrap=True)
    elif json:
        print_json({"games": records, **asdict(pool([*summaries.values()])), "out": str(parent)})
    else:
        print_pooled(summaries, pool([*summaries.values()]))
        output.print(f"Reports: {parent / 'GAME' / 'report.html'}", soft_wrap=True)
