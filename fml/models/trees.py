"""Decision trees as the learner of a composite model."""

from fml.models.model import Model, require_choice
from fml.models.table import Table, Tree


class TreeModel(Model):
    """A scikit-learn decision tree for each kind of object and sensor, predicting the change."""

    learner = "tree"

    def __init__(self, *, sensors: str = "staged", inputs: str = "groups") -> None:
        """`inputs="dependencies"` lets the dependency analysis choose among all sensors alike."""
        super().__init__(sensors=sensors)
        self._inputs = require_choice("inputs", inputs, ("groups", "dependencies"))
        self.settings["inputs"] = inputs

    def _learn(self, table: Table) -> Tree:
        from fml.models.induction.dependencies import analyse  # these load scikit-learn
        from fml.models.induction.growing import grow

        return grow(table) if self._inputs == "groups" else analyse(table)
