"""The list of commands. Each reads its arguments, calls the library and prints."""

from typing import Annotated

import typer
from typer import Option

import fml
from fml.cli.cards import cards
from fml.cli.compare import compare, merge
from fml.cli.explain import explain
from fml.cli.games import analyze, check, fetch, games
from fml.cli.hyper import features, tune
from fml.cli.learning import collect, evaluate, fit
from fml.cli.plan import plan
from fml.cli.play import play
from fml.cli.run import run

# Rich's help would take half as long again to start.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(run, collect, fit, evaluate, explain, plan, play),
    *(compare, merge, features, tune),
    *(games, fetch, check, analyze),
):
    app.command()(command)
app.add_typer(cards, name="cards")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn the forward model of a game and plan with it."""
    if version or context.invoked_subcommand is None:
        print(fml.__version__ if version else context.get_help())
        raise typer.Exit
