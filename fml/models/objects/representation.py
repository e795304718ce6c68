"""How observations of objects are modelled. Fitting loads pandas, so it is imported late."""

from typing import TYPE_CHECKING

from fml.models.core.protocols import FitOptions, Learner, Progress, Representation
from fml.models.objects import relatedness, validation
from fml.models.objects.schema import SENSORS, SENSORS_VERSION, Schema
from fml.models.objects.state import ObjectDynamics
from fml_datasets.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


class ObjectRepresentation(Representation):
    name, version, schema_type = SENSORS, SENSORS_VERSION, Schema
    first_problem = staticmethod(validation.first_problem)
    load = staticmethod(ObjectDynamics)
    difference = staticmethod(relatedness.difference)

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> ObjectDynamics:
        from fml.models.objects.fitting import fit

        return fit(data, learner, options, progress)

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        from fml.models.objects.fitting import tables_of

        return tables_of(data, options)
