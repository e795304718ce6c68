"""Two-slice Bayesian networks as the learner (Dockhorn and Kruse, 2018)."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from fml.models.core.custom_sensors import SensorFunctions
from fml.models.core.table import Table, Tree
from fml.models.model import Model, require_choice
from fml_engine.contract.errors import InputError, require_count

if TYPE_CHECKING:
    from fml.models.core.dependency_model.nodes import Node

_MOST_PARENTS = 20  # a table has a row for each combination


class BayesNetModel(Model):
    """For each target, a Bayesian network from the features to its change, learned with pgmpy."""

    learner = "bayes"
    _is_tree_free = True

    def __init__(
        self,
        *,
        sensors: str = "staged",
        search: str = "hill-climbing",
        max_inputs: int = 16,
        extra_sensors: SensorFunctions | None = None,
    ) -> None:
        super().__init__(sensors=sensors, extra_sensors=extra_sensors)
        self._search = require_choice("search", search, ("hill-climbing", "pc"))
        self._max_inputs = require_count("max_inputs", max_inputs, most=_MOST_PARENTS)
        self.settings |= {"search": search, "max_inputs": self._max_inputs}

    def network(self, type_name: str | None = None) -> Any:
        """Return a pgmpy `DiscreteBayesianNetwork` over the sensors and targets of the whole model.

        With the name of a type, a sensor or a symbol, it has just that one's targets and tests.
        """
        _require_pgmpy()
        if type_name is not None:
            return self.dynamics_.network(type_name)
        from fml.models.core.networks import whole_network  # loads pgmpy

        return whole_network(self.nodes())

    def nodes(self) -> "list[Node]":
        """Return the nodes of the whole network, with their names and states in plain words."""
        from fml.models.core.dependency_model.nodes import nodes_of  # loads scipy

        return nodes_of(self.dynamics_.variables(self._options.custom_sensors))

    def learn(self, table: Table) -> Tree:
        _require_pgmpy()
        from fml.models.induction.bayes_net import learn_network_node  # loads pgmpy

        return learn_network_node(table, self._search, self._max_inputs)


def _require_pgmpy() -> None:
    if not find_spec("pgmpy"):
        raise InputError(
            "the learner bayes needs pgmpy, which fml brings only up to Python 3.14; "
            "run: pip install --ignore-requires-python pgmpy"
        )
