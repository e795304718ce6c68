"""Sparse linear regression by forward selection.

With n cases and p candidates, a term must lower `n ln(squared error)` by more than `ln n + 2 ln p`:
the penalty of BIC, and the cost of naming it.
"""

import math

import numpy as np

from fml.models.arrays.compiled.layout import MAX_TERMS, Array

EXACT = 1e-10  # of the squared changes; what is left then is rounding
_CASES_PER_TERM = 10
_NEGLIGIBLE = 1e-4  # of the changes' size
_HEAVY_TAILS = 2.5  # the errors' root mean square over their median; normal ones have 1.5
_SELECTIONS, _REWEIGHTINGS = 3, 4  # the latter before each of the former
_CLEARLY = 0.75  # of the median error

Fit = tuple[list[int], Array]
"""The columns that are taken, and their weights."""


def select(products: Array, changes: Array, most: int = MAX_TERMS) -> Fit:
    """Return the columns that forward selection takes, and their least-squares weights."""
    rows, norms = len(changes), np.linalg.norm(products, axis=0) + 1e-300
    scaled = products / norms
    along, left = scaled.T @ changes, float(changes @ changes)
    room, factors = np.einsum("ij,ij->j", scaled, scaled), np.zeros((0, len(norms)))
    floor, places = EXACT * left, list[int]()
    mdl_penalty = math.log(rows) + 2 * math.log(len(norms))
    while left > floor and len(places) < min(most, max(1, rows // _CASES_PER_TERM)):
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


def errors_of(fit: Fit, products: Array, changes: Array) -> Array:
    return np.asarray(abs(changes - products[:, fit[0]] @ fit[1]))


def despite_outliers(fit: Fit, products: Array, changes: Array, most: int = MAX_TERMS) -> Fit:
    """If a fit's errors have heavy tails, return one of about the least absolute errors.

    A few large jumps, such as impacts, would otherwise bend the law of all other steps. The cases
    are reweighted for Huber's loss, with its bend at the median error. The first fit stays unless
    that error clearly falls.
    """
    errors = errors_of(fit, products, changes)
    usual, robust, mean_square = float(np.median(errors)), fit, float(np.mean(errors**2))
    if mean_square <= max((_HEAVY_TAILS * usual) ** 2, EXACT * np.mean(changes**2)) or not usual:
        return fit

    def scales(it: Fit) -> Array:
        errors = errors_of(it, products, changes)
        return np.asarray(np.maximum(errors, max(np.median(errors), EXACT * usual)) ** -0.5)

    for _ in range(_SELECTIONS):
        for _ in range(_REWEIGHTINGS):
            scale, places = scales(robust), robust[0]
            weighted = products[:, places] * scale[:, None]
            robust = places, np.linalg.lstsq(weighted, changes * scale)[0]
        scale = scales(robust)
        robust = select(products * scale[:, None], changes * scale, most)
    return robust if np.median(errors_of(robust, products, changes)) < _CLEARLY * usual else fit
