"""A duel's cards and decks, and the deal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fml_engine.cards.card_set import CardSet
from fml_engine.cards.position import DuelPosition
from fml_engine.contract.multiplayer.position import JointGame
from fml_engine.contract.seeds import derive_seed


class Deck(NamedTuple):
    hero: str
    archetype: str
    cards: list[int]  # by their places in the table


class DuelGame(JointGame):
    """A level is the agent's archetype, the opponent's, and the seat. The seed draws the decks."""

    description = "A card game of two players with hidden hands"
    hides_cards = True

    def __init__(self, card_set: CardSet, decks: Sequence[Deck]) -> None:
        self.card_set, self.decks = card_set, decks
        self.name, self.digest = card_set.folder.name, card_set.digest
        self.archetypes = list(dict.fromkeys(deck.archetype for deck in decks))
        self.levels = tuple(range(2 * len(self.archetypes) ** 2))

    def pairing(self, level: int) -> tuple[str, str]:
        agent, opponent = divmod(level // 2, len(self.archetypes))
        return self.archetypes[agent], self.archetypes[opponent]

    def deal(self, level: int, seed: int) -> tuple[DuelPosition, int]:
        """Return the first position and the agent's player. The deal does not depend on that."""
        player, heroes, piles = level % 2, [], []
        in_order = self.pairing(level)[:: -1 if player else 1]
        rng = np.random.default_rng(derive_seed(seed, "deal", *in_order))
        for archetype in in_order:
            lists = [deck for deck in self.decks if deck.archetype == archetype]
            deck = lists[rng.integers(len(lists))]
            heroes.append(deck.hero)
            piles.append(rng.permutation(deck.cards))
        return DuelPosition(self.card_set, heroes, piles), player
