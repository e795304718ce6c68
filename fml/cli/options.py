"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fml.defaults import CALLS, PLANNER
from fml.levels import parse_levels as parse_levels
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    from fml_engine.contract.state import Game

GAMES_HELP = "VGDL files, or games or suites that `fml games` lists."
Games = Annotated[list[str], typer.Argument(help=GAMES_HELP)]
Steps = Annotated[int, typer.Option(help="Transitions to collect.")]
Policy = Annotated[str, typer.Option(help="How to collect: explore or random.")]
Calls = Annotated[int | None, typer.Option(help="Model calls a move.", show_default=str(CALLS))]
Ms = Annotated[float | None, typer.Option(help="Milliseconds a move, in place of --calls.")]
Planner = Annotated[
    str | None,
    typer.Option(help="A name with any options, such as rhea,length=14.", show_default=PLANNER),
]
Learners = Annotated[
    list[str] | None,
    typer.Option(
        "--learner",
        help="tree, rules, knowledge-base or bayes, with any options; repeat it for several.",
        show_default="tree",
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Workers = Annotated[
    int | None, typer.Option(help="Episodes played at once.", show_default="all cores")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, for scripts.")]


def load_games(given: list[str]) -> list["Game"]:
    """Load all games before any work starts. Results go by name, so the names must differ."""
    from fml.games import find_games, load_game

    paths: dict[str, Path] = {}
    for path in find_games(given):
        if (first := paths.setdefault(path.stem, path)) != path:
            raise InputError(f"{path}: has the same name as {first}; rename or leave out one")
    return [load_game(path) for path in paths.values()]


def learner_names(given: list[str] | None) -> list[str]:
    """Check all learners before any work starts. `tree,rules` are two; an option has a `=`."""
    from fml.models.learners import make_learner, name_of

    texts = [it for text in given or ["tree"] for it in re.split(r",(?=[^,=]*(?:,|$))", text)]
    return list(dict.fromkeys(name_of(make_learner(text)) for text in texts))


def require_writable(path: Path, overwrite: bool) -> None:
    from fml_engine.contract import files

    files.require_writable(path, overwrite, "--overwrite")
