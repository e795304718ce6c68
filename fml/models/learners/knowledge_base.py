"""Hierarchical knowledge bases as the learner (Apeldoorn and Dockhorn, 2021)."""

from fml.models.core.table import Table, Tree
from fml.models.learners.rule_list import ListModel


class KnowledgeBaseModel(ListModel):
    """Defaults and ever more specific exceptions. `update` revises them where they were wrong."""

    learner = "knowledge-base"
    _revises = True

    def _learn(self, table: Table) -> Tree:
        from fml.models.induction.cases import screened_cases
        from fml.models.induction.knowledge_base import extract

        return extract(screened_cases(table, self._inputs), self._longest)
