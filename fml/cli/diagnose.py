"""`fml diagnose`."""

from typing import Annotated

from typer import Argument, Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars, print_result
from fml.common.levels import parse_levels


def diagnose(
    model: Annotated[str, Argument(help="A model file, or module:Class.")],
    game: Annotated[str, Argument(help="A VGDL file, a game that `fml games` lists, or gym:ID.")],
    levels: Annotated[
        str | None,
        Option("--levels", "--level", help="Levels to play.", show_default="those not fitted on"),
    ] = None,
    episodes: Annotated[int, Option(help="On each level.")] = 1,
    planner: options.Planner = None,
    calls: options.Calls = None,
    ms: options.Ms = None,
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    json: options.Json = False,
) -> None:
    """Play on a model, and say why each lost episode was lost."""
    from fml.experiments.sources import open_model

    with ProgressBars() as stages:
        diagnosis = fml.diagnose(
            open_model(model),
            fml.load_game(game, max_ticks=max_ticks, win=win, loss=loss),
            levels=parse_levels(levels),
            episodes=episodes,
            planner=planner,
            calls=calls,
            ms=ms,
            seed=seed,
            workers=workers,
            progress=stages("Playing and diagnosing"),
        )
    print_result(json, diagnosis, str(diagnosis))
