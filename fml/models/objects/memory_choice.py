"""Choose the earlier actions that a model of objects remembers.

Each target is offered the actions of the last four ticks. Those that it takes are kept if they save
a quarter of its bits, as in the dependency analysis.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from fml.models.core.table import Feature, Table
from fml.models.induction.contingency import contingency
from fml.models.objects.history import HIGHEST_ORDER
from fml.models.objects.memory import follows_update, remembered
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import EarlierAction, Schema, Target
from fml.models.objects.transitions import Transitions

_SAVED_SHARE, _LEAST_SAVED = 0.25, 64.0  # of a target's bits


def choose_history(
    schema: Schema,
    transitions: Transitions,
    tables: Iterable[tuple[Target, TargetData, Table | None]],
) -> list[EarlierAction]:
    """Return the schema's `history`, given the tables that were made without one."""
    offered = [EarlierAction(*it) for it in product(schema.actions, range(1, HIGHEST_ORDER + 1))]
    played = ([frame.action for frame in it.episode.frames] for it in transitions.episodes)
    marks, depths = np.concatenate([remembered(offered, it) for it in played]), dict[str, int]()
    for target, rows, table in tables:
        for place in _helpful(table, marks[rows.frames - 1]) if table else ():
            action, ticks = offered[place].action, offered[place].ticks
            depths[action] = max(depths.get(action, 0), ticks + follows_update(schema, target))
    return [EarlierAction(it, ticks) for it in sorted(depths) for ticks in range(depths[it], 0, -1)]


def _helpful(table: Table, marks: np.ndarray) -> Iterator[int]:
    """Yield the columns of `marks`, [cases, offers], that shorten a table's description enough."""
    if (bits := contingency(table).bits) < _LEAST_SAVED:
        return
    known, count = len(table.features), marks.shape[1]
    wider = replace(
        table,
        features=list(map(Feature, range(known + count))),
        mdl_penalties=table.mdl_penalties + [float(np.log2(count))] * count,
        values=np.hstack([table.values, marks.astype(np.float32)]),
    )
    found = contingency(wider)
    if bits - found.bits > max(_SAVED_SHARE * bits, _LEAST_SAVED):
        yield from (it.feature.raw - known for it in found.tests if it.feature.raw >= known)
