"""The thesis's method: one classifier for each parameter, whatever an episode's outcome."""

import warnings
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from fml.agents.hyper.performance import Performance
from fml.agents.registry import make_planner
from fml.experiments.tuning.assessment import Assessment, assess, cross_validate
from fml_engine.contract.errors import InputError

PARAMETERS = (
    *("selection", "c", "w", "playout", "playout_depth", "min_ngram_visits", "novelty_pruning"),
    *("explore_losses", "knowledge_eval", "tree_reuse", "tree_reuse_gamma", "max_safety_checks"),
    *("always_kb", "no_tree_reuse_bfti"),
)
_TREE = {"max_depth": [1, 4, 7, 10, 13], "max_leaf_nodes": [5, 25, 45, 65, 85]}
_LAYERS = [(100,), (50, 50, 50), (50, 100, 50), (50, 50, 50, 50)]
MODELS: dict[str, tuple[Any, dict[str, list[Any]]]] = {
    "dummy": (DummyClassifier(), {}),
    "decision tree": (DecisionTreeClassifier(random_state=0), _TREE),
    "random forest": (
        RandomForestClassifier(random_state=0),
        _TREE | {"n_estimators": [1, 6, 11, 16, 21]},
    ),
    "MLP": (MLPClassifier(random_state=0), {"hidden_layer_sizes": _LAYERS}),
    "logistic regression": (
        LogisticRegression(random_state=0),
        {"solver": ["sag", "saga", "lbfgs"], "C": [1, 5, 10]},
    ),
}
_MOST_ROWS = 1_000


class Accuracies(msgspec.Struct):
    """The accuracy of each classifier of `MODELS` in predicting one parameter."""

    untuned: dict[str, float]  # in 10 folds
    tuned: dict[str, float]  # the best of its grid, in 5 folds
    best: str


class Published(msgspec.Struct):
    rows: int
    accuracies: dict[str, Accuracies]  # by parameter; those with one value are left out
    assessment: Assessment  # on the folds of `assessment.jointly`


def published_method(
    table: Performance, keep: int, seed: int, progress: Callable[[int, int], None]
) -> Published:
    """Train and assess the classifiers.

    A predicted set of parameters may never have been played. The configuration that differs from it
    in the fewest parameters stands for it.
    """
    if table.features.empty:
        raise InputError("the published method needs features; add some to the table")
    values = pd.DataFrame(map(_parameters, table.configs.values())).fillna("")
    codes = {name: pd.factorize(it)[0] for name, it in values.items() if it.nunique() > 1}
    drawn = np.random.default_rng(seed).permutation(table.wins.size)[:_MOST_ROWS]
    levels, configs = np.divmod(drawn, len(table.configs))
    features, searched = table.features.to_numpy(), dict[bytes, tuple[Accuracies, Any]]()

    def choose(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        misses, rows = np.zeros((test.sum(), len(table.configs))), train[levels]
        for column in codes.values():
            _, model = searched[column.tobytes()]
            model = clone(model).fit(features[levels[rows]], column[configs[rows]])
            misses += model.predict(features[test])[:, None] != column
        return np.asarray(misses.argmin(axis=1))[:, None]

    with warnings.catch_warnings(action="ignore"):  # as published, few of the fits converge
        for done, column in enumerate(codes.values(), 1):
            if column.tobytes() not in searched:  # parameters that vary together are one problem
                searched[column.tobytes()] = _search(features[levels], column[configs], seed)
            progress(done, len(codes))
        accuracies = {str(name): searched[column.tobytes()][0] for name, column in codes.items()}
        held_out = cross_validate(table, choose, keep, seed)
        return Published(len(drawn), accuracies, assess(held_out, table.configs))


def _parameters(config: str) -> dict[str, str]:
    """Return the parameters that apply to a configuration. An unknown planner is one parameter."""
    try:
        planner = make_planner(config)
    except InputError:
        return {"config": config}
    settings = dict(planner.settings)
    if settings.get("selection") != "progressive_history":
        settings.pop("w", None)
    if settings.get("playout") != "nst":
        settings.pop("min_ngram_visits", None)
    values = {name: str(settings[name]) for name in PARAMETERS if name in settings}
    return {"planner": planner.name} | values


def _search(features: np.ndarray, labels: np.ndarray, seed: int) -> tuple[Accuracies, Any]:
    """Grid-search the classifiers of one parameter. Return their accuracies, and the best one."""
    most, state = int(np.bincount(labels).max()), seed % 2**32
    ten, five = (StratifiedKFold(min(it, most), shuffle=True, random_state=state) for it in (10, 5))
    untuned, searches = {}, {}
    for name, (model, grid) in MODELS.items():
        untuned[name] = float(np.nanmean(cross_val_score(model, features, labels, cv=ten)))
        search = GridSearchCV(model, grid, cv=five, refit=False, error_score=0)
        searches[name] = search.fit(features, labels)
    tuned = {name: float(it.best_score_) for name, it in searches.items()}
    best = max((name for name in tuned if name != "dummy"), key=tuned.__getitem__)
    model = clone(MODELS[best][0]).set_params(**searches[best].best_params_)
    return Accuracies(untuned, tuned, best), model
