"""`fml run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars
from fml.common import defaults


def run(
    games: options.Games,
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
        str | None, Option(help="Levels to learn from.", show_default="0-2")
    ] = None,
    test_levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="the others")
    ] = None,
    policy: options.Policy = "explore",
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    memory_mb: options.MemoryMb = None,
    cluster: options.Cluster = None,
    shard: options.Shard = None,
    json: options.Json = False,
) -> None:
    """Do the whole job: collect, fit, evaluate, play and report.

    It plays on the model, on the true game and at random.
    """
    keywords: dict[str, Any] = locals() | {"learner": learner or "tree"}  # the flags, by name
    del keywords["json"]
    from fml.cli.run_tables import print_runs

    with ProgressBars() as bars:
        runs = fml.run(**keywords, progress=bars.update, on_stage=bars)
    print_runs(runs, json)
