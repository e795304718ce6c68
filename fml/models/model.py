"""What all learned models share. A learner only says how a table becomes a tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self
from weakref import WeakKeyDictionary

from fml.models.arrays import explain as words
from fml.models.arrays import state as readings
from fml.models.core.state import ModelState
from fml.models.core.table import Table, Tree
from fml.models.custom_sensors import CustomSensors, Functions, SensedState
from fml.models.explaining.explanation import Explanation, explain
from fml.models.fluents import explain as fluent_words
from fml.models.fluents import state as fluents
from fml.models.objects.state import ObjectDynamics
from fml_datasets.dataset import Dataset, shows_fluents, shows_objects
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import ACTIONS, Observation

if TYPE_CHECKING:
    import pandas as pd

    from fml.models.objects.forest import Revise

AnyRuntime = ObjectDynamics | readings.ArrayDynamics | fluents.FluentDynamics
_UNTRIED: WeakKeyDictionary[Dataset, frozenset[str]] = WeakKeyDictionary()


class Model(ABC):
    """A forward model that is learned from observations alone."""

    learner: ClassVar[str]

    data_: Dataset
    """The transitions that it was fitted on."""
    _runtime: AnyRuntime | None = None
    _estimator: Any = None

    def __init__(self, *, sensors: str = "staged", extra_sensors: Functions | None = None) -> None:
        """`sensors` says how objects are read; values and grids have sensors of their own."""
        self._sensors = require_choice("sensors", sensors, ("staged", "published", "local"))
        self._own = CustomSensors(extra_sensors)
        self.settings: dict[str, str | int] = {"sensors": sensors}

    def __repr__(self) -> str:
        fitted = "not fitted" if self._runtime is None else f"fitted on {self.data_!r}"
        return f"<{type(self).__name__}, {fitted}>"

    @property
    def train_levels(self) -> tuple[int, ...]:
        """Empty in a GDL game, whose levels are only seats."""
        self._fitted()
        return () if shows_fluents(self.data_) else self.data_.levels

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
        revise = self._reviser() if isinstance(self._runtime, ObjectDynamics) else None
        return self._train(self.data_ + data, revise, progress)

    def explain(self) -> Explanation:
        """Return the game's rules in plain words, with their evidence, the most important first."""
        runtime = self._fitted()
        if isinstance(runtime, ObjectDynamics):
            return explain(runtime.schema, runtime.trees)
        if isinstance(runtime, fluents.FluentDynamics):
            return fluent_words.explain(runtime.schema, runtime.trees)
        return words.explain(runtime.schema, runtime.trees)

    def tables(self) -> "dict[str, pd.DataFrame]":
        """Return what the learner was given, by question: inputs, `target` and `cases` a row."""
        from fml.models.fitting import tables_of

        self._fitted()
        return tables_of(self.data_, self._sensors, self._own)

    def start(
        self, seen: Observation, *, seed: int = 0, exploring: bool = False
    ) -> ModelState | SensedState | fluents.LearnedSeat:
        """Return a state of this model that shows `seen`; `seed` draws its random future.

        For a model of values, `seen` may be a mapping from the sensors' names to their values.
        Planners keep to the training data on such a state, unless it is for `exploring`.
        """
        runtime = self._fitted()
        if isinstance(runtime, fluents.FluentDynamics):
            return runtime.start(seen, seed)
        if getattr(seen, "turn", None):
            raise InputError("the model is not of a GDL game; fit one on this game's episodes")
        guess: ModelState
        if isinstance(runtime, readings.ArrayDynamics):
            guess = runtime.start(seen, seed, self.data_, exploring)
        else:
            guess = runtime.start(seen, seed, self.data_)
        if not exploring:
            guess.untried = _untried_actions(self.data_)
        return SensedState(guess, self._own) if self._own.names else guess

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one file, which also holds the training transitions."""
        from fml.models.storage import Stored, write_model

        if self._own.names or self._estimator is not None:
            raise InputError(
                "a model file cannot hold your own estimator or sensors; "
                "save model.data_ in its place, and fit again"
            )
        stored = Stored(self.learner, self.settings, self._fitted(), self.data_)
        write_model(as_path(path), stored, overwrite)

    def _train(
        self, data: Dataset, revise: "Revise | None", progress: Callable[[int, int], None] | None
    ) -> Self:
        from fml.models.fitting import Method, fit_runtime  # loads pandas

        method = Method(self._sensors, self._own, self._learn, self._estimator)
        self._runtime = fit_runtime(data, method, revise, progress or (lambda done, total: None))
        self.data_ = data
        return self

    def _of_objects(self) -> ObjectDynamics:
        runtime = self._fitted()
        assert isinstance(runtime, ObjectDynamics)
        return runtime

    def _fitted(self) -> AnyRuntime:
        if self._runtime is None:
            raise InputError("the model is not fitted yet; call fit(data) first")
        return self._runtime


def _untried_actions(data: Dataset) -> frozenset[str]:
    """Return the actions that no avatar ever played. Values and grids have `cases`."""
    if data not in _UNTRIED:
        frames = [it.frames for it in data.episodes] if shows_objects(data) else []
        played = {frame.action for own in frames for frame in own[1:]}
        _UNTRIED[data] = frozenset(ACTIONS) - played - {"NIL"} if frames else frozenset()
    return _UNTRIED[data]


def require_choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; {suggest(value, choices)}")
    return value


def require_transitions(data: Dataset) -> None:
    require_kind("data", data, Dataset, "what fml.collect or fml.load_dataset returns")
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")
