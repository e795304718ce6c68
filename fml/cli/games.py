"""`fml games`, `fml fetch`, `fml check` and `fml analyze`."""

from typing import Annotated

import typer
from typer import Argument, Option

import fml
from fml.cli.console import ProgressBars, output, print_json, print_line, print_result, print_table
from fml.cli.options import GAMES_HELP, Json
from fml.common.labels import counted
from fml_engine.contract.errors import InputError

_MEGABYTE = 1_000_000
_VALUES_SHOWN = 12


def games(
    games: Annotated[list[str] | None, Argument(help=GAMES_HELP, show_default="all")] = None,
    json: Json = False,
) -> None:
    """List the games that a name is enough for, and the suites."""
    from fml.games import inspection, registry
    from fml.games.gvgai import catalogue

    named, suites = registry.named_games(), catalogue.suites()
    sources = {it.path: it.source for it in named.values()}
    paths = registry.find_games(games) if games else list(sources)
    outlines = map(inspection.outline_of, paths)
    listed = [
        {"name": path.stem, "level_count": levels, "description": description}
        | {"source": sources.get(path, "file"), "path": str(path)}
        for path, (levels, description) in zip(paths, outlines, strict=True)
    ]
    if json:
        print_json({"games": listed, "suites": suites})
        return
    for source, folder in dict.fromkeys((sources.get(it, "file"), it.parent) for it in paths):
        print_line(source if source == "bundled" else f"{source}: {folder}")
        rows = (
            (game["name"], game["level_count"], game["description"])
            for game, path in zip(listed, paths, strict=True)
            if (game["source"], path.parent) == (source, folder)
        )
        print_table(("game", "levels", "description"), rows)
    if not games:
        output.print(f"Suites of GVGAI games: {', '.join(suites)}")
        if absent := set(catalogue.game_names()) - set(named):
            output.print(f"`fml fetch` adds {len(absent)} GVGAI games.")


def fetch(
    url: Annotated[
        str | None, Option(help="A mirror of the revision's zip archive.", show_default="GitHub")
    ] = None,
    json: Json = False,
) -> None:
    """Download the GVGAI games (GPL-3.0) into the user's cache."""
    from fml.games.gvgai import catalogue

    with ProgressBars() as stages:
        show = stages("Downloading (MB)")
        folder = fml.fetch(
            url=url, progress=lambda done, total: show(done // _MEGABYTE, total // _MEGABYTE)
        )
    count = len(catalogue.game_names())
    record = {"game_count": count, "path": str(folder), "revision": catalogue.REVISION}
    print_result(json, record, f"{count} games, verified, are in {folder}")


def check(games: Annotated[list[str], Argument(help=GAMES_HELP)], json: Json = False) -> None:
    """Report every problem of games and their levels. The exit code is 1 if any is an error."""
    from fml.games import inspection, registry

    paths = registry.find_games(games)
    problems = [problem for path in paths for problem in inspection.problems_of(path)]
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    if json:
        counts = {"game_count": len(paths), "errors": errors, "warnings": warnings}
        print_json(counts | {"problems": [problem._asdict() for problem in problems]})
    else:
        for file, line, severity, message, suggestion in problems:
            print_line(f"{file}:{line}: {severity}: {message}; {suggestion}")
        totals = counted(len(paths), "game"), counted(errors, "error"), counted(warnings, "warning")
        output.print(", ".join(totals))
    if errors:
        raise typer.Exit(1)


def analyze(
    game: Annotated[str, Argument(help="A .kif file, or a GDL game that `fml games` lists.")],
    json: Json = False,
) -> None:
    """Find the domains, successors and counters of a GDL game."""
    from fml.games.registry import find_game, is_environment, is_gdl
    from fml_engine.gdl.analysis import analyse
    from fml_engine.gdl.description import Description

    if is_environment(game) or not is_gdl(path := find_game(game)):
        raise InputError(f"{game}: this command is for GDL games; give a .kif file")
    source = Description.read(path)
    analysis = analyse(source.rules, source.grounded())
    if json:
        print_json(analysis)
        return
    rows = (
        (place, _brief(it.values), it.minimum or "", it.maximum or "", it.order or "")
        for place, it in analysis.domains.items()
    )
    print_table(("domain", "values", "minimum", "maximum", "ordered by"), rows)
    counters = (
        f"{name} ({'no limit' if limit is None else counted(limit, 'move')})"
        for name, limit in analysis.counters.items()
    )
    print_line(f"Successor relations: {', '.join(analysis.successors) or 'none'}")
    print_line(f"Step counters: {', '.join(counters) or 'none'}")


def _brief(values: list[str]) -> str:
    more = f" ... ({len(values):,} in all)" if len(values) > _VALUES_SHOWN else ""
    return " ".join(values[:_VALUES_SHOWN]) + more
