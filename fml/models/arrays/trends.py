"""Fit a *trend*: a sparse regression of a real-valued change on products of features."""

import math
import warnings
from itertools import combinations_with_replacement

import numpy as np
from sklearn.linear_model import LogisticRegression

from fml.models.arrays.compiled.layout import HINGE, MAX_FACTORS, MAX_TERMS, PLAIN, Array
from fml.models.arrays.regression import EXACT, Fit, despite_outliers, errors_of, select
from fml.models.factored.schema import RawFeature, Term

_MOST_ROWS, _MOST_CANDIDATES = 8_000, 1_000
_LEAST_KNOTS, _MOST_KNOTS = 8, 128  # of one sensor
_SHAPING_KNOTS = 24
_END_SPAN = 3  # cases, at least, on each side of a knot

Switches = list[list[int]]  # each has the places of indicators, whose product turns a term on
Trend = tuple[list[RawFeature], list[Term]]  # the hinges that it adds to the features, its terms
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

    def polynomial(self, switches: Switches, is_robust: bool) -> list[Term]:
        """Return a polynomial trend.

        So that a few jumps do not bend an exact law, it is fitted again without the worst fifth of
        the cases. That fit is taken if its median error is a hundred times smaller. Failing that,
        one that `is_robust` gives outliers less weight.
        """
        candidates, changes = _candidates(self._numeric, switches), self._changes
        products = _products(candidates, self._features, self._values)
        fit = select(products, changes)
        errors = errors_of(fit, products, changes)
        if np.mean(errors**2) > EXACT * np.mean(changes**2):
            usual = errors <= np.quantile(errors, 0.8)
            second = select(products[usual], changes[usual])
            if np.median(errors_of(second, products, changes)) < np.median(errors) / 100:
                fit = second
            elif is_robust:
                fit = despite_outliers(fit, products, changes)
        return _terms(candidates, products, *fit)

    def piecewise_linear(self, switches: Switches) -> Trend:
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
        terms = _terms(candidates, products, *select(products, self._changes))
        return _used(hinges, len(features), terms)

    def shaping(self, pairs: list[tuple[int, int]], switches: Switches) -> Trend | None:
        """Return a trend `f(next values) - f(values)`, with a constant for each switch.

        That is a reward for progress (Ng et al., 1999), and in this form its errors cancel along a
        plan. `pairs` has the places of each sensor's next and present value. f is a sum of sensors
        and hinges, and then of products of two of those. None if it explains too little.
        """
        features, changes, constants = self._features, self._changes, [[], *switches]
        pairs = [it for it in pairs if set(it) <= set(self._numeric)]
        if not pairs:
            return None
        hinges, pieces = list[RawFeature](), [([after], [before]) for after, before in pairs]
        for pair in pairs:
            both = self._values[:, pair]
            for knot in _knots(both[:, 1], min(_SHAPING_KNOTS, _MOST_CANDIDATES // len(pairs))):
                place, high = len(features) + len(hinges), float(both.max()) - knot
                hinges += [RawFeature(features[it].slot, HINGE, knot, high=high) for it in pair]
                pieces.append(([place], [place + 1]))
        values = with_hinges(features, self._values, hinges)

        def fitted(pieces: list[tuple[list[int], list[int]]]) -> tuple[Fit, Array]:
            sides = zip(*pieces, strict=True)
            after, before = (_products(list(it), features + hinges, values) for it in sides)
            products = np.hstack([after - before, _products(constants, features, self._values)])
            fit = select(products, changes, MAX_TERMS // 2)
            fit = despite_outliers(fit, products, changes, MAX_TERMS // 2)
            return fit, errors_of(fit, products, changes)

        (places, _), errors = fitted(pieces)
        pieces = [pieces[it] for it in places if it < len(pieces)]
        if not pieces or errors.mean() > abs(changes - np.median(changes)).mean() / 2:
            return None
        pieces += [(a + c, b + d) for (a, b), (c, d) in combinations_with_replacement(pieces, 2)]
        (places, weights), terms = fitted(pieces)[0], []
        for place, weight in zip(places, weights.tolist(), strict=True):
            if place < len(pieces):
                terms += [Term(weight, pieces[place][0]), Term(-weight, pieces[place][1])]
            else:
                terms.append(Term(weight, constants[place - len(pieces)]))
        return _used(hinges, len(features), terms)


def _knots(values: Array, count: int) -> list[float]:
    """Return quantiles, and 0, where a distance or an absolute value usually has its kink."""
    knots = np.unique([0.0, *np.quantile(values, np.linspace(0, 1, count), method="lower")])
    sides = ((it, (values < it).sum(), (values > it).sum()) for it in knots.tolist())
    return [knot for knot, *cases in sides if min(cases) >= _END_SPAN]


def _used(hinges: list[RawFeature], first: int, terms: list[Term]) -> Trend:
    """Keep the hinges that the terms use. Their places begin at `first`."""
    used = sorted({factor for it in terms for factor in it.factors if factor >= first})
    numbers = {old: new for new, old in enumerate([*range(first), *used])}
    terms = [Term(it.weight, [numbers[old] for old in it.factors]) for it in terms]
    return [hinges[it - first] for it in used], terms


def _terms(factors: _Factors, products: Array, places: list[int], weights: Array) -> list[Term]:
    """Return the terms that `select` took, by their root mean square, the largest first."""
    sizes = abs(weights) * np.sqrt(np.mean(products[:, places] ** 2, axis=0))
    return [Term(float(weights[it]), factors[places[it]]) for it in np.argsort(-sizes)]


def with_hinges(features: list[RawFeature], values: Array, hinges: list[RawFeature]) -> Array:
    """Add a column for each hinge."""
    places = {it.slot: place for place, it in enumerate(features) if it.test == PLAIN}
    excess = [np.maximum(0, values[:, places[it.slot]] - it.value) for it in hinges]
    return np.column_stack([values, *excess])


def bic(errors: Array, parameters: int, changes: Array) -> float:
    """Return the Bayesian information criterion of a fit: `n ln(squared errors) + k ln n`."""
    squared = max(float(errors @ errors), EXACT * float(changes @ changes), 1e-300)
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
