"""`fml collect`, `fml fit` and `fml evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars, levels_text, print_json, print_line, say
from fml.common import defaults
from fml.common.labels import counted
from fml.common.levels import parse_levels

if TYPE_CHECKING:
    from fml.experiments.steps import Stored

_DATA = "A dataset folder, a log, a trace, a folder of either, or minari:ID"


def collect(
    games: options.Games,
    out: Annotated[
        Path, Option(help="Folder to fill, or to resume; several games get a sub-folder each.")
    ],
    levels: Annotated[
        str | None, Option(help="Such as 3, 0-2 or 0,2,4.", show_default="0-2")
    ] = None,
    steps: options.Steps = defaults.STEPS,
    policy: options.Policy = "explore",
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: options.Seed = 0,
    workers: Annotated[
        int | None, Option(help="Games played at once.", show_default="all cores")
    ] = None,
    cluster: options.Cluster = None,
    shard: options.Shard = None,
    json: options.Json = False,
) -> None:
    """Record transitions of a game into a dataset."""
    from fml.experiments.game_sets import load_game_set
    from fml.experiments.steps import collect_games

    game_set = load_game_set(games, max_ticks=max_ticks, win=win, loss=loss)
    keywords = {"levels": parse_levels(levels), "steps": steps, "policy": policy, "seed": seed}
    with ProgressBars() as stages:
        collected = collect_games(game_set, out, workers, cluster, shard, stages, **keywords)
    if not json:
        for game, stored in collected:
            _print_stored("Collected", stored, has_levels=game.split != "seeds")
    elif game_set.alone:
        print_json(collected[0][1]._asdict())
    else:
        print_json({"games": [it._asdict() | {"game": game.name} for game, it in collected]})


def fit(
    data: Annotated[list[str], Argument(help=f"{_DATA}; or several.")],
    out: Annotated[Path, Option(help="Model file to write; several learners add their names.")],
    learner: options.Learners = None,
    levels: Annotated[str | None, Option(help="Levels to learn from.", show_default="all")] = None,
    columns: options.Columns = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model file.")] = False,
    json: options.Json = False,
) -> None:
    """Learn a model from transitions."""
    from fml.experiments.kinds import KINDS
    from fml.experiments.sources import learner_names
    from fml.experiments.steps import fit_learners, model_files

    files = model_files(out, learner_names(learner or "tree"))
    for file in files.values():
        options.require_writable(file, overwrite)
    chosen = parse_levels(levels)
    dataset = fml.load_dataset(data, columns=options.parse_columns(columns))
    dataset = dataset.select(levels=chosen) if chosen else dataset
    if dataset.episodes and dataset.episodes[0].origin.policy == "log":
        say_how_read(dataset)
    with ProgressBars() as stages:
        fitted = fit_learners(dataset, files, overwrite, stages)
    if json:
        records = {name: it._asdict() | {"learner": name} for name, it in fitted.items()}
        print_json({"learners": records} if len(records) > 1 else next(iter(records.values())))
        return
    for stored in fitted.values():
        _print_stored("Fitted on", stored, has_levels=KINDS[dataset.kind].has_levels)


def evaluate(
    model: Annotated[str, Argument(help="A model file, or module:Class.")],
    source: Annotated[list[str], Argument(help=f"{_DATA}; or several; or a game.")],
    levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="those not fitted on")
    ] = None,
    steps: Annotated[
        int, Option(help="Transitions of random play in a game.")
    ] = defaults.TEST_STEPS,
    columns: options.Columns = None,
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Score a model's predictions on a dataset or in a game."""
    from fml.cli.predictions import print_evaluation
    from fml.collecting.loading import columns_of
    from fml.experiments.sources import open_model
    from fml.experiments.steps import names_a_game
    from fml.models.custom import as_model

    opened, mapping = as_model(open_model(model)), options.parse_columns(columns)
    with ProgressBars() as stages:
        evaluation = fml.evaluate(
            opened,
            fml.load_game(source[0], max_ticks=max_ticks, win=win, loss=loss)
            if names_a_game(source, {**columns_of(opened), **mapping})
            else fml.load_dataset(source, columns=mapping, like=opened),
            levels=parse_levels(levels),
            steps=steps,
            seed=seed,
            progress=stages("Evaluating"),
        )
    if json:
        print_json(evaluation)
    else:
        print_evaluation(evaluation, "these episodes", diagnose=True)


def say_how_read(log: "fml.Dataset") -> None:
    if not (sensors := ", ".join(it.name for it in log.episodes[0].space.sensors)):
        return  # a grid has no columns
    has = {
        "reward": any(it.rewards.any() for it in log.episodes),
        "ending": any(it.terminated for it in log.episodes),
    }
    lacks = " and ".join(f"no {name}" for name, present in has.items() if not present)
    hint = f" The log shows {lacks}; see --column." if lacks else ""
    say(f"Sensors: {sensors:.300}.{hint}")


def _print_stored(verb: str, stored: "Stored", has_levels: bool) -> None:
    counts = f"{counted(stored.transitions, 'transition')} in {counted(stored.episodes, 'episode')}"
    if has_levels:
        counts += f" of {levels_text(stored.levels)}"
    print_line(f"{verb} {counts}: {stored.out}")
