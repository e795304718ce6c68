"""A short formula for a real-valued change, by forward selection among products of inputs."""

import math
import warnings
from itertools import combinations_with_replacement

import numpy as np
from sklearn.linear_model import LogisticRegression

from fml.models.arrays.compiled.layout import HINGE, MAX_FACTORS, MAX_TERMS, PLAIN, Array
from fml.models.arrays.schema import Input, Term

_MOST_ROWS, _MOST_CANDIDATES = 8_000, 1_000
_CASES_PER_TERM = 10
_LEAST_KNOTS, _MOST_KNOTS = 8, 128  # of one sensor
_END_SPAN = 3  # cases, at least, on each side of a knot
_EXACT = 1e-10  # of the squared changes; what is left then is rounding
_NEGLIGIBLE = 1e-4  # of the changes' size

Switches = list[list[int]]  # each has the places of indicators, whose product turns a term on


def trend_of(terms: list[Term], inputs: list[Input], values: Array) -> Array:
    products = _products([term.factors for term in terms], inputs, values)
    return np.asarray(products @ [term.weight for term in terms])


def fit_trend(
    inputs: list[Input], values: Array, amounts: list[int], switches: Switches, changes: Array
) -> list[Term]:
    """`amounts` are places in `inputs`. A few jumps may not bend an exact law."""
    stride = -(-len(changes) // _MOST_ROWS)
    values, changes = values[::stride], changes[::stride]
    candidates = _candidates([it for it in amounts if np.ptp(values[:, it])], switches)
    products = _products(candidates, inputs, values)
    places, weights = _select(products, changes)
    errors = abs(changes - products[:, places] @ weights)
    if np.mean(errors**2) > _EXACT * np.mean(changes**2):
        usual = errors <= np.quantile(errors, 0.8)
        second = _select(products[usual], changes[usual])
        if np.median(abs(changes - products[:, second[0]] @ second[1])) < np.median(errors) / 100:
            places, weights = second
    sizes = abs(weights) * np.sqrt(np.mean(products[:, places] ** 2, axis=0))
    return [Term(float(weights[it]), candidates[places[it]]) for it in np.argsort(-sizes)]


def fit_hinges(
    inputs: list[Input], values: Array, amounts: list[int], switches: Switches, changes: Array
) -> tuple[list[Input], list[Term]]:
    """Return hinges `max(0, x - knot)`, and a piecewise linear trend in the inputs and then them.

    This is the forward pass of MARS (Friedman, 1991), with products only by a switch. A
    polynomial that follows a kink, as in a distance from a target, swings where data is thin.
    """
    stride = -(-len(changes) // _MOST_ROWS)
    values, changes = values[::stride], changes[::stride]
    amounts = [it for it in amounts if np.ptp(values[:, it])]
    count = min(_MOST_KNOTS, _MOST_CANDIDATES // (1 + len(switches)) // max(1, len(amounts)))
    if count < _LEAST_KNOTS or not amounts or len(changes) <= 2 * _END_SPAN:
        return [], []
    hinges = []
    for place in amounts:
        ordered = np.sort(values[:, place])
        inner = ordered[_END_SPAN:-_END_SPAN]
        evenly = np.linspace(inner[0], inner[-1], count)
        for knot in np.unique(inner[np.searchsorted(inner, evenly)]).tolist():
            hinges.append(Input(inputs[place].slot, HINGE, knot, high=float(ordered[-1]) - knot))
    places = [*amounts, *range(len(inputs), len(inputs) + len(hinges))]
    shared = [[], *([it] for it in places)]
    candidates = sorted(shared + [switch + it for switch in switches for it in shared], key=len)
    products = _products(candidates, inputs + hinges, with_hinges(inputs, values, hinges))
    chosen, weights = _select(products, changes)
    sizes = abs(weights) * np.sqrt(np.mean(products[:, chosen] ** 2, axis=0))
    used = sorted({factor for it in chosen for factor in candidates[it] if factor >= len(inputs)})
    numbers = {old: new for new, old in enumerate([*range(len(inputs)), *used])}
    terms = [
        Term(float(weights[it]), [numbers[old] for old in candidates[chosen[it]]])
        for it in np.argsort(-sizes)
    ]
    return [hinges[it - len(inputs)] for it in used], terms


def with_hinges(inputs: list[Input], values: Array, hinges: list[Input]) -> Array:
    """Add a column for each hinge."""
    places = {it.slot: place for place, it in enumerate(inputs) if it.test == PLAIN}
    excess = [np.maximum(0, values[:, places[it.slot]] - it.value) for it in hinges]
    return np.column_stack([values, *excess])


def information(errors: Array, parameters: int, changes: Array) -> float:
    """Return the Bayesian information criterion of a fit: `n ln(squared errors) + k ln n`."""
    squared = max(float(errors @ errors), _EXACT * float(changes @ changes), 1e-300)
    return len(errors) * math.log(squared) + parameters * math.log(len(errors))


def fit_margin(inputs: list[Input], values: Array, amounts: list[int], ended: Array) -> list[Term]:
    """Return a quadratic that is positive at endings, for a boundary that lies aslant."""
    terms = [it for it in _candidates(amounts, []) if 0 < len(it) <= 2]
    terms = terms if len(terms) < MAX_TERMS else [[it] for it in amounts[: MAX_TERMS - 1]]
    products = _products(terms, inputs, values)
    means, scales = products.mean(axis=0), products.std(axis=0) + 1e-300
    fitted = LogisticRegression(C=1e3, solver="newton-cholesky", max_iter=50)
    with warnings.catch_warnings(action="ignore"):
        weights = fitted.fit((products - means) / scales, ended).coef_[0] / scales
    order = np.argsort(-abs(weights * scales))
    constant = Term(float(fitted.intercept_[0] - weights @ means), [])
    return [*(Term(float(weights[it]), terms[it]) for it in order), constant]


def _candidates(amounts: list[int], switches: Switches) -> list[list[int]]:
    """The simplest come first, and so win ties."""

    def count(degree: int) -> int:
        return math.comb(len(amounts) + degree, degree) * (1 + len(switches))

    room = MAX_FACTORS - max(map(len, switches), default=1)
    degree = max((it for it in range(2, room + 1) if count(it) <= _MOST_CANDIDATES), default=1)
    shared = [
        list(it)
        for size in range(degree + 1)
        for it in combinations_with_replacement(amounts, size)
    ]
    by_action = shared if count(degree) <= _MOST_CANDIDATES else [[]]
    return sorted(shared + [switch + it for switch in switches for it in by_action], key=len)


def _products(terms: list[list[int]], inputs: list[Input], values: Array) -> Array:
    centred = np.asfortranarray(values - [it.centre for it in inputs])
    products = np.ones((len(values), len(terms)), order="F")
    for column, factors in zip(products.T, terms, strict=True):
        for factor in factors:
            column *= centred[:, factor]
    return products


def _select(products: Array, changes: Array) -> tuple[list[int], Array]:
    """Add the term that explains most of what is left, for as long as it pays for its name."""
    rows, norms = len(changes), np.linalg.norm(products, axis=0) + 1e-300
    scaled = products / norms
    gram, along, left = scaled.T @ scaled, scaled.T @ changes, float(changes @ changes)
    floor, places = _EXACT * left, list[int]()
    price = math.log(rows) + 2 * math.log(len(norms))
    while left > floor and len(places) < min(MAX_TERMS, max(1, rows // _CASES_PER_TERM)):
        room = gram.diagonal()
        gains = np.where(room > 1e-9, along**2 / np.maximum(room, 1e-9), 0.0)
        best = int((gains >= gains.max() * (1 - 1e-9)).argmax())
        if gains[best] <= left * (1 - math.exp(-price / rows)):
            break
        places.append(best)
        share = gram[:, best] / gram[best, best]
        left, along = left - gains[best], along - share * along[best]
        gram = gram - np.outer(share, gram[best])
    weights = np.linalg.lstsq(scaled[:, places], changes)[0]
    needed = abs(weights) > _NEGLIGIBLE * np.linalg.norm(changes)
    places = np.array(places, int)[needed].tolist()
    return places, np.linalg.lstsq(scaled[:, places], changes)[0] / norms[places]
