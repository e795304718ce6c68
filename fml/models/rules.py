"""Association rules as the learner of a composite model (Dockhorn, Saxton and Kruse, 2020)."""

from typing import TYPE_CHECKING

from fml.models.listed import ListModel
from fml.models.table import Table, Tree

if TYPE_CHECKING:
    import pandas as pd


class RuleModel(ListModel):
    """Ordered association rules, mined with mlxtend: conditions on the left, an effect right."""

    learner = "rules"

    @property
    def rules_(self) -> "pd.DataFrame":
        """A row for each rule and effect, with its support, confidence and lift."""
        return self.explain().to_frame(idle=True)

    def _learn(self, table: Table) -> Tree:
        from fml.models.induction.cases import screened_cases
        from fml.models.induction.mining import mine  # loads mlxtend

        return mine(screened_cases(table, self._inputs), self._longest)
