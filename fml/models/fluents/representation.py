"""How the fluents of a GDL game are modelled. Fitting loads pandas, so it is imported late."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fml.models.core.protocols import FitOptions, Learner, Progress, Representation
from fml.models.core.relatedness import World
from fml.models.core.table import Tree
from fml.models.fluents import relatedness, validation
from fml.models.fluents.schema import Schema
from fml.models.fluents.state import FluentDynamics
from fml_datasets.dataset import Dataset
from fml_datasets.fluents.episode import FluentEpisode

if TYPE_CHECKING:
    import pandas as pd


class FluentRepresentation(Representation):
    name, version, schema_type = "fluents", 1, Schema

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> FluentDynamics:
        from fml.models.fluents.training import fit

        return fit(data, learner, options, progress)

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        from fml.models.fluents.training import tables_of

        return tables_of(data)

    def first_problem(self, schema: Schema, trees: list[Tree]) -> str | None:
        return validation.first_problem(schema, trees)

    def load(self, schema: Schema, trees: list[Tree], data: Dataset) -> FluentDynamics:
        return FluentDynamics(schema, trees, data)

    def difference(self, episodes: Sequence[FluentEpisode], world: World) -> str | None:
        return relatedness.difference(episodes, world)
