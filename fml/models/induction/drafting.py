"""Group a table's cases by what tells of their labels, while those are still being inferred."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from fml.models.core.table import Integers, Split, Table, Tree, leaf_of
from fml.models.induction.contingency import contingency


class Drafter(Protocol):
    def grow(
        self, labels: Integers, allowed: np.ndarray | None = None, among: np.ndarray | bool = True
    ) -> tuple[Tree, Integers]:
        """Return nested groups, and each case's innermost one.

        `allowed` marks the features that it may read, and `among` the cases that choose its tests.
        """


class ContingencyDrafter:
    """Groups by the cells of a contingency table, nested in the one order that its tests have."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def grow(
        self, labels: Integers, allowed: np.ndarray | None = None, among: np.ndarray | bool = True
    ) -> tuple[Tree, Integers]:
        table, rows = self._table, np.flatnonzero(np.broadcast_to(among, len(labels)))
        columns = np.arange(len(table.features)) if allowed is None else np.flatnonzero(allowed)
        part = replace(
            table,
            features=[table.features[it] for it in columns],
            mdl_penalties=[table.mdl_penalties[it] for it in columns],
            values=table.values.T[columns].take(rows, axis=1).T,
            labels=labels[rows],
            weights=table.weights[rows],
            cases=table.cases[rows],
        )
        tests = [(it, table.holds(it)) for it in contingency(part).tests]
        nodes: Tree = []
        cells, groups = np.zeros(len(labels), np.int64), [np.arange(len(labels))]
        for rows in groups:
            dividing = (it for it in tests if it[1][rows].any() and not it[1][rows].all())
            if np.ptp(labels[rows]) and (first := next(dividing, None)):
                test, holds = first
                nodes.append(Split(test.feature, test.threshold, len(groups), len(groups) + 1))
                groups += [rows[~holds[rows]], rows[holds[rows]]]
            else:
                cells[rows], counts = len(nodes), np.bincount(labels[rows], table.cases[rows])
                nodes.append(leaf_of(np.arange(len(counts)), counts.astype(float)))
        return nodes, cells
