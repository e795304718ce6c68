"""Compare the rows of a log with each other."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.logs.cells import Mask, Reals

Indices = NDArray[np.intp]


def among(rows: Reals, others: Reals) -> Mask:
    """Mark the rows that equal one of the others."""
    frames = (pd.DataFrame(it + 0.0) for it in (rows, others))  # the sum turns -0.0 into 0.0
    ours, theirs = (pd.util.hash_pandas_object(it, index=False) for it in frames)
    return np.asarray(ours.isin(theirs))


def distances(rows: Reals, others: Reals, is_text: Mask) -> Reals:
    """Return `[rows, others]` squared distances, in standard deviations; another text adds 1."""
    total = np.zeros((len(rows), len(others)))
    for ours, theirs, as_text in zip(rows.T, others.T, is_text, strict=True):
        gaps = ours[:, None] - theirs
        total += gaps != 0 if as_text else (gaps / max(theirs.std(), 1e-6)) ** 2
    return total


def subsample(indices: Indices, most: int) -> Indices:
    return indices[:: 1 + len(indices) // (most + 1)]
