"""Read the folder of a duel: its cards, its decks, and the replays that predMCTS learns from."""

import functools
import hashlib
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from fml.cards.folder import CARDS, DECKS, REPLAYS
from fml_datasets import cards
from fml_datasets.cards import CardTable
from fml_engine.cards.card_set import CardSet
from fml_engine.cards.game import Deck, DuelGame
from fml_engine.cards.kernels.layout import CARD, DECK_SIZE, EFFECTS, KEYWORDS, MAX_MANA
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.files import file_digest

if TYPE_CHECKING:
    from fml.cards.predictors import Predictor

MAX_ARCHETYPES = 70
_MOST_POINTS = 30  # of attack, health, an amount or a bonus
_NUMBERS = "attack", "health", "amount", "bonus"
_WORDS = "tribe", "keywords", "effect", "synergy"


class _Deck(msgspec.Struct):
    hero: str = msgspec.field(name="class")
    cards: dict[str, Annotated[int, msgspec.Meta(ge=0)]]
    archetype: str | None = None


def read_duel(folder: Path) -> DuelGame:
    folder = folder.resolve()
    table = cards.read_cards(folder / CARDS)
    records = _records(table, cards.Columns(folder / CARDS, ("id", "cost", *_NUMBERS, *_WORDS)))
    lines = cards.json_lines(folder / DECKS, _Deck)
    decks = [_deck(deck, table, f"{folder / DECKS}:{number}") for number, deck in lines]
    if not 0 < (count := len({deck.archetype for deck in decks})) <= MAX_ARCHETYPES:
        raise InputError(f"{folder / DECKS}: {count} archetypes; give 1 to {MAX_ARCHETYPES}")
    digest = hashlib.sha256(repr((table.ids, records.tolist(), decks)).encode())
    limits = {deck.hero: table.limits_of(deck.hero) for deck in decks}
    digest.update(b"".join(it.tobytes() for it in limits.values()))
    if (folder / REPLAYS).is_file():
        _training(folder, table)  # so that a fault is named before any play
        digest.update(bytes.fromhex(file_digest(folder / REPLAYS)))
    return DuelGame(CardSet(folder, digest.hexdigest(), table.ids, records, limits), decks)


@functools.lru_cache(maxsize=8)
def predictor_of(folder: Path, digest: str, method: str) -> "Predictor":
    """Fit a predictor on a duel's training replays, unless the folder no longer has `digest`."""
    from fml.cards.scoring import PREDICTORS  # loads scipy.sparse

    if not (folder / REPLAYS).is_file():
        raise InputError(f"{folder}: no {REPLAYS}; write it with `fml cards selfplay`")
    with warnings.catch_warnings(action="ignore"):  # they were given on loading
        if read_duel(folder).digest != digest:
            raise InputError(f"{folder}: changed since the game was loaded; load it again")
        table = cards.read_cards(folder / CARDS)
        return PREDICTORS[method](table, _training(folder, table))


def _training(folder: Path, table: CardTable) -> list[cards.Side]:
    try:
        sides = cards.read_replays(folder / REPLAYS, table)
        return cards.of_split(sides, "train", folder / REPLAYS)
    except InputError as error:
        raise InputError(f"{error} (or delete the file, and run `fml cards selfplay`)") from None


def _records(table: CardTable, columns: cards.Columns) -> NDArray[Any]:
    """Return the cards as [cards] of `CARD`, in the order of their ids."""
    records = np.zeros(len(table.ids), CARD)
    records["cost"] = columns.counts("cost", -1, MAX_MANA)
    for name in _NUMBERS:
        records[name] = columns.counts(name, 0, _MOST_POINTS)
    tribes = ["", *sorted({it.lower() for it in columns.texts("tribe")} - {""})]
    for name, words in (("tribe", tribes), ("synergy", tribes), ("effect", EFFECTS)):
        for row, word in enumerate(columns.texts(name)):
            if word.lower() not in words:
                raise columns.refuse(row, name, f"; {suggest(word, words[1:] or ['nothing'])}")
            records[name][row] = words.index(word.lower())
    for row, listed in enumerate(columns.texts("keywords")):
        for word in filter(None, (it.strip() for it in listed.lower().split("|"))):
            if word not in KEYWORDS:
                raise columns.refuse(row, "keywords", f"; {suggest(word, KEYWORDS)}")
            records[word][row] = True
    is_spell = records["health"] == 0
    if (odd := is_spell & ((records["attack"] > 0) | (records["effect"] == 0))).any():
        way_out = "; give a creature health, and a spell an effect but no attack"
        raise columns.refuse(odd.argmax(), "health", way_out)
    return np.ascontiguousarray(records[np.argsort(columns.texts("id"))])


def _deck(deck: _Deck, table: CardTable, place: str) -> Deck:
    hero = table.require_hero(deck.hero, place)
    limits = table.limits_of(hero)
    for card, copies in deck.cards.items():
        if card not in table.places:
            raise InputError(f"{place}: unknown card {card!r}; {suggest(card, table.ids)}")
        if copies > (limit := limits[table.places[card]]):
            raise InputError(f"{place}: {copies} of {card!r}; a {hero} deck holds {limit} at most")
    if (count := sum(deck.cards.values())) != DECK_SIZE:
        raise InputError(f"{place}: a deck of {count} cards; make it {DECK_SIZE}")
    places = [table.places[card] for card, copies in deck.cards.items() for _ in range(copies)]
    return Deck(hero, (deck.archetype or "Other").strip().capitalize(), sorted(places))
