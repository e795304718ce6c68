"""The list of commands. Each reads its arguments, calls the library and prints."""

from typing import Annotated

import typer
from typer import Option

import fml
from fml.cli import (
    cards,
    compare,
    compile,
    diagnose,
    explain,
    games,
    hyper,
    learn,
    learning,
    plan,
    play,
    run,
)

# Rich's help would take half as long again to start.
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(
        run.run,
        learn.learn,
        learning.collect,
        learning.fit,
        learning.evaluate,
        explain.explain,
        plan.plan,
    ),
    *(play.play, diagnose.diagnose, compare.compare, compare.merge, hyper.features, hyper.tune),
    *(games.games, games.fetch, games.check, games.analyze, compile.compile),
):
    app.command()(command)
app.add_typer(cards.cards, name="cards")


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn the forward model of a game and plan with it."""
    if version or context.invoked_subcommand is None:
        print(fml.__version__ if version else context.get_help())
        raise typer.Exit
