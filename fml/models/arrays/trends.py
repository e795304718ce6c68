"""Fit a *trend*: a sparse regression of a real-valued change on products of features.

Terms are added by forward selection. With n cases and p candidates, a term must lower `n ln(squared
error)` by more than `ln n + 2 ln p`: the penalty of BIC, and the cost of naming it.
"""

import math
import warnings
from itertools import combinations_with_replacement

import numpy as np
from sklearn.linear_model import LogisticRegression

from fml.models.arrays.compiled.layout import HINGE, MAX_FACTORS, MAX_TERMS, PLAIN, Array
from fml.models.factored.schema import RawFeature, Term

_MOST_ROWS, _MOST_CANDIDATES = 8_000, 1_000
_CASES_PER_TERM = 10
_LEAST_KNOTS, _MOST_KNOTS = 8, 128  # of one sensor
_END_SPAN = 3  # cases, at least, on each side of a knot
_EXACT = 1e-10  # of the squared changes; what is left then is rounding
_NEGLIGIBLE = 1e-4  # of the changes' size

Switches = list[list[int]]  # each has the places of indicators, whose product turns a term on
_Factors = list[list[int]]  # for each term, the places of its features


def trend_of(terms: list[Term], features: list[RawFeature], values: Array) -> Array:
    """Return [cases]: the trend at `values`, which are [cases, features]."""
    products = _products([term.factors for term in terms], features, values)
    return np.asarray(products @ [term.weight for term in terms])


