"""A scikit-learn estimator in place of a tree. Kernels call it back for each answer."""

import ctypes
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.multioutput import MultiOutputRegressor

from fml_engine.contract.errors import InputError

_REMEMBERED = 2**16  # rows
_DRAWS = 2**24


class EstimatorAdapter:
    """A regressor predicts `amounts` if there are any, and else each label's share."""

    def __init__(
        self,
        estimator: Any,
        inputs: np.ndarray,
        labels: np.ndarray,
        thinning: Mapping[int, float],
        amounts: np.ndarray | None = None,
        decode: Callable[[bytes], np.ndarray] = np.frombuffer,
    ) -> None:
        """`decode` makes a row of inputs from the words that a kernel hands over."""
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise InputError(f"estimator is {estimator!r:.60}; pass a classifier or a regressor")
        self._labels, self._decode = np.unique(labels), decode
        self._thinning = np.array([thinning.get(label, 1.0) for label in self._labels])
        self._regresses = is_regressor(estimator) and amounts is not None
        estimator = clone(estimator)
        unseeded = [
            key
            for key, it in estimator.get_params().items()
            if key.endswith("random_state") and it is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, 0))
        if self._regresses:
            self._fitted = estimator.fit(inputs, amounts)
        elif is_regressor(estimator):
            shares = (labels[:, None] == self._labels).astype(float)
            self._fitted = MultiOutputRegressor(estimator).fit(inputs, shares)
        else:
            self._fitted = estimator.fit(inputs, labels) if len(self._labels) > 1 else None
        self._predict = functools.lru_cache(_REMEMBERED)(self._predict_anew)

    def _predict_anew(self, words: bytes) -> np.ndarray:
        row, fitted = self._decode(words)[None], self._fitted
        if self._regresses or fitted is None:
            return np.ravel(fitted.predict(row)) if fitted is not None else np.ones(1)
        if is_regressor(fitted):
            chances = np.maximum(fitted.predict(row)[0], 1e-12)
        elif hasattr(fitted, "predict_proba"):
            chances = fitted.predict_proba(row)[0]
        else:
            chances = self._labels == fitted.predict(row)[0]
        return np.asarray(chances * self._thinning)

    def answer(self, address: int, count: int, draw: int) -> int:
        """Return the likeliest label for a draw of -1. An amount goes to `address`, with -1."""
        predicted = self._predict(ctypes.string_at(address, 8 * count))
        if self._regresses:
            ctypes.c_double.from_address(address).value = predicted[0]
            return -1
        if draw < 0:
            return int(self._labels[predicted.argmax()])
        place = np.searchsorted(predicted.cumsum(), predicted.sum() * draw / _DRAWS, "right")
        return int(self._labels[min(place, len(predicted) - 1)])
