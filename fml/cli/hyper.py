"""`fml features` and `fml tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

import fml
from fml.cli.console import ProgressBars, output, print_json, print_line, print_table, say
from fml.cli.options import Json, Seed, require_writable
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import write_atomically

if TYPE_CHECKING:
    from fml.experiments.tuning.published import Published
    from fml.experiments.tuning.tune import Findings


def features(
    game: Annotated[str, Argument(help="A VGDL file, or a game that `fml games` lists.")],
    level: Annotated[int, Option(help="The level to describe.")] = 0,
    model: Annotated[
        str | None, Option(help="Model to take the features from.", show_default="the true game")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Print the features that the hyper-agent reads in a level."""
    from fml.agents.hyper.features import level_features
    from fml.experiments.sources import open_model
    from fml.games.registry import find_game, is_duel, is_gdl
    from fml.models.relatedness import require_related

    if is_gdl(path := find_game(game)):
        raise InputError(f"{game}: features are of VGDL games; use `fml analyze` for this one")
    if is_duel(path):
        raise InputError(f"{game}: a duel has no features; give a VGDL game")
    loaded, fitted = fml.load_game(path), open_model(model) if model else None
    if fitted:
        require_related(fitted, loaded)
    values = level_features(loaded, level, fitted, seed)
    if json:
        print_json(values)
    else:
        rows = ((name, f"{it:.3f}" if isinstance(it, float) else it) for name, it in values.items())
        print_table(("feature", "value"), rows)


def tune(
    table: Annotated[list[Path], Argument(help="Results files of `fml compare`, or one CSV.")],
    out: Annotated[Path, Option(help="File to write, for --planner hyper,tuned=FILE.")],
    published: Annotated[
        bool, Option("--published", help="Also measure the thesis's method, which takes minutes.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file.")] = False,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Train a hyper-agent, and test it on held-out games."""
    from fml.agents.hyper.agent import require_playable
    from fml.experiments.tuning.tune import tune_files

    require_writable(out, overwrite)
    with ProgressBars() as stages:
        tuned, findings = tune_files(table, seed, published, stages)
    require_writable(out, overwrite)  # again, since tuning can take minutes
    write_atomically(out, msgspec.json.encode(tuned))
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
    print_line(f"Saved {out}, which chooses by: {findings.recipe.method}")


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _print_findings(findings: "Findings") -> None:
    levels = f"{findings.level_count:,} levels of {findings.game_count:,} games"
    output.print(f"{findings.episodes:,} episodes on {levels}")
    rates = ((name, _figure(it), findings.choices[name]) for name, it in findings.configs.items())
    print_table(("configuration", "win rate", "levels chosen for"), rates)
    output.print(
        f"On held-out games: single best {findings.single_best:.3f}, "
        f"honest oracle {_figure(findings.oracle)}, a random choice {findings.random:.3f}"
    )
    methods = {
        "hyper-agent": findings,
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


def _print_accuracies(published: "Published") -> None:
    for kind in ("untuned", "tuned") if published.accuracies else ():
        rows = {name: getattr(it, kind) for name, it in published.accuracies.items()}
        output.print(f"Accuracy of the published method, {kind}, on {published.rows:,} rows")
        cells = ((name, *(f"{it:.3f}" for it in row.values())) for name, row in rows.items())
        print_table(("parameter", *next(iter(rows.values()))), cells)
