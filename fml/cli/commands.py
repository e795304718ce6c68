"""The commands: each reads its arguments, calls the library and prints."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import fml
from fml import defaults
from fml.cli.console import output, print_json, progress_bars
from fml.cli.options import Calls, Game, Json, Ms, Policy, Seed, Steps, Workers, parse_levels
from fml_engine.contract.errors import InputError, suggest

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

_DATA = "A dataset folder, a trace file or a folder of traces"


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn the forward model of a game and plan with it."""
    if version or context.invoked_subcommand is None:
        print(fml.__version__ if version else context.get_help())
        raise typer.Exit


@app.command()
def run(
    game: Game,
    out: Annotated[
        Path | None, Option(help="Folder to fill, or to resume.", show_default="out/GAME")
    ] = None,
    steps: Steps = defaults.STEPS,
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
    import msgspec

    from fml.cli.tables import print_run
    from fml.experiment import run as experiment
    from fml.experiment.episodes import count_workers

    loaded = fml.load_game(game)
    settings = experiment.resolve_settings(
        loaded,
        train_levels=parse_levels(train_levels),
        test_levels=parse_levels(test_levels),
        steps=steps,
        policy=policy,
        calls=calls,
        ms=ms,
        episodes=episodes,
        seed=seed,
    )
    out = out or Path("out", loaded.name)
    with progress_bars() as stages:
        summary = experiment.run(loaded, settings, out, count_workers(workers), stages)
    if json:
        print_json({"settings": settings, **msgspec.structs.asdict(summary), "out": str(out)})
    else:
        print_run(settings, summary)
        output.print(f"Report: {out / 'report.html'}", soft_wrap=True)


@app.command()
def collect(
    game: Game,
    out: Annotated[Path, Option(help="Dataset folder to fill, or to resume.")],
    levels: Annotated[
        str | None, Option(help="Such as 3, 0-2 or 0,2,4.", show_default="0-2")
    ] = None,
    steps: Steps = defaults.STEPS,
    policy: Policy = "explore",
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Record transitions of a game into a dataset."""
    with progress_bars() as stages:
        data = fml.collect(
            fml.load_game(game),
            levels=parse_levels(levels),
            steps=steps,
            policy=policy,
            seed=seed,
            out=out,
            progress=stages("Collecting"),
        )
    _print_stored(data, "Collected", out, json)


@app.command()
def fit(
    data: Annotated[list[Path], Argument(help=f"{_DATA}; or several.")],
    out: Annotated[Path, Option(help="Model file to write.")],
    levels: Annotated[str | None, Option(help="Levels to learn from.", show_default="all")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model file.")] = False,
    seed: Annotated[int, Option(help="Has no effect on trees, whose fit is deterministic.")] = 0,
    json: Json = False,
) -> None:
    """Learn a model from transitions."""
    if out.is_dir():
        raise InputError(f"{out}: a folder; give the name of a file, such as model.fml")
    if out.exists() and not overwrite:
        raise InputError(f"{out}: exists already; choose another name, or pass --overwrite")
    chosen, dataset = parse_levels(levels), fml.load_dataset(data)
    dataset = dataset.select(levels=chosen) if chosen else dataset
    with progress_bars() as stages:
        fml.TreeModel().fit(dataset, progress=stages("Fitting")).save(out, overwrite=overwrite)
    _print_stored(dataset, "Fitted on", out, json)


@app.command()
def evaluate(
    model: Annotated[Path, Argument(help="A model file.")],
    source: Annotated[list[str], Argument(help=f"{_DATA}; or several; or a game.")],
    levels: Annotated[
        str | None, Option(help="Levels to test on.", show_default="those not fitted on")
    ] = None,
    steps: Annotated[
        int, Option(help="Transitions of random play in a game.")
    ] = defaults.TEST_STEPS,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Score a model's predictions, on stored transitions or on random play in a game."""
    from fml.cli.tables import print_evaluation
    from fml.games import bundled_games

    fitted, first = fml.load_model(model), Path(source[0])
    named = source[0] in bundled_games() and not (first / "manifest.json").exists()
    is_game = len(source) == 1 and (named or first.suffix.lower() == ".txt")
    with progress_bars() as stages:
        evaluation = fml.evaluate(
            fitted,
            fml.load_game(source[0]) if is_game else fml.load_dataset(source),
            levels=parse_levels(levels),
            steps=steps,
            seed=seed,
            progress=stages("Evaluating"),
        )
    if json:
        print_json(evaluation)
    else:
        print_evaluation(evaluation, "these episodes")


@app.command()
def play(
    game: Game,
    model: Annotated[
        Path | None, Option(help="Model to plan on.", show_default="the true game")
    ] = None,
    planner: Annotated[str, Option(help="mcts or random.")] = "mcts",
    levels: Annotated[str, Option("--levels", "--level", help="Such as 3, 0-2 or 0,2,4.")] = "0",
    episodes: Annotated[int, Option(help="On each level.")] = 1,
    calls: Calls = None,
    ms: Ms = None,
    seed: Seed = 0,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Play episodes, planning on a learned model or on the true game."""
    import msgspec

    from fml.cli.tables import print_agents, print_table
    from fml.experiment.episodes import Job, count_workers, jobs_for, play_all
    from fml.experiment.results import summarise_agent
    from fml.levels import require_levels
    from fml.playing import Result

    if planner not in ("mcts", "random"):
        raise InputError(f"unknown planner {planner!r}; {suggest(planner, ('mcts', 'random'))}")
    if planner == "random" and model:
        raise InputError("the random planner uses no model; leave out --model or --planner")
    loaded = fml.load_game(game)
    agent = "random" if planner == "random" else "learned" if model else "true"
    jobs = jobs_for([agent], require_levels(loaded, parse_levels(levels) or ()), episodes, seed)
    fitted, threads = fml.load_model(model) if model else None, count_workers(workers)
    fml.MCTS(calls=calls, ms=ms)  # refuses a bad budget before any play
    with progress_bars() as stages:
        progress = stages("Playing")
        done: dict[Job, Result] = {}

        def keep(job: Job, result: Result) -> None:
            done[job] = result
            progress(len(done), len(jobs))

        progress(0, len(jobs))
        play_all(loaded, fitted, jobs, calls, ms, threads, keep)
    played = [done[job] for job in sorted(jobs, key=lambda job: job.level)]
    summary = summarise_agent(played)
    if json:
        rows = [{**msgspec.structs.asdict(it), "won": it.won, "ticks": it.ticks} for it in played]
        print_json(
            {"game": loaded.name, "agent": agent, **msgspec.structs.asdict(summary), "played": rows}
        )
    else:
        lines = [
            (it.level, it.seed, it.outcome or "none", f"{it.score:g}", it.ticks) for it in played
        ]
        print_table(("level", "seed", "outcome", "score", "ticks"), lines)
        print_agents({agent: summary})


@app.command()
def games(json: Json = False) -> None:
    """List the games that come with fml."""
    from fml.cli.tables import print_table
    from fml.games import bundled_games

    listed = [
        {"name": game.name, "levels": len(game.levels), "description": game.description}
        for game in map(fml.load_game, bundled_games())
    ]
    if json:
        print_json({"games": listed})
    else:
        print_table(("game", "levels", "description"), (list(game.values()) for game in listed))


def _print_stored(data: "fml.Dataset", verb: str, out: Path, json: bool) -> None:
    from fml.cli.tables import counted, levels_text

    transitions, episodes = len(data), len(data.episodes)
    if json:
        print_json(
            {
                "transitions": transitions,
                "episodes": episodes,
                "levels": data.levels,
                "out": str(out),
            }
        )
    else:
        counts = f"{counted(transitions, 'transition')} in {counted(episodes, 'episode')}"
        output.print(f"{verb} {counts} of {levels_text(data.levels)}: {out}", soft_wrap=True)
