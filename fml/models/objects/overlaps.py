"""Find what overlaps what, across all frames at once."""

import numpy as np
import pandas as pd

from fml.models.core.table import Integers
from fml.models.objects.compiled.fitting.overlaps import find_overlaps
from fml_engine.contract.errors import InputError

MAX_PAIRS = 50_000_000


def overlaps(boxes: pd.DataFrame, spans: pd.DataFrame) -> tuple[Integers, Integers]:
    """Return the row numbers, in `boxes` and in `spans`, of all pairs that overlap in a frame.

    Both have frame, x, y, w and h. A box exists in its frame only, and a span from its frame to the
    one before `until`.
    """
    box_order, span_order = (np.argsort(table["frame"], kind="stable") for table in (boxes, spans))
    tables = _corners(boxes, box_order, "frame"), _corners(spans, span_order, "until")
    live, pairs = np.empty(len(spans), np.int32), np.empty((16 * len(boxes), 2), np.int32)
    while (count := find_overlaps(*tables, live, pairs)) > len(pairs):
        if count > MAX_PAIRS:
            raise InputError(
                f"objects pile up in this dataset: {count:,} overlaps, where a fit takes "
                f"{MAX_PAIRS:,}; fit on fewer or shorter episodes"
            )
        pairs = np.empty((count, 2), np.int32)
    return np.asarray(box_order)[pairs[:count, 0]], np.asarray(span_order)[pairs[:count, 1]]


def _corners(table: pd.DataFrame, order: np.ndarray, last: str) -> np.ndarray:
    frame, x, y, w, h, end = (table[name].to_numpy(np.int32) for name in ("frame", *"xywh", last))
    return np.stack([frame, x, y, x + w, y + h, end], axis=1).take(order, axis=0)
