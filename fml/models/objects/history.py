"""Test whether a target that looks random is determined by earlier actions, moves or births.

For the dependency analysis. The features of up to four ticks back are offered, one more tick at a
time, and are accepted if they shorten the description of the labels by a quarter.
"""

import numpy as np
import pandas as pd

from fml.models.core.table import Feature, Integers, Table, Tree
from fml.models.induction.cart import grow_on
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.objects.replay import TargetData
from fml.models.objects.tracks import Tracks

HIGHEST_ORDER = 4  # ticks
_MOST_VALUES = 6  # of one earlier action, move or birth; each becomes a binary feature
_LEAST_SAVING = 0.25  # of the bits; less is a hint, not a cause


class History:
    """Looks up the earlier actions and births, and an object's earlier moves, for some rows."""

    def __init__(self, tracks: Tracks) -> None:
        self._ticks, self._actions = (tracks.frames[it].to_numpy() for it in ("tick", "action"))
        changes = tracks.changes.set_index(["frame", "id"])
        dx, dy = (np.sign(changes[axis] - changes[f"old_{axis}"]) for axis in "xy")
        self._moves = 3 * dx + dy
        self._births = np.bincount(tracks.births["frame"], minlength=len(self._ticks))

    def order_needed(
        self, table: Table, rows: TargetData, features: list[Feature]
    ) -> tuple[int, Tree] | None:
        """Return how many ticks of history add to `features`, and a tree with them; or None."""
        columns, ends = [table.values[:, table.features.index(it)] for it in features], []
        for lag in range(1, HIGHEST_ORDER + 1):
            for values in self._earlier(rows, lag):
                commonest = pd.Series(values).value_counts().index[:_MOST_VALUES]
                columns += [values == value for value in commonest]
            ends.append(len(columns))
        wider = Table(
            [Feature(column) for column in range(len(columns))],
            [np.log2(len(columns))] * len(columns),
            np.array(columns, np.float32).T,
            table.labels,
            table.weights,
            [],
            table.cases,
        )
        selector = FeatureSelector(wider)
        order, best = 0, selector.describe(list(range(len(features))))
        for lag, end in enumerate(ends, 1):
            trial = selector.describe(list(range(end)))
            if trial.beats(best) and trial.bits < (1 - _LEAST_SAVING) * best.bits:
                order, best = lag, trial
        return (order, grow_on(selector, best._replace(candidates=best.needed))) if order else None

    def _earlier(self, rows: TargetData, lag: int) -> list[Integers]:
        """Return the action, the move and the births `lag` ticks before each row; 0 if none."""
        frames = np.maximum(rows.frames - lag, 0)
        keys = pd.MultiIndex.from_arrays([frames, rows.ids])
        effects = self._moves.reindex(keys, fill_value=0).to_numpy(), self._births[frames]
        known = self._ticks[rows.frames] > lag
        return [np.where(known, values, 0) for values in (self._actions[frames], *effects)]
