"""Association rules as the learner of a composite model (Dockhorn, Saxton and Kruse, 2020)."""

from typing import TYPE_CHECKING

from fml.models.core.table import Table, Tree
from fml.models.learners.rule_list import ListModel

if TYPE_CHECKING:
    import pandas as pd


class RuleModel(ListModel):
    """Ordered association rules, mined with mlxtend: conditions on the left, an effect right."""

    learner = "rules"

    @property
    def rules_(self) -> "pd.DataFrame":
        """A row for each rule and effect, with its support, confidence and lift."""
        return self.explain().to_frame(idle=True)

    def learn(self, table: Table) -> Tree:
        from fml.models.induction.association_rules import mine  # loads mlxtend
        from fml.models.induction.candidates import select_cases
        from fml.models.induction.frequent_patterns import pattern_tests

        return mine(select_cases(table, pattern_tests, self._max_inputs), self._max_conditions)
