"""What `fml cards predict` and `fml cards evaluate` do with a file of replays."""

import warnings
from pathlib import Path

from fml.cards.scoring import PREDICTORS, Shares, cases_of, score
from fml.experiments.stages import Stages
from fml_datasets.cards import of_split, read_cards, read_replays
from fml_engine.contract.errors import InputError, require_count, suggest


def predict_cards(
    replays: Path, table: Path, hero: str, turns: list[list[str]], method: str, top: int
) -> list[tuple[str, str, float]]:
    """Return the id, name and share of the likeliest cards, given the ids played in each turn."""
    if method not in PREDICTORS:
        raise InputError(f"unknown method {method!r}; {suggest(method, PREDICTORS)}")
    top, cards = require_count("top", top), read_cards(table)
    sides = read_replays(replays, cards)
    heroes, hero = sorted({*cards.heroes, *(side.hero for side in sides)}), hero.upper()
    if hero not in heroes:
        raise InputError(f"unknown class {hero!r}; {suggest(hero, heroes)}")
    for card in (it for turn in turns for it in turn if it not in cards.places):
        message = f"{table} has no card {card!r}, so it is left out; {suggest(card, cards.ids)}"
        warnings.warn(message, stacklevel=2)
    predictor = PREDICTORS[method](cards, of_split(sides, "train", replays))
    ranked = predictor.rank(hero, cards.deck_cards(turns), top)
    return [(cards.ids[card], cards.names[card], share) for card, share in ranked.items()]


def score_predictors(replays: Path, table: Path, stages: Stages) -> dict[str, Shares]:
    """Fit each predictor on the train replays, and score it on the test ones."""
    sides = read_replays(replays, cards := read_cards(table))
    train, test = (of_split(sides, split, replays) for split in ("train", "test"))
    if not any(map(cases_of, test)):
        raise InputError(f"{replays}: no test replay has plays in two turns; add longer games")
    scores, progress = dict[str, Shares](), stages("Scoring")
    for name, predictor in PREDICTORS.items():
        progress(len(scores), len(PREDICTORS))
        scores[name] = score(predictor(cards, train), test)
    return scores
