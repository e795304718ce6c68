"""What the learners of ordered rules share: their bounds."""

from fml.models.core.custom_sensors import SensorFunctions
from fml.models.model import Model
from fml_engine.contract.errors import require_count

_MOST_TESTS = 62  # a row of `Cases` is keyed by the bits of one integer


class ListModel(Model):
    """A rule has up to `max_conditions` conditions, among up to `max_inputs` binary tests."""

    _is_tree_free = True

    def __init__(
        self,
        *,
        sensors: str = "staged",
        max_conditions: int = 3,
        max_inputs: int = 24,
        extra_sensors: SensorFunctions | None = None,
    ) -> None:
        super().__init__(sensors=sensors, extra_sensors=extra_sensors)
        self._max_conditions = require_count("max_conditions", max_conditions, most=_MOST_TESTS)
        self._max_inputs = require_count("max_inputs", max_inputs, most=_MOST_TESTS)
        self.settings |= {"max_conditions": self._max_conditions, "max_inputs": self._max_inputs}
