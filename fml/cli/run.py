"""`fml run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars
from fml.common import defaults


def run(
    games: Annotated[
        list[str], Argument(help=f"{options.GAMES_HELP} Or gym:ID for Gymnasium, or a log.")
    ],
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
    learner: options.Learners = None,
    planner: options.Planner = None,
    calls: options.Calls = None,
    ms: options.Ms = None,
    episodes: Annotated[int, Option(help="For each agent and test level.")] = defaults.EPISODES,
    train_levels: Annotated[
        str | None, Option(help="Levels to learn from.", show_default="0-2, but never the last")
    ] = None,
    test_levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="the others")
    ] = None,
    policy: options.Policy = "explore",
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    columns: options.Columns = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    memory_mb: options.MemoryMb = None,
    cluster: options.Cluster = None,
    shard: options.Shard = None,
    json: options.Json = False,
) -> None:
    """Do the whole job: collect, fit, evaluate, play and report.

    It plays on the model, on the true game and at random. A log is split by episode, and the
    report sets the model's predictions beside the episodes that it never saw.
    """
    keywords: dict[str, Any] = locals() | {"learner": learner or "tree"}  # the flags, by name
    del keywords["json"]
    from fml.cli.log_runs import print_log_runs
    from fml.cli.run_tables import print_runs
    from fml.experiments.run import Runs

    with ProgressBars() as bars:
        keywords["columns"] = options.parse_columns(columns)
        runs = fml.run(**keywords, progress=bars.update, on_stage=bars)
    if isinstance(runs, Runs):
        print_runs(runs, json)
    else:
        print_log_runs(runs, json)
