"""`fml cards`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fml.cli.console import ProgressBars, output, print_json, print_result, print_table
from fml.cli.options import Calls, Json, Seed, Workers, require_writable

Replays = Annotated[Path, Argument(help="Replays, as JSON Lines.")]
Table = Annotated[Path, Option(help="The table of cards, as CSV.")]

cards = typer.Typer(help="Predict an opponent's hidden cards from replays.")


@cards.command()
def predict(
    replays: Replays,
    table: Table,
    hero: Annotated[str, Option("--class", help="The opponent's class.")],
    seen: Annotated[
        list[str] | None, Option(help="The ids that it played in one turn, as A,B. Repeat it.")
    ] = None,
    method: Annotated[
        str, Option(help="best, frequency, isolated, successive or combined.")
    ] = "best",
    top: Annotated[int, Option(help="Cards to list.")] = 10,
    json: Json = False,
) -> None:
    """Rank the cards that an opponent is likely to play next."""
    from fml.experiments.card_prediction import predict_cards

    turns = [[it.strip() for it in turn.split(",") if it.strip()] for turn in seen or ()]
    rows = predict_cards(replays, table, hero, turns, method, top)
    if json:
        print_json({"cards": [dict(zip(("id", "name", "share"), it, strict=True)) for it in rows]})
    else:
        print_table(("id", "name", "share"), ((*it[:2], f"{it[2]:.3f}") for it in rows))


@cards.command()
def evaluate(replays: Replays, table: Table, json: Json = False) -> None:
    """Fit each predictor on train replays, and score it on test ones."""
    from fml.experiments.card_prediction import score_predictors

    with ProgressBars() as stages:
        scores = score_predictors(replays, table, stages)
    if json:
        print_json(scores)
        return
    output.print(f"{scores['best'].cases:,} cases")
    rows = []
    for name, it in scores.items():
        next_turn = "{:.3f} ({:.3f} to {:.3f})".format(it.next_turn, *it.next_turn_interval)
        rows.append((name, f"{it.top_later:.3f}", f"{it.top10_later:.3f}", next_turn))
    header = "top card played later", "top 10 played later", "one played next turn (95%)"
    print_table(("predictor", *header), rows)


@cards.command()
def selfplay(
    out: Annotated[Path, Option(help="File of replays to write.")],
    game: Annotated[str, Argument(help="The folder of a duel, or the bundled one.")] = "duel",
    planner: Annotated[str, Option(help="Plays both sides.")] = "plainmcts",
    episodes: Annotated[int, Option(help="On each level.")] = 50,
    calls: Calls = None,
    seed: Seed = 0,
    workers: Workers = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    json: Json = False,
) -> None:
    """Let a planner play a duel against itself, for replays."""
    from fml.experiments.selfplay import write_replays

    require_writable(out, overwrite)
    with ProgressBars() as stages:
        count = write_replays(game, planner, episodes, calls, seed, workers, out, stages)
    print_result(json, {"episodes": count, "out": str(out)}, f"Wrote {count:,} replays: {out}")
