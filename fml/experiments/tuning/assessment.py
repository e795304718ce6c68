"""Cross-validate a per-level choice of configuration on games that it was not trained on.

The single best is the configuration that does best on the training games of the same kind and
budget, and the oracle the best one of the portfolio for each level. Then gain = chosen - single
best, regret = oracle - chosen, and gap closed = gain / (oracle - single best).
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from fml.agents.hyper import selection
from fml.agents.hyper.performance import Performance
from fml.common.intervals import Estimate, paired_difference

Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Is given masks `[rows]` of the training and test rows, and returns the latter's shortlists."""


class Assessment(msgspec.Struct):
    """Win rates on held-out games, averaged within each game and then over games."""

    game_count: int
    single_best: float
    chosen: float
    oracle: float | None  # it takes two repeats
    oracle_lead: Estimate | None  # over the single best
    gain: Estimate  # of the chosen over the single best
    regret: float | None
    gap_closed: float | None
    choices: dict[str, int]  # rows by configuration


def cross_validate(table: Performance, chooser: Chooser, keep: int, seed: int) -> pd.DataFrame:
    """Return the table's instances with what was chosen for each while its game was held out.

    The columns `single_best`, `chosen` and `oracle` are win rates. `shortlist` has labels, of which
    `config` is the first.
    """
    rows, labels = np.arange(len(table.wins)), np.array(list(table.configs), object)
    best, oracle = np.zeros(len(rows), int), np.zeros(len(rows))
    shortlists: dict[int, list[str]] = {}
    for train, test in selection.folds_of(table, rows >= 0, seed):
        kept = selection.complementary(table, train, keep)
        bests = selection.single_bests(table.with_configs(kept), train)  # ties fall as in play
        best[test] = np.take(kept, selection.bests_at(bests, table.budgets[test]))
        oracle[test] = _oracle(table, best, kept)[test]
        shortlists |= dict(zip(rows[test], labels[chooser(train, test)].tolist(), strict=True))
    frame = table.instances.assign(kind=table.kind, single_best=table.wins[rows, best])
    frame = frame.assign(oracle=oracle, shortlist=[shortlists[it] for it in rows.tolist()])
    return with_choices(table, frame, [it[0] for it in frame.shortlist])


def with_choices(table: Performance, frame: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    numbers = [list(table.configs).index(it) for it in labels]
    return frame.assign(config=labels, chosen=table.wins[np.arange(len(frame)), numbers])


def assess(frame: pd.DataFrame, configs: Iterable[str] = ()) -> Assessment:
    """Summarise rows of `cross_validate`. `configs` are listed even if they were never chosen."""
    games = frame.groupby("game")[["single_best", "chosen", "oracle"]].mean()
    floor, rate, oracle = map(float, games.mean())
    has_oracle = bool(frame.oracle.notna().all())
    return Assessment(
        game_count=len(games),
        single_best=floor,
        chosen=rate,
        oracle=oracle if has_oracle else None,
        oracle_lead=mean_gain(frame, frame.oracle - frame.single_best) if has_oracle else None,
        gain=mean_gain(frame, frame.chosen - frame.single_best),
        regret=oracle - rate if has_oracle else None,
        gap_closed=(rate - floor) / (oracle - floor) if has_oracle and oracle > floor else None,
        choices=dict.fromkeys(configs, 0) | frame.config.value_counts().to_dict(),
    )


def jointly(table: Performance, keep: int, seed: int) -> Chooser:
    """Return fml's method, which picks whole configurations, as against single parameters."""

    def choose(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        portfolio = table.with_configs(kept := selection.complementary(table, train, keep))
        hyperparameters = selection.choose_hyperparameters(portfolio, train, seed)
        selector = selection.fit_selector(portfolio, train, hyperparameters)
        features, best = table.features.to_numpy()[test], selector.best(table.budgets[test])
        return np.take(kept, selector.shortlists(features, best))

    return choose


def shuffled(table: Performance, seed: int) -> Performance:
    """Give each game the features of another, row for row as far as that has them."""
    donors = np.random.default_rng([seed, 1]).permutation(table.games.max() + 1)
    donors[donors.copy()] = np.roll(donors, 1)  # one cycle, so that no game keeps its own
    sources = np.arange(len(table.games))
    for game, donor in enumerate(donors):
        rows = table.games == game
        sources[rows] = np.resize(np.flatnonzero(table.games == donor), rows.sum())
    return replace(table, features=table.features.iloc[sources])


def _oracle(table: Performance, best: np.ndarray, kept: list[int]) -> np.ndarray:
    """Choose among `kept` on half of the repeats and score on the other. Ties go to `best`."""
    halves, rows, scored = table.halves[..., kept], np.arange(len(best)), []
    if np.isnan(halves).any():
        return np.full(len(rows), np.nan)
    for (utility, _), (_, wins) in zip(halves, halves[::-1], strict=True):
        favoured = utility + 1e-9 * (np.array(kept) == best[:, None])
        scored.append(wins[rows, favoured.argmax(axis=1)])
    return np.asarray(np.mean(scored, axis=0))


def mean_gain(frame: pd.DataFrame, gains: pd.Series) -> Estimate:
    """Average the gains within each game, and then over games. Near-copies are one cluster."""
    games = gains.groupby([frame.group, frame.game]).mean().groupby(level=0)
    return paired_difference(games.sum(), games.size())
