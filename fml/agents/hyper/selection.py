"""Choose a configuration for a level by regression on its lead over the single best.

The *single best* b is the configuration with the highest mean utility u on the training games. One
multi-output regressor predicts the lead `u(c) - u(b)` of each configuration c from a level's
features. The one with the highest predicted lead plays if that exceeds a margin, and otherwise b.

Cross-validation over groups of games chooses the regressor and the margin. They maximise the mean
gain over b less its standard error. If that is never positive, b always plays.
"""

from collections.abc import Iterator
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
_MARGINS = 0.2, 0.1, 0.05, 0.0  # in utility; the most cautious comes first and wins ties
_NEIGHBOURS = 15


class Hyperparameters(msgspec.Struct, frozen=True):
    method: Method = "single best"
    margin: float = 0.0


class Selector:
    """Is fitted on `features` [rows, features] and `utility` [rows, configs]."""

    def __init__(
        self, hyperparameters: Hyperparameters, features: Reals, utility: Reals, best: int
    ) -> None:
        self.hyperparameters, self.best, self._configs = hyperparameters, best, utility.shape[1]
        self._fitted: Any = None
        if hyperparameters.method != "single best":
            leads = utility - utility[:, [best]]
            self._fitted = _regressor(hyperparameters.method, len(features)).fit(features, leads)

    def leads(self, features: Reals) -> Reals:
        """Return the predicted leads over the configuration `best`, as [rows, configs]."""
        if self._fitted is None:
            return np.zeros((len(features), self._configs))
        return np.asarray(self._fitted.predict(features))

    def choose(self, features: Reals) -> np.ndarray:
        """Return the number of the chosen configuration for each row."""
        return _choices(self.leads(features), self.best, self.hyperparameters.margin)


def _regressor(method: Method, rows: int) -> Any:
    if method == "forest":
        return ExtraTreesRegressor(40, min_samples_leaf=4, max_features=0.5, random_state=0)
    last = Ridge(30) if method == "ridge" else KNeighborsRegressor(min(_NEIGHBOURS, 1 + rows // 4))
    return make_pipeline(FunctionTransformer(np.arcsinh), StandardScaler(), last)


def _choices(leads: Reals, best: int, margin: float) -> np.ndarray:
    return np.where(leads.max(axis=1) > margin + 1e-9, leads.argmax(axis=1), best)


def folds_of(
    table: Performance, rows: np.ndarray, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield masks of the training and test rows for grouped k-fold validation within `rows`."""
    groups = np.random.default_rng(seed).permutation(np.unique(table.groups[rows]))
    for fold in range(min(FOLDS, len(groups))):
        test = np.isin(table.groups, groups[fold::FOLDS])
        yield rows & ~test, test


def single_best(table: Performance, rows: np.ndarray) -> int:
    return int(table.mean(table.utility, rows).argmax())


def fit_selector(
    table: Performance, rows: np.ndarray, hyperparameters: Hyperparameters
) -> Selector:
    features = table.features.to_numpy()
    return Selector(hyperparameters, features[rows], table.utility[rows], single_best(table, rows))


def choose_hyperparameters(
    table: Performance, rows: np.ndarray, seed: int, methods: tuple[Method, ...] = METHODS
) -> Hyperparameters:
    """Cross-validate within the mask `rows`, and return the best method and margin."""
    features, groups = table.features.to_numpy(), table.groups[rows]
    best, most = Hyperparameters(), 0.0
    for method in methods if features.shape[1] and len(set(groups)) > 2 else ():
        gains = np.zeros((len(_MARGINS), len(rows)))
        for train, test in folds_of(table, rows, seed):
            selector = fit_selector(table, train, Hyperparameters(method))
            leads, places = selector.leads(features[test]), np.flatnonzero(test)
            for gain, margin in zip(gains, _MARGINS, strict=True):
                chosen = _choices(leads, selector.best, margin)
                gain[test] = table.utility[places, chosen] - table.utility[places, selector.best]
        for gain, margin in zip(gains, _MARGINS, strict=True):
            means = np.array([gain[table.groups == it].mean() for it in np.unique(groups)])
            if (lower_bound := means.mean() - means.std(ddof=1) / np.sqrt(len(means))) > most:
                best, most = Hyperparameters(method, margin), lower_bound
    return best
