"""Cheapest routes over a grid."""

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry

Grid = NDArray[np.float64]


@entry()
def spread_costs(tolls: Grid, costs: Grid, horizontal: bool, vertical: bool) -> None:
    """Lower each cost to a neighbour's plus the cell's own toll, until none changes."""
    rows, columns = tolls.shape
    changed = True
    while changed:
        changed = False
        for way in (1, -1):
            first_row, first_column = (0, 0) if way > 0 else (rows - 1, columns - 1)
            for row in range(first_row, first_row + way * rows, way):
                for column in range(first_column, first_column + way * columns, way):
                    reached = np.inf
                    if vertical and row != first_row:
                        reached = costs[row - way, column]
                    if horizontal and column != first_column:
                        reached = min(reached, costs[row, column - way])
                    if reached + tolls[row, column] < costs[row, column]:
                        costs[row, column] = reached + tolls[row, column]
                        changed = True
