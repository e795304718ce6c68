"""Hierarchical knowledge bases as the learner (Apeldoorn and Dockhorn, 2021)."""

from typing import TYPE_CHECKING

from fml.models.model import MOST_INPUTS, Model
from fml.models.table import Table, Tree
from fml_engine.contract.errors import require_count

if TYPE_CHECKING:
    from fml.models.objects.revising import Reviser


class KnowledgeBaseModel(Model):
    """Defaults and ever more specific exceptions. `update` revises them where they were wrong."""

    learner = "knowledge-base"

    def __init__(
        self, *, sensors: str = "staged", max_conditions: int = 3, max_inputs: int = 24
    ) -> None:
        super().__init__(sensors=sensors)
        self._longest = require_count("max_conditions", max_conditions, most=MOST_INPUTS)
        self._inputs = require_count("max_inputs", max_inputs, most=MOST_INPUTS)
        self.settings |= {"max_conditions": self._longest, "max_inputs": self._inputs}

    def _learn(self, table: Table) -> Tree:
        from fml.models.induction.cases import screened_cases
        from fml.models.induction.extraction import extract

        return extract(screened_cases(table, self._inputs), self._longest)

    def _reviser(self) -> "Reviser":
        from fml.models.objects.revising import Reviser

        runtime = self._fitted()
        return Reviser(runtime.schema, runtime.trees, self.data_)
