"""Predict the cards that an opponent has not shown yet (Dockhorn, Frick, Akkaya and Kruse, 2018).

A predictor gives each card a weight of 0 or more, as an array of shape [cards]. The *deck-building
filter* then removes the cards of other classes, and those whose copies have all been played.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise, permutations, product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from fml_datasets.cards import CardTable, Side, Turns

Weights = NDArray[np.float64]
BIGRAMS = "isolated", "successive", "combined"


class Predictor(ABC):
    """Is fitted on `sides`, each of which is one player's part in a replay.

    In its methods, `hero` is the opponent's class, and `turns` has the cards that it has played in
    each turn so far, as places in the table.
    """

    def __init__(self, table: CardTable, sides: Sequence[Side]) -> None:
        self.table, self._limits = table, dict[str, NDArray[np.int64]]()
        self._plays: dict[str, Weights] = defaultdict(lambda: np.zeros(len(table.ids)))
        for side in sides:
            np.add.at(self._plays[side.hero], list(chain(*side.turns)), 1)

    @abstractmethod
    def weights(self, hero: str, turns: Turns) -> Weights: ...

    def seen(self, turns: Turns) -> NDArray[np.int64]:
        """Return [cards]: how often each was played."""
        return np.bincount(np.fromiter(chain(*turns), int), minlength=len(self.table.ids))

    def copies_left(self, hero: str, turns: Turns) -> NDArray[np.int64]:
        """Return [cards]: the copies that the deck may still hold. Play can create further ones."""
        if hero not in self._limits:
            self._limits[hero] = self.table.limits_of(hero)
        return np.asarray(np.maximum(self._limits[hero] - self.seen(turns), 0))

    def rank(
        self, hero: str, turns: Turns, top: int, *, falls_back: bool = True
    ) -> dict[int, float]:
        """Return the likeliest cards with their shares of the weight. Ties go by id."""
        weights, left = self.weights(hero, turns), self.copies_left(hero, turns)
        weights = self._allowed(weights, hero, left) if falls_back else weights * (left > 0)
        (cards,) = np.nonzero(weights)
        best = cards[np.argsort(-weights[cards], kind="stable")[:top]]
        return {int(card): float(weights[card] / weights.sum()) for card in best}

    def tiers(self, hero: str, turns: Turns) -> tuple[Weights, Weights]:
        """Return the weights for `draw_cards`: the predictor's, then the class's frequencies."""
        return self.weights(hero, turns), self._plays[hero]

    def _allowed(self, weights: Weights, hero: str, left: NDArray[np.int64]) -> Weights:
        """Filter the weights. If none is left, use the class's frequencies, and then equal ones."""
        for candidate in (weights, self._plays[hero]):
            if (allowed := candidate * (left > 0)).any():
                return allowed
        return (left > 0).astype(float)


class Frequency(Predictor):
    """A card's weight is the number of its plays in the class."""

    def weights(self, hero: str, turns: Turns) -> Weights:
        return self._plays[hero]


class Bigrams(Predictor):
    """Card c has the weight `sum(counts[s, c])` over the cards s seen so far.

    `counts` [cards, cards] counts ordered pairs in the replays. By `kind`, they are cards of one
    turn ("isolated"), of one turn and the next ("successive"), or both ("combined").
    """

    def __init__(self, table: CardTable, sides: Sequence[Side], kind: str) -> None:
        super().__init__(table, sides)
        pairs: list[tuple[int, ...]] = []
        for turns in (side.turns for side in sides):
            if kind != "successive":
                pairs += (pair for turn in turns for pair in permutations(turn, 2))
            if kind != "isolated":
                pairs += (pair for both in pairwise(turns) for pair in product(*both))
        firsts, seconds = np.array(pairs, int).reshape(-1, 2).T
        shape = (len(table.ids),) * 2
        self.counts = coo_array((np.ones(len(pairs)), (firsts, seconds)), shape).tocsr()

    def weights(self, hero: str, turns: Turns) -> Weights:
        return np.asarray(self.counts.T @ self.seen(turns), float)
