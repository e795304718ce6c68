"""Draw cards by weight, within the limits of a deck."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def draw_cards(
    left: NDArray[np.int64],
    tiers: Sequence[NDArray[np.float64]],
    count: int,
    chance: np.random.Generator,
) -> list[int]:
    """Draw in turn, each card in proportion to its weight for as long as it has copies `left`.

    When the first weights are used up, the next stand in, and at last all cards are alike.
    """
    weights = np.array([*tiers, np.ones(len(left))])
    cards = np.repeat(np.arange(len(left)), left)
    tier = (weights > 0).argmax(axis=0)[cards]
    # Each card's copies arrive after exponential waits. The order of arrival is that of the draws.
    waits = np.concatenate([[0.0], chance.exponential(size=len(cards)).cumsum()])
    arrivals = (waits[1:] - waits[np.searchsorted(cards, cards)]) / weights[tier, cards]
    return list(cards[np.lexsort((arrivals, tier))[:count]].tolist())
