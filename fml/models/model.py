"""What all learned models share. A learner only says how a table becomes a tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

from fml.models.objects.state import LearnedState, Runtime
from fml.models.table import Table, Tree
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Observation

SENSOR_SETS = ("staged", "published")


class Model(ABC):
    """A forward model that is learned from observations alone."""

    learner: ClassVar[str]

    data_: Dataset
    """The transitions that it was fitted on."""
    _runtime: Runtime | None = None

    def __init__(self, *, sensors: str = "staged") -> None:
        """`sensors="published"` gives the inputs of the 2018 paper, to compare with."""
        if sensors not in SENSOR_SETS:
            raise InputError(f"unknown sensors {sensors!r}; {suggest(sensors, SENSOR_SETS)}")
        self.sensors = sensors

    def __repr__(self) -> str:
        fitted = "not fitted" if self._runtime is None else f"fitted on {self.data_!r}"
        return f"<{type(self).__name__}, {fitted}>"

    @property
    def training_levels(self) -> tuple[int, ...]:
        self._fitted()
        return self.data_.levels

    @abstractmethod
    def _learn(self, table: Table) -> Tree: ...

    def fit(self, data: Dataset, *, progress: Callable[[int, int], None] | None = None) -> Self:
        """Learn from scratch. `progress` is called with the tables done and their number."""
        from fml.models.objects.training import train  # loads pandas

        _require_transitions(data)
        tell = progress or (lambda done, total: None)
        self._runtime = Runtime(*train(data, self._learn, tell, self.sensors == "published"))
        self.data_ = data
        return self

    def update(self, data: Dataset, *, progress: Callable[[int, int], None] | None = None) -> Self:
        """Add transitions to `data_` and fit on all of them. A failure changes nothing.

        States that were started earlier keep the old model.
        """
        self._fitted()
        _require_transitions(data)
        return self.fit(self.data_ + data, progress=progress)

    def start(self, seen: Observation, *, seed: int = 0) -> LearnedState:
        """Return a state of this model that shows `seen`; `seed` draws its random future."""
        return LearnedState(self._fitted(), seen, seed)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one file, which also holds the training transitions."""
        from fml.models.storage import write_model

        write_model(as_path(path), self.learner, self._fitted(), self.data_, overwrite)

    def _fitted(self) -> Runtime:
        if self._runtime is None:
            raise InputError("the model is not fitted yet; call fit(data) first")
        return self._runtime


def _require_transitions(data: Dataset) -> None:
    require_kind("data", data, Dataset, "what fml.collect or fml.load_dataset returns")
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")


def require_model(model: object) -> None:
    require_kind("model", model, Model, "a fitted model, or what fml.load_model(...) returns")
