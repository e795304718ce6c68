"""How observations of objects are modelled. Fitting loads pandas, so it is imported late."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fml.models.core.protocols import FitOptions, Learner, Progress, Representation
from fml.models.core.relatedness import World
from fml.models.core.table import Tree
from fml.models.objects import relatedness, validation
from fml.models.objects.schema import SENSORS, SENSORS_VERSION, Schema
from fml.models.objects.state import ObjectDynamics
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode

if TYPE_CHECKING:
    import pandas as pd


class ObjectRepresentation(Representation):
    name, version, schema_type = SENSORS, SENSORS_VERSION, Schema

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> ObjectDynamics:
        from fml.models.objects.fitting import fit

        return fit(data, learner, options, progress)

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        from fml.models.objects.fitting import tables_of

        return tables_of(data, options)

    def first_problem(self, schema: Schema, trees: list[Tree]) -> str | None:
        return validation.first_problem(schema, trees)

    def load(self, schema: Schema, trees: list[Tree], data: Dataset) -> ObjectDynamics:
        return ObjectDynamics(schema, trees, data)

    def difference(self, episodes: Sequence[ObjectEpisode], world: World) -> str | None:
        return relatedness.difference(episodes, world)
