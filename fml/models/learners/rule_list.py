"""What the learners of ordered rules share: their bounds."""

from fml.models.core.custom_sensors import SensorFunctions
from fml.models.model import Model
from fml_engine.contract.errors import require_count

_MOST_INPUTS = 62


class ListModel(Model):
    def __init__(
        self,
        *,
        sensors: str = "staged",
        max_conditions: int = 3,
        max_inputs: int = 24,
        extra_sensors: SensorFunctions | None = None,
    ) -> None:
        super().__init__(sensors=sensors, extra_sensors=extra_sensors)
        self._longest = require_count("max_conditions", max_conditions, most=_MOST_INPUTS)
        self._inputs = require_count("max_inputs", max_inputs, most=_MOST_INPUTS)
        self.settings |= {"max_conditions": self._longest, "max_inputs": self._inputs}
