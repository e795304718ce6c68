"""Association rules as the learner of a composite model (Dockhorn, Saxton and Kruse, 2020)."""

from typing import TYPE_CHECKING

from fml.models.model import MOST_INPUTS, Model
from fml.models.table import Table, Tree
from fml_engine.contract.errors import require_count

if TYPE_CHECKING:
    import pandas as pd


class RuleModel(Model):
    """Ordered association rules, mined with mlxtend: conditions on the left, an effect right."""

    learner = "rules"

    def __init__(
        self, *, sensors: str = "staged", max_conditions: int = 3, max_inputs: int = 24
    ) -> None:
        super().__init__(sensors=sensors)
        self._longest = require_count("max_conditions", max_conditions, most=MOST_INPUTS)
        self._inputs = require_count("max_inputs", max_inputs, most=MOST_INPUTS)
        self.settings |= {"max_conditions": self._longest, "max_inputs": self._inputs}

    @property
    def rules_(self) -> "pd.DataFrame":
        """A row for each rule and effect, with its support, confidence and lift."""
        return self.explain().to_frame(idle=True)

    def _learn(self, table: Table) -> Tree:
        from fml.models.induction.cases import screened_cases
        from fml.models.induction.mining import mine  # loads mlxtend

        return mine(screened_cases(table, self._inputs), self._longest)
