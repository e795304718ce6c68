"""Cross-validate a per-level choice of configuration on games that it was not trained on.

The single best is the configuration that does best on the training games, and the oracle the best
one for each level. Then gain = chosen - single best, regret = oracle - chosen, and
gap closed = gain / (oracle - single best).
"""

from collections.abc import Callable
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from fml.agents.hyper import selection
from fml.agents.hyper.performance import Performance, Reals
from fml.agents.hyper.selection import METHODS, Method
from fml.common.intervals import Estimate, paired_difference

Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Is given masks `[levels]` of the training and test rows; returns the latter's configurations."""


class Assessment(msgspec.Struct):
    """Win rates on held-out games, averaged within each game and then over games."""

    single_best: float
    chosen: float
    oracle: float | None  # it takes two repeats
    gain: Estimate  # of the chosen over the single best
    regret: float | None
    gap_closed: float | None
    choices: dict[str, int]  # levels by configuration


def assess(table: Performance, chooser: Chooser, seed: int) -> Assessment:
    rows = np.arange(len(table.wins))
    chosen, best = np.zeros((2, len(rows)), int)
    for train, test in selection.folds_of(table, rows >= 0, seed):
        chosen[test], best[test] = chooser(train, test), selection.single_best(table, train)
    chosen_wins, best_wins = table.wins[rows, chosen], table.wins[rows, best]
    (rate,), (floor,), oracle = table.mean(chosen_wins), table.mean(best_wins), _oracle(table, best)
    gap = None if oracle is None or oracle <= floor else oracle - floor
    return Assessment(
        single_best=float(floor),
        chosen=float(rate),
        oracle=oracle,
        gain=mean_gain(table, chosen_wins - best_wins),
        regret=None if oracle is None else float(oracle - rate),
        gap_closed=float((rate - floor) / gap) if gap else None,
        choices={name: int((chosen == n).sum()) for n, name in enumerate(table.configs)},
    )


def jointly(table: Performance, seed: int, methods: tuple[Method, ...] = METHODS) -> Chooser:
    """Return fml's method, which picks whole configurations, as against single parameters."""

    def choose(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        best = selection.choose_hyperparameters(table, train, seed, methods)
        return selection.fit_selector(table, train, best).choose(table.features.to_numpy()[test])

    return choose


def shuffled(table: Performance, seed: int) -> Performance:
    """Give each game the features of another, level for level as far as that has them."""
    donors = np.random.default_rng([seed, 1]).permutation(table.games.max() + 1)
    donors[donors.copy()] = np.roll(donors, 1)  # one cycle, so that no game keeps its own
    sources = np.arange(len(table.games))
    for game, donor in enumerate(donors):
        rows = table.games == game
        sources[rows] = np.resize(np.flatnonzero(table.games == donor), rows.sum())
    return replace(table, features=table.features.iloc[sources])


def _oracle(table: Performance, best: np.ndarray) -> float | None:
    """Choose on half of the repeats and score on the other, both ways. Ties go to `best`."""
    if np.isnan(table.halves).any():
        return None
    rows, scored = np.arange(len(best)), []
    for (utility, _), (_, wins) in zip(table.halves, table.halves[::-1], strict=True):
        favoured = utility + 1e-9 * (np.arange(utility.shape[1]) == best[:, None])
        scored.append(wins[rows, favoured.argmax(axis=1)])
    return float(table.mean(np.mean(scored, axis=0))[0])


def mean_gain(table: Performance, gains: Reals) -> Estimate:
    """Average the gains within each game, and then over games. Near-copies are one cluster."""
    games = pd.DataFrame({"gain": gains, "group": table.groups}).groupby(table.games).mean()
    groups = games.groupby("group").gain
    return paired_difference(groups.sum(), groups.size())
