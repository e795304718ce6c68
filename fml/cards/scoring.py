"""Score predictors on held-out replays, by their ten likeliest cards after each turn."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import msgspec
import numpy as np

from fml.cards.archetypes import Archetypes
from fml.cards.predictors import BIGRAMS, Bigrams, Frequency, Predictor
from fml.common.intervals import pooled_share
from fml_datasets.cards import CardTable, Side

PREDICTORS: dict[str, Callable[[CardTable, Sequence[Side]], Predictor]] = {
    "frequency": Frequency,
    **{kind: partial(Bigrams, kind=kind) for kind in BIGRAMS},
    "best": Archetypes,
}
_TURNS, _TOP = 10, 10


class Shares(msgspec.Struct):
    top_later: float  # the top card is played later
    top10_later: float  # of the top ten, those played later
    next_turn: float  # one of the top ten is played in the next turn
    next_turn_interval: tuple[float, float]  # at 95%, with the games as clusters
    cases: int


def cases_of(side: Side) -> list[int]:
    """Return the numbers of turns, up to ten, after which a card was seen and one is to come."""
    turns = side.turns
    return [it for it in range(1, _TURNS + 1) if any(turns[:it]) and any(turns[it:])]


def score(predictor: Predictor, sides: Sequence[Side]) -> Shares:
    games: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(4))  # three hits, and the cases
    for side in sides:
        for played in cases_of(side):
            top = list(predictor.rank(side.hero, side.turns[:played], _TOP, falls_back=False))
            later, soon = set(chain(*side.turns[played:])), side.turns[played]
            hits = bool(later.intersection(top[:1])), len(later.intersection(top)) / _TOP
            games[side.game] += [*hits, any(it in soon for it in top), 1]
    sums = np.array(list(games.values()))
    _, low, high, _ = msgspec.structs.astuple(pooled_share(sums[:, 2], sums[:, 3]))
    first, ten, soonest, cases = sums.sum(axis=0).tolist()
    return Shares(first / cases, ten / cases, soonest / cases, (low, high), round(cases))
