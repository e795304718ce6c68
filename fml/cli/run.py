"""`fml run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import fml
from fml.cli.console import (
    ProgressBars,
)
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
)
from fml.common import defaults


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
    from fml.cli.run_tables import print_runs

    with ProgressBars() as bars:
        runs = fml.run(
            games,
            out=out,
            steps=steps,
            minutes=minutes,
            learner=learner or "tree",
            planner=planner,
            calls=calls,
            ms=ms,
            episodes=episodes,
            train_levels=train_levels,
            test_levels=test_levels,
            policy=policy,
            max_ticks=max_ticks,
            win=win,
            loss=loss,
            seed=seed,
            workers=workers,
            timeout=timeout,
            memory_mb=memory_mb,
            cluster=cluster,
            shard=shard,
            progress=bars.update,
            on_stage=bars,
        )
    print_runs(runs, json)
