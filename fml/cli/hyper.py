"""`fml features` and `fml tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fml
from fml.cli.console import output, print_json, progress_bars, say
from fml.cli.options import Json, Seed, load_model, require_writable
from fml_engine.contract.errors import InputError, require_count

if TYPE_CHECKING:
    from fml.experiments.tuning.published import Published
    from fml.experiments.tuning.tune import Findings

_TEXT = ".csv", ".tsv", ".txt"


def features(
    game: Annotated[str, Argument(help="A VGDL file, or a game that `fml games` lists.")],
    level: Annotated[int, Option(help="The level to describe.")] = 0,
    model: Annotated[
        str | None, Option(help="Model to probe.", show_default="the true game")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Print the features that the hyper-agent reads in a level."""
    from fml.agents.hyper.features import level_features
    from fml.cli.tables import print_table
    from fml.games.registry import find_game, is_duel, is_gdl
    from fml.models.relatedness import require_related

    if is_gdl(path := find_game(game)):
        raise InputError(f"{game}: features are of VGDL games; use `fml analyze` for this one")
    if is_duel(path):
        raise InputError(f"{game}: a duel has no features; give a VGDL game")
    loaded, fitted = fml.load_game(path), load_model(model) if model else None
    if fitted:
        require_related(fitted, loaded)
    found = level_features(loaded, level, fitted, seed)
    if json:
        print_json(found)
    else:
        rows = ((name, f"{it:.3f}" if isinstance(it, float) else it) for name, it in found.items())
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
    import msgspec

    from fml.agents.hyper.agent import require_playable
    from fml.experiments.tuning import tune as tuning
    from fml.experiments.tuning.published import published_method
    from fml.experiments.tuning.reading import read_table
    from fml_engine.contract.files import write_atomically

    require_writable(out, overwrite)
    _require_features(table)
    seed = require_count("seed", seed, 0, 2**63 - 1)
    with progress_bars() as stages:
        performance = read_table(table, stages("Reading features"))
        tuned, findings = tuning.tune(performance, seed, stages("Cross-validating"))
        if published:
            findings.published = published_method(performance, seed, stages("Searching grids"))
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
    output.print(f"Saved {out}, which chooses by: {findings.recipe.method}", soft_wrap=True)


def _print_findings(it: "Findings") -> None:
    from fml.cli.tables import print_table

    def figure(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.3f}"

    output.print(
        f"{it.episodes:,} episodes on {it.level_count:,} levels of {it.game_count:,} games"
    )
    rates = ((name, figure(rate), it.choices[name]) for name, rate in it.configs.items())
    print_table(("configuration", "win rate", "levels chosen for"), rates)
    output.print(
        f"On held-out games: single best {it.single_best:.3f}, honest oracle {figure(it.oracle)}, "
        f"a random choice {it.random:.3f}"
    )
    ways = {"hyper-agent": it, "with the rules features": it.with_rules}
    ways |= {
        "with shuffled features": it.shuffled,
        "as published": it.published.assessment if it.published else None,
    }
    rows = (
        (name, figure(own.chosen), own.gain, figure(own.regret), figure(own.gap_closed))
        for name, own in ways.items()
        if own
    )
    print_table(("choice", "win rate", "gain (95%)", "regret", "gap closed"), rows)


def _print_accuracies(published: "Published") -> None:
    from fml.cli.tables import print_table

    for kind in ("untuned", "tuned") if published.accuracies else ():
        rows = {name: getattr(it, kind) for name, it in published.accuracies.items()}
        output.print(f"Accuracy of the published method, {kind}, on {published.rows:,} rows")
        cells = ((name, *(f"{it:.3f}" for it in row.values())) for name, row in rows.items())
        print_table(("parameter", *next(iter(rows.values()))), cells)


def _require_features(tables: list[Path]) -> None:
    from fml.games.registry import is_duel, is_gdl
    from fml.results.store import open_store

    for table in (it for it in tables if it.suffix.lower() not in _TEXT and it.is_file()):
        with open_store(table) as store:
            files = [Path(it) for it in store.game_files().values() if it]
        if any(is_gdl(it) or is_duel(it) for it in files):
            raise InputError(f"{table}: holds GDL games or duels, without features; leave them out")
