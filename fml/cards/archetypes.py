"""A mixture of archetypes for each class, with the turns in which each card is played."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fml.cards.predictors import Predictor, Weights
from fml_datasets.cards import CardTable, Side, Turns

_TURNS = 14  # later ones count as the last
_ARCHETYPES, _SIDES_EACH, _RESTARTS, _ROUNDS = 24, 8, 6, 12
_STRAY_PLAYS = 10.0  # that each archetype takes from its whole class
_COST_PLAYS, _CARD_PLAYS = 5.0, 30.0  # by which a card's turns lean on its cost's, and so on
_MOST_SEEN = 2
_MOST_SIDES = 4_000  # of a class, the last ones: the tables of a fit are dense
_USUAL_PLAYS = 5.0  # by which the fading of one card leans on that of all


class _Mixture(NamedTuple):
    shares: Weights  # [archetypes]
    cards: Weights  # [archetypes, cards]: each one's share of the plays
    rates: Weights  # [archetypes, turns, cards]: plays in a turn


class Archetypes(Predictor):
    """A card's weight is its expected plays in the next turn, given which archetype this may be.

    Several mixtures from random starts are averaged.
    """

    def __init__(self, table: CardTable, sides: Sequence[Side]) -> None:
        super().__init__(table, sides)
        self._own: dict[str, np.ndarray] = {}  # by class: the cards that it ever played
        self._mixtures: dict[str, list[_Mixture]] = {}
        tallies = np.zeros((2, _MOST_SEEN + 1, len(table.ids)))  # real and expected plays
        for hero in sorted({side.hero for side in sides if any(side.turns)}):
            played = [side.turns for side in sides if side.hero == hero and any(side.turns)]
            played = played[-_MOST_SIDES:]
            own = self._own[hero] = np.flatnonzero(self.seen([*chain(*played)]))
            plays, active = _tabulated(played, own)
            usual = _usual_rates(plays, active, table.costs[own])
            fits = [_fit(plays, active, usual, seed) for seed in range(_RESTARTS)]
            self._mixtures[hero] = [mixture for mixture, _ in fits]
            expected = np.tensordot(fits[0][1], fits[0][0].rates, 1) * active[..., None]
            seen = np.minimum(plays.cumsum(axis=1) - plays, _MOST_SEEN)
            for copies in range(_MOST_SEEN + 1):
                for tally, counts in zip(tallies, (plays, expected), strict=True):
                    tally[copies, own] += (counts * (seen == copies)).sum(axis=(0, 1))
        real, foreseen = tallies
        common = (real.sum(axis=1, keepdims=True) + 1) / (foreseen.sum(axis=1, keepdims=True) + 1)
        self._fading = (real + _USUAL_PLAYS * common) / (foreseen + _USUAL_PLAYS)  # by copies seen

    def weights(self, hero: str, turns: Turns) -> Weights:
        weights = np.zeros(len(self.table.ids))
        if hero in self._own:
            seen, turn = self.seen(turns)[self._own[hero]], min(len(turns), _TURNS - 1)
            rates = sum(
                softmax(np.log(it.shares) + np.log(it.cards) @ np.minimum(seen, 1))
                @ it.rates[:, turn]
                for it in self._mixtures[hero]
            )
            weights[self._own[hero]] = (
                rates * self._fading[np.minimum(seen, _MOST_SEEN), self._own[hero]]
            )
        return weights


def _tabulated(played: Sequence[Turns], own: np.ndarray) -> tuple[Weights, Weights]:
    """Return the plays as [sides, turns, cards], and how many turns each entry stands for."""
    plays, active = (
        np.zeros((len(played), _TURNS, len(own)), np.float32),
        np.zeros((len(played), _TURNS)),
    )
    for side, turns in enumerate(played):
        for number, turn in enumerate(turns):
            np.add.at(plays[side, min(number, _TURNS - 1)], np.searchsorted(own, turn), 1)
            active[side, min(number, _TURNS - 1)] += 1
    return plays, active  # type: ignore[return-value]


def _usual_rates(plays: Weights, active: Weights, costs: np.ndarray) -> Weights:
    """Return [turns, cards] for a whole class. A rare card takes the turns of its cost."""
    counts, turns = plays.sum(axis=0), active.sum(axis=0)[:, None] + 1
    by_cost = counts @ (costs[:, None] == costs) + 1e-3
    totals, leaning = counts.sum(axis=0), counts + _COST_PLAYS * by_cost / by_cost.sum(axis=0)
    return np.asarray(leaning * totals / (totals + _COST_PLAYS) / turns)


def _fit(plays: Weights, active: Weights, usual: Weights, seed: int) -> tuple[_Mixture, Weights]:
    """Expectation maximisation on which cards each side showed. Return the posteriors too."""
    shown, count = np.minimum(plays.sum(axis=1), 1), min(_ARCHETYPES, 1 + len(plays) // _SIDES_EACH)
    stray = _STRAY_PLAYS * shown.sum(axis=0) / shown.sum()
    belongs = np.random.default_rng(seed).dirichlet(np.full(count, 0.1), len(plays))
    for _ in range(_ROUNDS):
        cards, shares = belongs.T @ shown + stray, (belongs.sum(axis=0) + 1) / (len(plays) + count)
        cards /= cards.sum(axis=1, keepdims=True)
        belongs = softmax(np.log(shares) + shown @ np.log(cards).T, axis=1)
    counts, turns = np.tensordot(belongs.T, plays, 1), (belongs.T @ active)[..., None]
    lift = (counts.sum(axis=1) + stray) / ((turns * usual).sum(axis=1) + stray)
    prior = usual * lift[:, None]
    total = counts.sum(axis=1, keepdims=True)
    weight = _CARD_PLAYS * (turns + 1e-9) / np.maximum(total, 1e-9)
    rates = (counts + weight * prior) / (turns + weight)
    return _Mixture(shares, cards, rates), belongs
