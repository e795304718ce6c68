"""History of higher order than the sensors hold: earlier actions, moves and births."""

import numpy as np
import pandas as pd

from fml.models.core.table import Feature, Integers, Table, Tree
from fml.models.induction.decision_tree import grow_on
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.objects.compiled.layout import BIRTHS_ANSWER, MOVE_ANSWER
from fml.models.objects.lessons import Rows
from fml.models.objects.tracks import Tracks

HIGHEST_ORDER = 4
_MOST_VALUES = 6  # of one earlier thing
_LEAST_SAVING = 0.25  # of the bits; less is a hint, not a cause


class History:
    def __init__(self, tracks: Tracks, answers: pd.DataFrame) -> None:
        self._ticks, self._actions = (tracks.frames[it].to_numpy() for it in ("tick", "action"))
        self._answers = [
            answers[answers["stage"] == stage].groupby(["frame", "id"])["label"].sum()
            for stage in (MOVE_ANSWER, BIRTHS_ANSWER)
        ]

    def order_needed(
        self, table: Table, rows: Rows, sensors: list[Feature]
    ) -> tuple[int, Tree] | None:
        """Return how many ticks back, if any, tell what `sensors` do not, and a tree with those."""
        columns, ends = [table.values[:, table.features.index(it)] for it in sensors], []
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
            table.subsample_weights,
        )
        screen = FeatureSelector(wider)
        order, best = 0, screen.describe(list(range(len(sensors))))
        for lag, end in enumerate(ends, 1):
            trial = screen.describe(list(range(end)))
            if trial.beats(best) and trial.bits < (1 - _LEAST_SAVING) * best.bits:
                order, best = lag, trial
        return (order, grow_on(screen, best._replace(offered=best.needed))) if order else None

    def _earlier(self, rows: Rows, lag: int) -> list[Integers]:
        frames = np.maximum(rows.frames - lag, 0)
        keys = pd.MultiIndex.from_arrays([frames, rows.ids])
        own = [it.reindex(keys, fill_value=0).to_numpy() for it in self._answers]
        known = self._ticks[rows.frames] > lag
        return [np.where(known, values, 0) for values in (self._actions[frames], *own)]
