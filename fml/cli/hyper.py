"""`fml features` and `fml tune`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Option

import fml
from fml.cli.console import ProgressBars, output, print_json, print_line, print_table, say
from fml.cli.options import Calls, Json, Loss, MaxTicks, Seed, Win, Workers, require_writable
from fml.common.defaults import PORTFOLIO_SIZE
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically

if TYPE_CHECKING:
    from fml.experiments.tuning.published import Published
    from fml.experiments.tuning.tune import Findings
    from fml_engine.contract.state import Game


def features(
    game: Annotated[str, Argument(help="A VGDL file, a game that `fml games` lists, or gym:ID.")],
    level: Annotated[int, Option(help="The level to describe.")] = 0,
    model: Annotated[
        str | None, Option(help="Model to take the features from.", show_default="the true game")
    ] = None,
    calls: Calls = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Print the features that the hyper-agent reads in a level."""
    from fml.agents.hyper.features import level_features
    from fml.experiments.sources import open_model
    from fml.games.registry import find_game, is_duel, is_environment, is_gdl
    from fml.models.relatedness import require_related
    from fml_search.base import require_budget

    path = None if is_environment(game) else find_game(game)
    if path and is_gdl(path):
        raise InputError(f"{game}: a GDL game has no features; use `fml analyze` for this one")
    if path and is_duel(path):
        raise InputError(f"{game}: a duel has no features; give a VGDL game")
    loaded, fitted = fml.load_game(path or game), open_model(model) if model else None
    if fitted:
        require_related(fitted, loaded)
    values = level_features(loaded, level, fitted, seed, *require_budget(calls, None))
    if json:
        print_json(values)
    else:
        rows = ((name, f"{it:.3f}" if isinstance(it, float) else it) for name, it in values.items())
        print_table(("feature", "value"), rows)


def tune(
    table: Annotated[list[Path], Argument(help="Results files of `fml compare`, or one CSV.")],
    out: Annotated[Path, Option(help="File to write, for --planner hyper,tuned=FILE.")],
    keep: Annotated[
        int, Option(help="Configurations to keep for each kind of observation.")
    ] = PORTFOLIO_SIZE,
    trials: Annotated[
        int, Option(help="Also measure hyper,trials=N, by playing up to N episodes for each level.")
    ] = 0,
    games: Annotated[
        list[str] | None,
        Option(
            "--game",
            help='An environment of the results, with any endings of its own: "gym:ID --win '
            'truncated". Repeat it.',
        ),
    ] = None,
    max_ticks: MaxTicks = None,
    win: Win = None,
    loss: Loss = None,
    published: Annotated[
        bool, Option("--published", help="Also measure the thesis's method, which takes minutes.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Train a hyper-agent, and test it on held-out games."""
    from fml.agents.hyper.agent import require_playable
    from fml.experiments.scheduler import count_workers
    from fml.experiments.tuning.instances import Simulations
    from fml.experiments.tuning.tune import tune_files

    if out.is_file() and any(it.is_file() and it.samefile(out) for it in table):
        raise InputError(f"{out}: is the table to tune on; give --out another name")
    require_writable(out, overwrite)
    endings = {"max_ticks": max_ticks, "win": win, "loss": loss}
    named = [game for text in games or [] for game in _named_games(text, endings)]
    simulations = Simulations(count_workers(workers), out.with_name(f".{out.name}.journal"))
    with ProgressBars() as stages:
        tuned, findings = tune_files(
            table,
            named,
            simulations,
            stages,
            keep=keep,
            trials=trials,
            published=published,
            seed=seed,
        )
    require_writable(out, overwrite)  # again, since tuning can take minutes
    write_atomically(out, msgspec.json.encode(tuned))
    simulations.journal.unlink(missing_ok=True)
    try:
        require_playable(tuned, out)
    except InputError as error:
        say(f"warning: this agent cannot play: {error}")
    if json:
        print_json({**msgspec.structs.asdict(findings), "out": str(out)})
        return
    _print_findings(findings)
    if findings.published:
        _print_accuracies(findings.published)
    methods = ", ".join(f"{it.method} for {kind}" for kind, it in findings.recipes.items())
    print_line(f"Saved {out}, which chooses by: {methods}")


def _named_games(text: str, endings: dict[str, Any]) -> list["Game"]:
    """Load a `--game`. Options that follow its name take the place of the common `endings`."""
    from fml.games.registry import load_games

    name, *options = re.split(r"\s+--(max-ticks|win|loss)[\s=]", text)
    own = {
        option.replace("-", "_"): int(value) if value.strip().isdecimal() else value.strip(" '\"")
        for option, value in zip(options[::2], options[1::2], strict=True)
    }
    return [it for it, _ in load_games([name], **endings | own)]


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _print_findings(findings: "Findings") -> None:
    levels = f"{findings.level_count:,} levels of {findings.game_count:,} games"
    output.print(f"{findings.episodes:,} episodes on {levels}")
    kept = findings.portfolios.items()
    rates = (
        (name, _figure(it), findings.choices[name], ", ".join(k for k, own in kept if name in own))
        for name, it in findings.configs.items()
    )
    print_table(("configuration", "win rate", "times chosen", "kept for"), rates)
    output.print(
        f"On held-out games: single best {findings.single_best:.3f}, "
        f"honest oracle {_figure(findings.oracle)}, a random choice {findings.random:.3f}"
    )
    tried = findings.with_trials
    methods = {
        "hyper-agent": findings,
        "with trials": tried,
        "with the rules features": findings.with_rules,
        "with shuffled features": findings.shuffled,
        "as published": findings.published.assessment if findings.published else None,
    }
    rows = (
        (name, _figure(it.chosen), it.gain, _figure(it.regret), _figure(it.gap_closed))
        for name, it in methods.items()
        if it
    )
    print_table(("choice", "win rate", "gain (95%)", "regret", "gap closed"), rows)
    if tried:
        output.print(
            f"Up to {tried.trials} trials took {tried.trial_calls:,.0f} calls on average, "
            f"and an episode itself {tried.episode_calls:,.0f}."
        )
    if findings.parts:
        header = ["games of", "number", "single best", "oracle", "gain (95%)"]
        parts = [
            [name, it.game_count, _figure(it.single_best), _figure(it.oracle), it.gain]
            + ([tried.parts[name].gain] if tried else [])
            for name, it in findings.parts.items()
        ]
        print_table(header + (["with trials"] if tried else []), parts)


def _print_accuracies(published: "Published") -> None:
    for kind in ("untuned", "tuned") if published.accuracies else ():
        rows = {name: getattr(it, kind) for name, it in published.accuracies.items()}
        output.print(f"Accuracy of the published method, {kind}, on {published.rows:,} rows")
        cells = ((name, *(f"{it:.3f}" for it in row.values())) for name, row in rows.items())
        print_table(("parameter", *next(iter(rows.values()))), cells)
