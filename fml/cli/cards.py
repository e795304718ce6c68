"""`fml cards`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fml.cli.console import ProgressBars, output, print_json, print_line, print_table, say
from fml.cli.options import Calls, Json, Seed, Workers, require_writable
from fml_engine.contract.errors import InputError, require_count, suggest

if TYPE_CHECKING:
    from fml_datasets.cards import CardTable, Side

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
    from fml.cards.scoring import PREDICTORS
    from fml_datasets.cards import of_split

    if method not in PREDICTORS:
        raise InputError(f"unknown method {method!r}; {suggest(method, PREDICTORS)}")
    top, (card_table, sides) = require_count("top", top), _read(replays, table)
    heroes, hero = sorted({*card_table.heroes, *(side.hero for side in sides)}), hero.upper()
    if hero not in heroes:
        raise InputError(f"unknown class {hero!r}; {suggest(hero, heroes)}")
    turns = [[it.strip() for it in turn.split(",") if it.strip()] for turn in seen or ()]
    for card in (it for turn in turns for it in turn if it not in card_table.places):
        say(
            f"warning: {table} has no card {card!r}, so it is left out; "
            f"{suggest(card, card_table.ids)}"
        )
    predictor = PREDICTORS[method](card_table, of_split(sides, "train", replays))
    ranked = predictor.rank(hero, card_table.deck_cards(turns), top)
    rows = [(card_table.ids[card], card_table.names[card], share) for card, share in ranked.items()]
    if json:
        print_json({"cards": [dict(zip(("id", "name", "share"), it, strict=True)) for it in rows]})
    else:
        print_table(("id", "name", "share"), ((*it[:2], f"{it[2]:.3f}") for it in rows))


@cards.command()
def evaluate(replays: Replays, table: Table, json: Json = False) -> None:
    """Fit each predictor on train replays, and score it on test ones."""
    from fml.cards.scoring import PREDICTORS, Shares, cases_of, score
    from fml_datasets.cards import of_split

    card_table, sides = _read(replays, table)
    train, test = (of_split(sides, split, replays) for split in ("train", "test"))
    if not any(map(cases_of, test)):
        raise InputError(f"{replays}: no test replay has plays in two turns; add longer games")
    scores: dict[str, Shares] = {}
    with ProgressBars() as stages:
        progress = stages("Scoring")
        for name, predictor in PREDICTORS.items():
            progress(len(scores), len(PREDICTORS))
            scores[name] = score(predictor(card_table, train), test)
    if json:
        print_json(scores)
        return
    output.print(f"{scores['best'].cases:,} cases")
    header = (
        "predictor",
        "top card played later",
        "top 10 played later",
        "one played next turn (95%)",
    )
    rows = (
        (
            name,
            f"{it.top_later:.3f}",
            f"{it.top10_later:.3f}",
            "{:.3f} ({:.3f} to {:.3f})".format(it.next_turn, *it.next_turn_interval),
        )
        for name, it in scores.items()
    )
    print_table(header, rows)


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
    if json:
        print_json({"episodes": count, "out": str(out)})
    else:
        print_line(f"Wrote {count:,} replays: {out}")


def _read(replays: Path, table: Path) -> "tuple[CardTable, list[Side]]":
    from fml_datasets.cards import read_cards, read_replays

    card_table = read_cards(table)
    return card_table, read_replays(replays, card_table)
