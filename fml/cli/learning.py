"""`fml collect`, `fml fit` and `fml evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fml
from fml.cli.console import output, print_json, progress_bars, say
from fml.cli.options import (
    Cluster,
    Columns,
    Games,
    Json,
    Learners,
    Loss,
    MaxTicks,
    Policy,
    Seed,
    Shard,
    Steps,
    Win,
    learner_names,
    load_games,
    load_model,
    parse_columns,
    parse_levels,
    require_writable,
    shard_of,
)
from fml.common import defaults

Size = tuple[int, int, tuple[int, ...]]
"""A dataset's transitions, episodes and levels."""

_DATA = "A dataset folder, a CSV or Parquet log, minari:ID, a trace file or a folder of traces"


def collect(
    games: Games,
    out: Annotated[
        Path, Option(help="Folder to fill, or to resume; several games get a sub-folder each.")
    ],
    levels: Annotated[
        str | None, Option(help="Such as 3, 0-2 or 0,2,4.", show_default="0-2")
    ] = None,
    steps: Steps = defaults.STEPS,
    policy: Policy = "explore",
    max_ticks: MaxTicks = None,
    win: Win = None,
    loss: Loss = None,
    seed: Seed = 0,
    workers: Annotated[
        int | None, Option(help="Games played at once.", show_default="all cores")
    ] = None,
    cluster: Cluster = None,
    shard: Shard = None,
    json: Json = False,
) -> None:
    """Record transitions of a game into a dataset."""
    from fml.collecting.collect import collect_into
    from fml.common.levels import require_levels
    from fml.experiments.episodes import count_workers
    from fml.games.registry import is_one_game
    from fml.workers.folders import FolderJob, fill_folders
    from fml_engine.contract.files import file_name

    loaded, alone, chosen = (
        load_games(games, max_ticks=max_ticks, win=win, loss=loss),
        is_one_game(games),
        parse_levels(levels),
    )
    if chosen:
        for game in loaded:
            require_levels(game, chosen)
    loaded, processes = shard_of(loaded, shard), count_workers(workers)
    folders = [out if alone else out / file_name(game.name) for game in loaded]
    options: dict[str, Any] = {"levels": chosen, "steps": steps, "policy": policy, "seed": seed}
    if cluster or min(processes, len(loaded)) > 1:
        jobs = [
            FolderJob(collect_into, *pair, (options,)) for pair in zip(loaded, folders, strict=True)
        ]
        with progress_bars() as stages:
            sizes = fill_folders(jobs, processes, cluster, stages("Collecting games"))
    else:
        sizes = []
        for game, folder in zip(loaded, folders, strict=True):
            with progress_bars("" if alone else game.name) as stages:
                sizes.append(
                    collect_into(game, folder, options | {"progress": stages("Collecting")})
                )
    records = []
    for game, size, folder in zip(loaded, sizes, folders, strict=True):
        records.append(_stored(size, folder) | ({} if alone else {"game": game.name}))
        if not json:
            _print_stored(size, "Collected", folder, has_levels=game.split != "seeds")
    if json:
        print_json(records[0] if alone else {"games": records})


def fit(
    data: Annotated[list[str], Argument(help=f"{_DATA}; or several.")],
    out: Annotated[Path, Option(help="Model file to write; several learners add their names.")],
    learner: Learners = None,
    levels: Annotated[str | None, Option(help="Levels to learn from.", show_default="all")] = None,
    columns: Columns = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model file.")] = False,
    json: Json = False,
) -> None:
    """Learn a model from transitions."""
    from fml.models.learners.registry import make_learner
    from fml_datasets.dataset import shows_objects

    names = learner_names(learner)
    files = {name: out.parent / f"{out.stem}-{name}{out.suffix}" for name in names}
    files = files if len(names) > 1 else {names[0]: out}
    for file in files.values():
        require_writable(file, overwrite)
    chosen, dataset = parse_levels(levels), fml.load_dataset(data, columns=parse_columns(columns))
    dataset = dataset.select(levels=chosen) if chosen else dataset
    size = len(dataset), len(dataset.episodes), dataset.levels
    if dataset.episodes and dataset.episodes[0].origin.policy == "log":
        _say_how_read(dataset)
    for name, file in files.items():
        with progress_bars(name if len(names) > 1 else "") as stages:
            model = make_learner(name).fit(dataset, progress=stages("Fitting"))
        model.save(file, overwrite=overwrite)
        if not json:
            _print_stored(size, "Fitted on", file, shows_objects(dataset))
    if json:
        records = {name: _stored(size, file) | {"learner": name} for name, file in files.items()}
        print_json({"learners": records} if len(names) > 1 else records[names[0]])


def evaluate(
    model: Annotated[str, Argument(help="A model file, or module:Class.")],
    source: Annotated[list[str], Argument(help=f"{_DATA}; or several; or a game.")],
    levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="those not fitted on")
    ] = None,
    steps: Annotated[
        int, Option(help="Transitions of random play in a game.")
    ] = defaults.TEST_STEPS,
    columns: Columns = None,
    max_ticks: MaxTicks = None,
    win: Win = None,
    loss: Loss = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Score a model's predictions on a dataset or in a game."""
    from fml.cli.predictions import print_diagnosis, print_evaluation, print_readings
    from fml.evaluation.metrics import Evaluation
    from fml.games.registry import is_game_name, is_gdl

    fitted, first = load_model(model), Path(source[0])
    holds_data = (first / "manifest.json").exists() or any(first.glob("*.jsonl*"))
    bare_word = (
        source[0] == first.stem and not first.exists() and not source[0].startswith("minari:")
    )
    named = bare_word or (not holds_data and is_game_name(source[0]))
    is_game = len(source) == 1 and (named or first.suffix.lower() == ".txt" or is_gdl(first))
    with progress_bars() as stages:
        evaluation = fml.evaluate(
            fitted,
            fml.load_game(source[0], max_ticks=max_ticks, win=win, loss=loss)
            if is_game
            else fml.load_dataset(source, columns=parse_columns(columns)),
            levels=parse_levels(levels),
            steps=steps,
            seed=seed,
            progress=stages("Evaluating"),
        )
    if json:
        print_json(evaluation)
    elif not isinstance(evaluation, Evaluation):
        print_readings(evaluation)
    else:
        print_evaluation(evaluation, "these episodes")
        print_diagnosis(evaluation)


def _say_how_read(log: "fml.Dataset") -> None:
    if not (sensors := ", ".join(it.name for it in log.episodes[0].space.sensors)):
        return  # a grid has no columns
    has = {
        "reward": any(it.rewards.any() for it in log.episodes),
        "ending": any(it.terminated for it in log.episodes),
    }
    lacks = " and ".join(f"no {name}" for name, found in has.items() if not found)
    say(f"Sensors: {sensors:.300}." + f" The log shows {lacks}; see --column." * bool(lacks))


def _stored(size: Size, out: Path) -> dict[str, object]:
    return {**dict(zip(("transitions", "episodes", "levels"), size, strict=True)), "out": str(out)}


def _print_stored(size: Size, verb: str, out: Path, has_levels: bool) -> None:
    from fml.cli.tables import counted, levels_text

    counts = f"{counted(size[0], 'transition')} in {counted(size[1], 'episode')}"
    counts += f" of {levels_text(size[2])}" * has_levels
    output.print(f"{verb} {counts}: {out}", soft_wrap=True)
