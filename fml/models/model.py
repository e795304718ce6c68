"""What all learned models share. A learner only says how a table becomes a tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from fml.models.explaining.explanation import Explanation
from fml.models.objects.state import LearnedState, Runtime
from fml.models.table import Table, Tree
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Observation

if TYPE_CHECKING:
    from fml.models.objects.forest import Revise


class Model(ABC):
    """A forward model that is learned from observations alone."""

    learner: ClassVar[str]

    data_: Dataset
    """The transitions that it was fitted on."""
    _runtime: Runtime | None = None

    def __init__(self, *, sensors: str = "staged") -> None:
        """`sensors="published"` gives the inputs of the 2018 paper, to compare with."""
        self._flat = require_choice("sensors", sensors, ("staged", "published")) == "published"
        self.settings: dict[str, str | int] = {"sensors": sensors}

    def __repr__(self) -> str:
        fitted = "not fitted" if self._runtime is None else f"fitted on {self.data_!r}"
        return f"<{type(self).__name__}, {fitted}>"

    @property
    def training_levels(self) -> tuple[int, ...]:
        self._fitted()
        return self.data_.levels

    @abstractmethod
    def _learn(self, table: Table) -> Tree: ...

    def _reviser(self) -> "Revise | None":
        """Return what `update` tries on each question before it learns that from scratch."""
        return None

    def fit(self, data: Dataset, *, progress: Callable[[int, int], None] | None = None) -> Self:
        """Learn from scratch. `progress` is called with the tables done and their number."""
        require_transitions(data)
        return self._train(data, None, progress)

    def update(self, data: Dataset, *, progress: Callable[[int, int], None] | None = None) -> Self:
        """Add transitions to `data_` and learn from all of them. A failure changes nothing.

        States that were started earlier keep the old model.
        """
        self._fitted()
        require_transitions(data)
        return self._train(self.data_ + data, self._reviser(), progress)

    def explain(self) -> Explanation:
        """Return the game's rules in plain words, with their evidence, the most important first."""
        runtime = self._fitted()
        return Explanation(runtime.schema, runtime.trees)

    def start(self, seen: Observation, *, seed: int = 0) -> LearnedState:
        """Return a state of this model that shows `seen`; `seed` draws its random future."""
        return LearnedState(self._fitted(), seen, seed)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one file, which also holds the training transitions."""
        from fml.models.storage import Stored, write_model

        stored = Stored(self.learner, self.settings, self._fitted(), self.data_)
        write_model(as_path(path), stored, overwrite)

    def _train(
        self, data: Dataset, revise: "Revise | None", progress: Callable[[int, int], None] | None
    ) -> Self:
        from fml.models.objects.training import prepare, train  # loads pandas

        tell = progress or (lambda done, total: None)
        self._runtime = Runtime(*train(prepare(data, self._flat, tell), self._learn, revise, tell))
        self.data_ = data
        return self

    def _fitted(self) -> Runtime:
        if self._runtime is None:
            raise InputError("the model is not fitted yet; call fit(data) first")
        return self._runtime


def require_choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; {suggest(value, choices)}")
    return value


def require_transitions(data: Dataset) -> None:
    require_kind("data", data, Dataset, "what fml.collect or fml.load_dataset returns")
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")


def require_model(model: object) -> None:
    require_kind("model", model, Model, "a fitted model, or what fml.load_model(...) returns")
