"""A performance table: how each configuration did on each level, and the levels' features."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml.agents.hyper.features import Kind
from fml_engine.contract.errors import InputError

Reals = NDArray[np.float64]

INSTANCE = ["game", "level", "model", "budget"]
_SCORE_WEIGHT = 0.01
_LEAST_GROUPS = 3


@dataclass(frozen=True)
class Performance:
    """The games of one kind. A row is a level, played with one budget on one forward model."""

    kind: Kind
    configs: dict[str, str]  # the planner of each label
    instances: pd.DataFrame  # [rows]: the columns of `INSTANCE`, and the game's group
    features: pd.DataFrame  # [rows, features]
    games: NDArray[np.int64]  # [rows]: the number of the row's game
    groups: NDArray[np.int64]  # [rows]: a number that near-copies of a game share
    wins: Reals  # [rows, configs]: win rates, or where the return counts, that scaled to 0..1
    utility: Reals  # [rows, configs]: win rate + 0.01 * mean score, scaled to 0..1 within the game
    halves: Reals  # [half of the repeats, utility or wins, rows, configs]; NaN with one repeat
    episodes: int

    @property
    def budgets(self) -> NDArray[np.int64]:
        """[rows]: the calls of a move, or 0 if the table names no budget."""
        return np.asarray(self.instances.budget)

    def with_configs(self, numbers: Sequence[int]) -> Self:
        configs, kept = list(self.configs.items()), list(numbers)
        wins, utility, halves = (it[..., kept] for it in (self.wins, self.utility, self.halves))
        configs = [configs[it] for it in kept]
        return replace(self, configs=dict(configs), wins=wins, utility=utility, halves=halves)

    def with_features(self, names: Sequence[str]) -> Self:
        return replace(self, features=self.features[list(names)])

    def mean(self, values: Reals, rows: NDArray[np.bool_] | slice = slice(None)) -> Reals:
        """Average within each game, and then over games."""
        return np.asarray(pd.DataFrame(values[rows]).groupby(self.games[rows]).mean().mean())


def tabulate(
    episodes: pd.DataFrame, features: pd.DataFrame, configs: dict[str, str], place: object
) -> list[Performance]:
    """Average episodes into a table for each kind. `place` names their source in messages.

    `episodes` has the columns of `INSTANCE`, and kind, group, config, seed, won and score.
    `features` is indexed by `INSTANCE`, and a missing one counts as its median. A kind with too
    few games is left out, unless no other remains.
    """
    kinds = [it for it in get_args(Kind) if (episodes.kind == it).any()]
    tables, refusals = [], []
    for kind in kinds:
        part = episodes[episodes.kind == kind]
        own = {label: configs[label] for label in part.config.unique()}
        where = f"{place}, games of {kind}" if kinds[1:] else place
        try:
            tables.append(_tabulate(kind, part, features, own, where))
        except InputError as error:
            refusals.append(error)
    if not tables:
        raise refusals[0]
    for refusal in refusals:
        warnings.warn(f"{refusal}. This kind is left out", stacklevel=2)
    return tables


def _tabulate(
    kind: Kind,
    episodes: pd.DataFrame,
    features: pd.DataFrame,
    configs: dict[str, str],
    place: object,
) -> Performance:
    scores = episodes.groupby("game").score
    low, span = scores.transform("min"), scores.transform("max") - scores.transform("min")
    scaled = (episodes.score - low) / span.where(span > 0, 1)
    by_wins = (episodes.groupby("game").won.transform("max") > 0) | (kind == "objects")
    won = episodes.won.where(by_wins, scaled)
    episodes = episodes.assign(
        won=won,
        utility=won + _SCORE_WEIGHT * scaled,
        half=episodes.groupby([*INSTANCE, "config"]).seed.rank(method="first") % 2,
    )

    def means(part: pd.DataFrame, column: str) -> pd.DataFrame:
        return part.pivot_table(column, INSTANCE, "config").reindex(columns=list(configs))

    wins = means(episodes, "won")
    if lacking := int(wins.isna().any(axis=1).sum()):
        message = f"{place}: {lacking:,} of {len(wins):,} levels lack a configuration; left out"
        warnings.warn(message, stacklevel=2)
    rows = (wins := wins.dropna()).index
    groups = episodes.groupby("game").group.first()[rows.get_level_values("game")]
    if len(configs) < 2 or groups.nunique() < _LEAST_GROUPS:
        merged = " (near-copies count as one)" * (groups.index.nunique() > groups.nunique())
        raise InputError(
            f"{place}: {len(configs)} configurations on {groups.nunique()} games{merged}; "
            f"give at least 2, all played on at least {_LEAST_GROUPS}"
        )
    repeats = episodes.groupby([*INSTANCE, "config"]).size()
    if repeats.min() == 1 < repeats.max():
        message = f"{place}: {(repeats == 1).sum():,} cells have one repeat; the oracle needs two"
        warnings.warn(message, stacklevel=2)
    parts = [episodes[episodes.half == half] for half in (0, 1)]
    halves = [[means(it, name).reindex(rows) for name in ("utility", "won")] for it in parts]
    known = features.loc[rows].astype(float).dropna(axis=1, how="all").reset_index(drop=True)
    return Performance(
        kind,
        configs,
        rows.to_frame(index=False).assign(group=groups.to_numpy()),
        known.fillna(known.median()),
        pd.factorize(rows.get_level_values("game"))[0],
        pd.factorize(groups)[0],
        wins.to_numpy(float),
        means(episodes, "utility").loc[rows].to_numpy(float),
        np.array(halves, float),
        int(episodes.set_index(INSTANCE).index.isin(rows).sum()),
    )
