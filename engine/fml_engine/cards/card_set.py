"""The cards of a duel, and drawing them by weight within the limits of a deck."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class CardSet(NamedTuple):
    folder: Path  # from which it was read
    digest: str  # of all that the folder held
    ids: Sequence[str]  # [cards]
    cards: NDArray[Any]  # [cards] of `CARD`
    limits: dict[str, NDArray[np.int64]]  # by class, [cards]: the copies that a deck may hold


def draw_cards(
    left: NDArray[np.int64],
    tiers: Sequence[NDArray[np.float64]],
    count: int,
    rng: np.random.Generator,
) -> list[int]:
    """Draw `count` cards in turn, each in proportion to its weight while it has copies left.

    `left` and each of `tiers` are [cards]. When no card has weight in one tier, the next is used,
    and at last all cards are alike.
    """
    weights = np.array([*tiers, np.ones(len(left))])
    cards = np.repeat(np.arange(len(left)), left)
    tier = (weights > 0).argmax(axis=0)[cards]
    # Each card's copies arrive after exponential waits. The order of arrival is that of the draws.
    waits = np.concatenate([[0.0], rng.exponential(size=len(cards)).cumsum()])
    arrivals = (waits[1:] - waits[np.searchsorted(cards, cards)]) / weights[tier, cards]
    return list(cards[np.lexsort((arrivals, tier))[:count]].tolist())
