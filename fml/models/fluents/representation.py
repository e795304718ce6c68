"""How the fluents of a GDL game are modelled. Fitting loads pandas, so it is imported late."""

from typing import TYPE_CHECKING

from fml.models.core.protocols import FitOptions, Learner, Progress, Representation
from fml.models.fluents import relatedness, validation
from fml.models.fluents.schema import Schema
from fml.models.fluents.state import FluentDynamics
from fml_datasets.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


class FluentRepresentation(Representation):
    name, version, schema_type = "fluents", 1, Schema
    first_problem = staticmethod(validation.first_problem)
    load = staticmethod(FluentDynamics)
    difference = staticmethod(relatedness.difference)

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> FluentDynamics:
        from fml.models.fluents.training import fit

        return fit(data, learner, options, progress)

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        from fml.models.fluents.training import tables_of

        return tables_of(data)
