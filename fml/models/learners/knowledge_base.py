"""Hierarchical knowledge bases as the learner (Apeldoorn and Dockhorn, 2021)."""

from fml.models.core.table import Table, Tree
from fml.models.learners.rule_list import ListModel


class KnowledgeBaseModel(ListModel):
    """Defaults and ever more specific exceptions. `update` revises them where they were wrong."""

    learner = "knowledge-base"
    _revises = True

    def learn(self, table: Table) -> Tree:
        from fml.models.induction.candidates import select_cases  # loads pandas
        from fml.models.induction.exceptions import exception_tests
        from fml.models.induction.knowledge_base import extract

        return extract(select_cases(table, exception_tests, self._max_inputs), self._max_conditions)
