"""How values and grids are modelled. Fitting loads pandas, so it is imported late."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fml.models.arrays import relatedness, validation
from fml.models.arrays.schema import Schema
from fml.models.arrays.state import ArrayDynamics
from fml.models.core.protocols import FitOptions, Learner, Progress, Representation
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game

if TYPE_CHECKING:
    import pandas as pd

_GRID_SEEDS = 8  # what differs between the levels of a game differs between a grid's seeds


class ArrayRepresentation(Representation):
    name, version, schema_type = "readings", 2, Schema
    first_problem = staticmethod(validation.first_problem)
    load = staticmethod(ArrayDynamics)
    difference = staticmethod(relatedness.difference)

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> ArrayDynamics:
        from fml.models.arrays.training import fit

        return fit(data, learner, options, progress)

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        from fml.models.arrays.training import tables_of

        return tables_of(data, options)

    def other_starts(self, game: Game, level: int, first: Observation) -> Iterator[Observation]:
        if first.grid is not None:
            for seed in range(1, _GRID_SEEDS):
                yield game.reset(level, seed).observe()