class TrendFitter:
    """Fits `changes`, [cases], to the features at the places `numeric`, on a sample of the cases.

    `values` is [cases, features]. A trend has its largest term first.
    """

    def __init__(
        self, features: list[RawFeature], values: Array, numeric: list[int], changes: Array
    ) -> None:
        stride = -(-len(changes) // _MOST_ROWS)
        self._features, self._values, self._changes = features, values[::stride], changes[::stride]
        self._numeric = [it for it in numeric if np.ptp(self._values[:, it])]

    def polynomial(self, switches: Switches) -> list[Term]:
        """Return a polynomial trend.

        So that a few jumps do not bend an exact law, it is fitted again without the worst fifth of
        the cases. That fit is taken if its median error is a hundred times smaller.
        """
        candidates, changes = _candidates(self._numeric, switches), self._changes
        products = _products(candidates, self._features, self._values)
        places, weights = _select(products, changes)
        errors = abs(changes - products[:, places] @ weights)
        if np.mean(errors**2) > _EXACT * np.mean(changes**2):
            usual = errors <= np.quantile(errors, 0.8)
            second = _select(products[usual], changes[usual])
            second_errors = abs(changes - products[:, second[0]] @ second[1])
            if np.median(second_errors) < np.median(errors) / 100:
                places, weights = second
        return _terms(candidates, products, places, weights)

    def piecewise_linear(self, switches: Switches) -> tuple[list[RawFeature], list[Term]]:
        """Return hinges `max(0, x - knot)`, and a trend that is linear in the features and them.

        This is the forward pass of MARS (Friedman, 1991), with products only by a switch. A
        polynomial that follows a kink, as in a distance from a goal, swings where data is thin.
        """
        features, values, numeric = self._features, self._values, self._numeric
        count = min(_MOST_KNOTS, _MOST_CANDIDATES // (1 + len(switches)) // max(1, len(numeric)))
        if count < _LEAST_KNOTS or not numeric or len(values) <= 2 * _END_SPAN:
            return [], []
        hinges = []
        for place in numeric:
            slot, ordered = features[place].slot, np.sort(values[:, place])
            inner = ordered[_END_SPAN:-_END_SPAN]
            evenly = np.linspace(inner[0], inner[-1], count)
            for knot in np.unique(inner[np.searchsorted(inner, evenly)]).tolist():
                hinges.append(RawFeature(slot, HINGE, knot, high=float(ordered[-1]) - knot))
        places = [*numeric, *range(len(features), len(features) + len(hinges))]
        shared = [[], *([it] for it in places)]
        candidates = sorted(shared + [switch + it for switch in switches for it in shared], key=len)
        products = _products(candidates, features + hinges, with_hinges(features, values, hinges))
        terms = _terms(candidates, products, *_select(products, self._changes))
        used = sorted({factor for it in terms for factor in it.factors if factor >= len(features)})
        numbers = {old: new for new, old in enumerate([*range(len(features)), *used])}
        terms = [Term(it.weight, [numbers[old] for old in it.factors]) for it in terms]
        return [hinges[it - len(features)] for it in used], terms


def _terms(factors: _Factors, products: Array, places: list[int], weights: Array) -> list[Term]:
    """Return the terms that `_select` took, by their root mean square, the largest first."""
    sizes = abs(weights) * np.sqrt(np.mean(products[:, places] ** 2, axis=0))
    return [Term(float(weights[it]), factors[places[it]]) for it in np.argsort(-sizes)]


def with_hinges(features: list[RawFeature], values: Array, hinges: list[RawFeature]) -> Array:
    """Add a column for each hinge."""
    places = {it.slot: place for place, it in enumerate(features) if it.test == PLAIN}
    excess = [np.maximum(0, values[:, places[it.slot]] - it.value) for it in hinges]
    return np.column_stack([values, *excess])


def bic(errors: Array, parameters: int, changes: Array) -> float:
    """Return the Bayesian information criterion of a fit: `n ln(squared errors) + k ln n`."""
    squared = max(float(errors @ errors), _EXACT * float(changes @ changes), 1e-300)
    return len(errors) * math.log(squared) + parameters * math.log(len(errors))


def fit_margin(
    features: list[RawFeature], values: Array, numeric: list[int], ended: Array
) -> list[Term]:
    """Return a quadratic that is positive at endings, by logistic regression.

    A tree could follow an oblique boundary only in steps.
    """
    terms = [it for it in _candidates(numeric, []) if 0 < len(it) <= 2]
    terms = terms if len(terms) < MAX_TERMS else [[it] for it in numeric[: MAX_TERMS - 1]]
    products = _products(terms, features, values)
    means, scales = products.mean(axis=0), products.std(axis=0) + 1e-300
    fitted = LogisticRegression(C=1e3, solver="newton-cholesky", max_iter=50)
    with warnings.catch_warnings(action="ignore"):
        weights = fitted.fit((products - means) / scales, ended).coef_[0] / scales
    order = np.argsort(-abs(weights * scales))
    constant = Term(float(fitted.intercept_[0] - weights @ means), [])
    return [*(Term(float(weights[it]), terms[it]) for it in order), constant]


def _candidates(numeric: list[int], switches: Switches) -> _Factors:
    """Return the factors of each possible term. The simplest come first, and so win ties."""

    def count(degree: int) -> int:
        return math.comb(len(numeric) + degree, degree) * (1 + len(switches))

    room = MAX_FACTORS - max(map(len, switches), default=1)
    degree = max((it for it in range(2, room + 1) if count(it) <= _MOST_CANDIDATES), default=1)
    sizes = range(degree + 1)
    shared = [list(it) for size in sizes for it in combinations_with_replacement(numeric, size)]
    switched = shared if count(degree) <= _MOST_CANDIDATES else [[]]
    return sorted(shared + [switch + it for switch in switches for it in switched], key=len)


def _products(terms: _Factors, features: list[RawFeature], values: Array) -> Array:
    """Return [cases, terms]: the product of each term's centred features."""
    centred = np.asfortranarray(values - [it.centre for it in features])
    products = np.ones((len(values), len(terms)), order="F")
    for column, factors in zip(products.T, terms, strict=True):
        for factor in factors:
            column *= centred[:, factor]
    return products


def _select(products: Array, changes: Array) -> tuple[list[int], Array]:
    """Return the columns that forward selection takes, and their least-squares weights."""
    rows, norms = len(changes), np.linalg.norm(products, axis=0) + 1e-300
    scaled = products / norms
    along, left = scaled.T @ changes, float(changes @ changes)
    room, factors = np.einsum("ij,ij->j", scaled, scaled), np.zeros((0, len(norms)))
    floor, places = _EXACT * left, list[int]()
    mdl_penalty = math.log(rows) + 2 * math.log(len(norms))
    while left > floor and len(places) < min(MAX_TERMS, max(1, rows // _CASES_PER_TERM)):
        gains = np.where(room > 1e-9, along**2 / np.maximum(room, 1e-9), 0.0)
        best = int((gains >= gains.max() * (1 - 1e-9)).argmax())
        if gains[best] <= left * (1 - math.exp(-mdl_penalty / rows)):
            break
        places.append(best)
        pivot = math.sqrt(room[best])  # the factors are the rows of a Cholesky decomposition
        factor = (scaled[:, best] @ scaled - factors[:, best] @ factors) / pivot
        left, along = left - gains[best], along - factor * along[best] / pivot
        room, factors = room - factor**2, np.vstack([factors, factor])
    weights = np.linalg.lstsq(scaled[:, places], changes)[0]
    needed = abs(weights) > _NEGLIGIBLE * np.linalg.norm(changes)
    places = np.array(places, int)[needed].tolist()
    return places, np.linalg.lstsq(scaled[:, places], changes)[0] / norms[places]
