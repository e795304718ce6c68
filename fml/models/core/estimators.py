"""A scikit-learn estimator in place of a tree. Kernels call it back for each prediction."""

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
    """Fits a copy of an estimator. A regressor predicts `changes`, or else each label's share."""

    def __init__(
        self,
        estimator: Any,
        values: np.ndarray,
        labels: np.ndarray,
        subsample_weights: Mapping[int, float],
        changes: np.ndarray | None = None,
        decode: Callable[[bytes], np.ndarray] = np.frombuffer,
    ) -> None:
        """`values` is [cases, features]. `decode` makes such a row of the bytes from a kernel."""
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise InputError(f"estimator is {estimator!r:.60}; pass a classifier or a regressor")
        self._labels, self._decode = np.unique(labels), decode
        self._weights = np.array([subsample_weights.get(label, 1.0) for label in self._labels])
        self._regresses = is_regressor(estimator) and changes is not None
        estimator = clone(estimator)
        unseeded = [
            key
            for key, it in estimator.get_params().items()
            if key.endswith("random_state") and it is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, 0))
        if self._regresses:
            self._fitted = estimator.fit(values, changes)
        elif is_regressor(estimator):
            shares = (labels[:, None] == self._labels).astype(float)
            self._fitted = MultiOutputRegressor(estimator).fit(values, shares)
        else:
            self._fitted = estimator.fit(values, labels) if len(self._labels) > 1 else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: it for name, it in self.__dict__.items() if name != "_predict"}

    @functools.cached_property
    def _predict(self) -> Callable[[bytes], np.ndarray]:
        return functools.lru_cache(_REMEMBERED)(self._predict_anew)

    def _predict_anew(self, words: bytes) -> np.ndarray:
        row, fitted = self._decode(words)[None], self._fitted
        if self._regresses or fitted is None:
            return np.ravel(fitted.predict(row)) if fitted is not None else np.ones(1)
        if is_regressor(fitted):
            probabilities = np.maximum(fitted.predict(row)[0], 1e-12)
        elif hasattr(fitted, "predict_proba"):
            probabilities = fitted.predict_proba(row)[0]
        else:
            probabilities = self._labels == fitted.predict(row)[0]
        return np.asarray(probabilities * self._weights)

    def answer(self, address: int, count: int, draw: int) -> int:
        """Predict from the `count` words at `address`; this is what kernels call.

        Return the label at the quantile `draw / 2**24`, or the most likely one for a draw of -1. A
        regressor's change is written to `address`, and -1 returned.
        """
        predicted = self._predict(ctypes.string_at(address, 8 * count))
        if self._regresses:
            ctypes.c_double.from_address(address).value = predicted[0]
            return -1
        if draw < 0:
            return int(self._labels[predicted.argmax()])
        place = np.searchsorted(predicted.cumsum(), predicted.sum() * draw / _DRAWS, "right")
        return int(self._labels[min(place, len(predicted) - 1)])
