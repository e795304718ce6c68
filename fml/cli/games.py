"""`fml games`, `fml fetch` and `fml check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import fml
from fml.cli.console import output, print_json, progress_bars
from fml.cli.options import GAMES_HELP, Json
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    from fml_engine.vgdl.problems import Problem

_MEGABYTE = 1_000_000


def games(
    games: Annotated[list[str] | None, Argument(help=GAMES_HELP, show_default="all")] = None,
    json: Json = False,
) -> None:
    """List the games that a name is enough for, and the suites."""
    from fml.cli.tables import print_table
    from fml.games.gvgai import catalogue
    from fml.games.registry import find_games, named_games

    named, suites = named_games(), catalogue.suites()
    sources = {it.path: it.source for it in named.values()}
    paths = find_games(games) if games else list(sources)
    listed = [_describe(path, sources.get(path, "file")) for path in paths]
    if json:
        print_json({"games": listed, "suites": suites})
        return
    for source, folder in dict.fromkeys((sources.get(it, "file"), it.parent) for it in paths):
        output.print(source if source == "bundled" else f"{source}: {folder}", soft_wrap=True)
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

    with progress_bars() as stages:
        show = stages("Downloading (MB)")
        folder = fml.fetch(
            url=url, progress=lambda done, total: show(done // _MEGABYTE, total // _MEGABYTE)
        )
    count = len(catalogue.game_names())
    if json:
        print_json({"game_count": count, "path": str(folder), "revision": catalogue.REVISION})
    else:
        output.print(f"{count} games, verified, are in {folder}", soft_wrap=True)


def check(games: Annotated[list[str], Argument(help=GAMES_HELP)], json: Json = False) -> None:
    """Report every problem of games and their levels. The exit code is 1 if any is an error."""
    from fml.games.registry import find_games

    paths = find_games(games)
    problems = [problem for path in paths for problem in _problems(path)]
    errors = sum(problem.severity == "error" for problem in problems)
    counts = {"games": len(paths), "errors": errors, "warnings": len(problems) - errors}
    if json:
        listed = [problem._asdict() for problem in problems]
        print_json({"game_count": counts.pop("games"), **counts, "problems": listed})
    else:
        for file, line, severity, message, suggestion in problems:
            output.print(f"{file}:{line}: {severity}: {message}; {suggestion}", soft_wrap=True)
        output.print(
            ", ".join(f"{n} {word[:-1] if n == 1 else word}" for word, n in counts.items())
        )
    if errors:
        raise typer.Exit(1)


def _problems(path: Path) -> "list[Problem]":
    from fml.games.registry import is_duel, is_gdl
    from fml_engine.vgdl.checking import find_problems
    from fml_engine.vgdl.problems import Problem

    if is_duel(path):
        fml.load_game(path)  # raises at the first problem
        return []
    if not is_gdl(path):
        return find_problems(path)
    from fml_engine.gdl.trials import first_problem

    if not (error := first_problem(path)):
        return []
    _, line, problem, way_out = error.args
    return [Problem(str(path), line or 1, "error", problem, way_out)]


def _describe(path: Path, source: str) -> dict[str, object]:
    """The rules are not checked, so a broken game is listed too."""
    from fml.games.registry import is_duel, is_gdl
    from fml_engine.gdl.description import Description
    from fml_engine.vgdl.game import find_levels
    from fml_engine.vgdl.source import opening_comment, read_lines

    try:
        if is_gdl(path):
            read = Description.read(path)
            levels, description = len(read.roles), read.comment
        elif is_duel(path):
            duel = fml.load_game(path)
            levels, description = len(duel.levels), duel.description
        else:
            levels, description = len(find_levels(path)), opening_comment(read_lines(path))
    except InputError as error:
        levels, description = 0, str(error)
    about = {"name": path.stem, "level_count": levels, "description": description}
    return {**about, "source": source, "path": str(path)}
