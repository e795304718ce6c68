"""Decision trees as the learner of a composite model."""

from typing import Any

from fml.models.core.custom_sensors import SensorFunctions
from fml.models.core.table import Table, Tree
from fml.models.induction.decision_tree import grow
from fml.models.model import Model, require_choice
from fml_engine.contract.errors import InputError


class TreeModel(Model):
    """A decision tree for each target, which predicts its change."""

    learner = "tree"

    def __init__(
        self,
        *,
        sensors: str = "staged",
        inputs: str = "groups",
        extra_sensors: SensorFunctions | None = None,
        estimator: Any = None,
    ) -> None:
        """`inputs="dependencies"` lets the dependency analysis choose among all features alike.

        An `estimator` of scikit-learn's kind predicts in place of the trees, on a slower path.
        """
        super().__init__(sensors=sensors, extra_sensors=extra_sensors)
        self._inputs = require_choice("inputs", inputs, ("groups", "dependencies"))
        self.settings["inputs"] = inputs
        methods = (hasattr(estimator, name) for name in ("fit", "predict", "get_params"))
        if estimator is not None and (isinstance(estimator, type) or not all(methods)):
            raise InputError(f"estimator is {estimator!r}; pass one like RandomForestClassifier()")
        self._options = self._options._replace(estimator=estimator)

    def learn(self, table: Table) -> Tree:
        if self._inputs == "groups":
            return grow(table)
        from fml.models.induction.dependencies import analyse  # loads scikit-learn

        return analyse(table)
