"""Choose a configuration for a level by regression on its lead over the single best.

The *single best* b of a budget is the configuration with the highest mean utility u on the training
games at that budget. One multi-output regressor predicts the lead `u(c) - u(b)` of each
configuration c from a level's features. The one with the highest predicted lead plays if that
exceeds a margin, and otherwise b.

Cross-validation over groups of games chooses the regressor and the margin. They maximise the mean
gain over b less its standard error. If that is never positive, b always plays.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fml.agents.hyper.performance import Performance, Reals

Method = Literal["single best", "ridge", "neighbours", "forest"]
METHODS: tuple[Method, ...] = "ridge", "neighbours", "forest"
FOLDS = 5
SHORTLIST = 3  # configurations
_MARGINS = 0.2, 0.1, 0.05, 0.0  # in utility; the most cautious comes first and wins ties
_NEIGHBOURS = 15


class Hyperparameters(msgspec.Struct, frozen=True):
    method: Method = "single best"
    margin: float = 0.0


class Selector:
    """Is fitted on `features` [rows, features] and `utility` [rows, configs].

    `bests` has the number of the single best configuration for each budget.
    """

    def __init__(
        self,
        hyperparameters: Hyperparameters,
        features: Reals,
        utility: Reals,
        bests: dict[int, int],
    ) -> None:
        self.hyperparameters, self._bests, self._configs = hyperparameters, bests, utility.shape[1]
        self._fitted: Any = None
        if hyperparameters.method != "single best":
            leads = utility - utility[:, [bests[max(bests)]]]
            self._fitted = _regressor(hyperparameters.method, len(features)).fit(features, leads)

    def best(self, budgets: Iterable[int]) -> np.ndarray:
        return bests_at(self._bests, budgets)

    def leads(self, features: Reals, best: np.ndarray) -> Reals:
        """Return the predicted leads over each row's `best`, as [rows, configs]."""
        if self._fitted is None:
            return np.zeros((len(features), self._configs))
        predicted = self._fitted.predict(features).reshape(len(features), -1)
        return np.asarray(predicted - np.take_along_axis(predicted, best[:, None], axis=1))

    def shortlists(self, features: Reals, best: np.ndarray) -> np.ndarray:
        """Return for each row the chosen configuration, the single best, then others by lead."""
        leads, rows = self.leads(features, best), np.arange(len(features))
        chosen = _choices(leads, best, self.hyperparameters.margin)
        leads[rows, best] = leads.max(axis=1) + 1
        leads[rows, chosen] = np.inf
        return np.argsort(-leads, axis=1, kind="stable")[:, :SHORTLIST]


def _regressor(method: Method, rows: int) -> Any:
    if method == "forest":
        return ExtraTreesRegressor(40, min_samples_leaf=4, max_features=0.5, random_state=0)
    last = Ridge(30) if method == "ridge" else KNeighborsRegressor(min(_NEIGHBOURS, 1 + rows // 4))
    return make_pipeline(FunctionTransformer(np.arcsinh), StandardScaler(), last)


def _choices(leads: Reals, best: np.ndarray, margin: float) -> np.ndarray:
    return np.where(leads.max(axis=1) > margin + 1e-9, leads.argmax(axis=1), best)


def folds_of(
    table: Performance, rows: np.ndarray, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield masks of the training and test rows for grouped k-fold validation within `rows`."""
    groups = np.random.default_rng(seed).permutation(np.unique(table.groups[rows]))
    for fold in range(min(FOLDS, len(groups))):
        test = np.isin(table.groups, groups[fold::FOLDS])
        yield rows & ~test, test


def single_bests(table: Performance, rows: np.ndarray) -> dict[int, int]:
    """Return the number of the best configuration for each budget, within the mask `rows`."""
    return {
        int(budget): int(table.mean(table.utility, rows & (table.budgets == budget)).argmax())
        for budget in np.unique(table.budgets[rows])
    }


def bests_at(bests: dict[int, int], budgets: Iterable[int]) -> np.ndarray:
    """Return the single best of the nearest known budget, on a logarithmic scale, for each."""
    distances = np.subtract.outer(np.log1p(list(budgets)), np.log1p(list(bests)))
    return np.asarray(np.take(list(bests.values()), np.abs(distances).argmin(axis=1)))


def complementary(table: Performance, rows: np.ndarray, size: int) -> list[int]:
    """Return the single bests and, up to `size` in all, the configurations that add most to them.

    Each is the one that most raises the mean over games of a level's best utility, as in Hydra
    (Xu, Hoos and Leyton-Brown, 2010).
    """
    kept = list(dict.fromkeys(reversed(single_bests(table, rows).values())))
    while len(kept) < min(size, len(table.configs)):
        best_so_far = table.utility[:, kept].max(axis=1, keepdims=True)
        reached = table.mean(np.maximum(table.utility, best_so_far), rows).copy()
        reached[kept] = -np.inf
        kept.append(int(reached.argmax()))
    return kept


def fit_selector(
    table: Performance, rows: np.ndarray, hyperparameters: Hyperparameters
) -> Selector:
    features, bests = table.features.to_numpy(), single_bests(table, rows)
    return Selector(hyperparameters, features[rows], table.utility[rows], bests)


def choose_hyperparameters(table: Performance, rows: np.ndarray, seed: int) -> Hyperparameters:
    """Cross-validate within the mask `rows`, and return the best method and margin."""
    features, groups = table.features.to_numpy(), table.groups[rows]
    best, most = Hyperparameters(), 0.0
    for method in METHODS if features.shape[1] and len(set(groups)) > 2 else ():
        gains = np.zeros((len(_MARGINS), len(rows)))
        for train, test in folds_of(table, rows, seed):
            selector = fit_selector(table, train, Hyperparameters(method))
            single, places = selector.best(table.budgets[test]), np.flatnonzero(test)
            leads = selector.leads(features[test], single)
            for gain, margin in zip(gains, _MARGINS, strict=True):
                chosen = _choices(leads, single, margin)
                gain[test] = table.utility[places, chosen] - table.utility[places, single]
        for gain, margin in zip(gains, _MARGINS, strict=True):
            means = np.array([gain[table.groups == it].mean() for it in np.unique(groups)])
            if (lower_bound := means.mean() - means.std(ddof=1) / np.sqrt(len(means))) > most:
                best, most = Hyperparameters(method, margin), lower_bound
    return best
