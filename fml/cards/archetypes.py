"""Predict cards with a mixture model of deck archetypes for each class.

An archetype k is a categorical distribution over the distinct cards that a player shows, fitted by
expectation maximisation. It also has a rate of play for each turn t and card c. Then

  P(k | seen) ~ shares[k] * prod(cards[k, s] for each distinct card s seen)
  weight(c) = discount[copies of c seen, c] * sum(P(k | seen) * rates[k, t, c] for each k)

is the expected number of plays of c in the next turn t. The discount is the ratio of real to
expected plays in the training data after 0, 1, or 2 and more copies. The weights of several
mixtures from random starts are summed.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fml.cards.predictors import Predictor, Weights
from fml_datasets.cards import CardTable, Side, Turns

_TURNS = 14  # later ones count as the last
_ARCHETYPES, _SIDES_EACH, _RESTARTS, _EM_STEPS = 24, 8, 6, 12
_MOST_SEEN = 2  # copies of a card; more count as this many
_MOST_SIDES = 4_000  # of a class, the last ones: the tables of a fit are dense
# Strengths of priors, in plays.
_CLASS_PRIOR = 10.0  # draws an archetype's cards towards those of its class
_COST_PRIOR = 5.0  # draws a card's turns towards those of all cards of its cost
_TIMING_PRIOR = 30.0  # draws a card's turns in an archetype towards those in the class
_DISCOUNT_PRIOR = 5.0  # draws a card's discount towards that of all cards


class _Mixture(NamedTuple):
    shares: Weights  # [archetypes]: prior probabilities
    cards: Weights  # [archetypes, cards]: probabilities that sum to 1 in each archetype
    rates: Weights  # [archetypes, turns, cards]: expected plays in a turn


class Archetypes(Predictor):
    """The predictor that users know as `best`."""

    def __init__(self, table: CardTable, sides: Sequence[Side]) -> None:
        super().__init__(table, sides)
        self._class_cards: dict[str, np.ndarray] = {}  # those that each class ever played
        self._mixtures: dict[str, list[_Mixture]] = {}
        tallies = np.zeros((2, _MOST_SEEN + 1, len(table.ids)))  # real and expected plays
        for hero in sorted({side.hero for side in sides if any(side.turns)}):
            played = [side.turns for side in sides if side.hero == hero and any(side.turns)]
            played = played[-_MOST_SIDES:]
            class_cards = self._class_cards[hero] = np.flatnonzero(self.seen([*chain(*played)]))
            plays, active = _tabulated(played, class_cards)
            class_rates = _class_rates(plays, active, table.costs[class_cards])
            fits = [_fit(plays, active, class_rates, seed) for seed in range(_RESTARTS)]
            self._mixtures[hero] = [mixture for mixture, _ in fits]
            expected = np.tensordot(fits[0][1], fits[0][0].rates, 1) * active[..., None]
            seen = np.minimum(plays.cumsum(axis=1) - plays, _MOST_SEEN)
            for copies in range(_MOST_SEEN + 1):
                for tally, counts in zip(tallies, (plays, expected), strict=True):
                    tally[copies, class_cards] += (counts * (seen == copies)).sum(axis=(0, 1))
        real, predicted = tallies
        common = (real.sum(axis=1, keepdims=True) + 1) / (predicted.sum(axis=1, keepdims=True) + 1)
        self._discount = (real + _DISCOUNT_PRIOR * common) / (predicted + _DISCOUNT_PRIOR)

    def weights(self, hero: str, turns: Turns) -> Weights:
        weights = np.zeros(len(self.table.ids))
        if (cards := self._class_cards.get(hero)) is not None:
            seen, turn = self.seen(turns)[cards], min(len(turns), _TURNS - 1)
            rates = sum(
                softmax(np.log(it.shares) + np.log(it.cards) @ np.minimum(seen, 1))
                @ it.rates[:, turn]
                for it in self._mixtures[hero]
            )
            weights[cards] = rates * self._discount[np.minimum(seen, _MOST_SEEN), cards]
        return weights


def _tabulated(played: Sequence[Turns], cards: np.ndarray) -> tuple[Weights, Weights]:
    """Return the plays [sides, turns, cards], and the turns behind each entry [sides, turns]."""
    plays = np.zeros((len(played), _TURNS, len(cards)), np.float32)
    active = np.zeros((len(played), _TURNS))
    for side, turns in enumerate(played):
        for number, turn in enumerate(turns):
            np.add.at(plays[side, min(number, _TURNS - 1)], np.searchsorted(cards, turn), 1)
            active[side, min(number, _TURNS - 1)] += 1
    return plays, active  # type: ignore[return-value]


def _class_rates(plays: Weights, active: Weights, costs: np.ndarray) -> Weights:
    """Return a class's plays a turn, as [turns, cards]. A rare card is timed like its cost."""
    counts, turns = plays.sum(axis=0), active.sum(axis=0)[:, None] + 1
    by_cost = counts @ (costs[:, None] == costs) + 1e-3
    totals, smoothed = counts.sum(axis=0), counts + _COST_PRIOR * by_cost / by_cost.sum(axis=0)
    return np.asarray(smoothed * totals / (totals + _COST_PRIOR) / turns)


def _fit(
    plays: Weights, active: Weights, class_rates: Weights, seed: int
) -> tuple[_Mixture, Weights]:
    """Fit one mixture. Return it, and each side's posterior as [sides, archetypes]."""
    shown, count = np.minimum(plays.sum(axis=1), 1), min(_ARCHETYPES, 1 + len(plays) // _SIDES_EACH)
    pseudo_counts = _CLASS_PRIOR * shown.sum(axis=0) / shown.sum()
    posteriors = np.random.default_rng(seed).dirichlet(np.full(count, 0.1), len(plays))
    for _ in range(_EM_STEPS):
        shares = (posteriors.sum(axis=0) + 1) / (len(plays) + count)
        cards = posteriors.T @ shown + pseudo_counts
        cards /= cards.sum(axis=1, keepdims=True)
        posteriors = softmax(np.log(shares) + shown @ np.log(cards).T, axis=1)
    counts, turns = np.tensordot(posteriors.T, plays, 1), (posteriors.T @ active)[..., None]
    expected = (turns * class_rates).sum(axis=1)
    lift = (counts.sum(axis=1) + pseudo_counts) / (expected + pseudo_counts)
    prior = class_rates * lift[:, None]
    total = counts.sum(axis=1, keepdims=True)
    weight = _TIMING_PRIOR * (turns + 1e-9) / np.maximum(total, 1e-9)
    rates = (counts + weight * prior) / (turns + weight)
    return _Mixture(shares, cards, rates), posteriors
