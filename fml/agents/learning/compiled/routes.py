"""Cheapest routes over a grid."""

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry

Grid = NDArray[np.float64]


@entry(ahead="f8[:, ::1], f8[:, ::1], b1, b1")
def relax_costs(cell_costs: Grid, costs: Grid, horizontal: bool, vertical: bool) -> None:
    """Relax `costs` in place until `costs[c] <= costs[neighbour] + cell_costs[c]` for all c.

    This is Bellman-Ford, in sweeps from opposite corners. Both grids are `[rows, columns]`, and
    `horizontal` and `vertical` say along which axes cells are neighbours.
    """
    rows, columns = cell_costs.shape
    changed = True
    while changed:
        changed = False
        for step in (1, -1):
            first_row, first_column = (0, 0) if step > 0 else (rows - 1, columns - 1)
            for row in range(first_row, first_row + step * rows, step):
                for column in range(first_column, first_column + step * columns, step):
                    reached = np.inf
                    if vertical and row != first_row:
                        reached = costs[row - step, column]
                    if horizontal and column != first_column:
                        reached = min(reached, costs[row, column - step])
                    if reached + cell_costs[row, column] < costs[row, column]:
                        costs[row, column] = reached + cell_costs[row, column]
                        changed = True
