"""The base of the public model classes. A subclass only says how a table becomes a tree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from fml.models.core.custom_sensors import CustomSensors, CustomSensorState, SensorFunctions
from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics, FitOptions, Progress, Repairer, no_progress
from fml.models.core.state import AnyModelState, ModelState
from fml.models.core.table import Table, Tree, size_of
from fml.models.representations import representation_for
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Kind, Observation

if TYPE_CHECKING:
    import pandas as pd


class Model(ABC):
    """A forward model that is learned from observations alone.

    A subclass sets `learner` and implements `learn`. Each of its options is a keyword with a
    default, which it notes in `settings`; files, the command line and `compare` then know it.
    """

    learner: ClassVar[str]
    """Its name on the command line and in files."""
    data_: Dataset
    """The transitions that it was fitted on."""
    _revises: ClassVar[bool] = False  # whether `update` may keep the rules that still hold
    _is_tree_free: ClassVar[bool] = False  # whether its tables are made without decision trees
    _dynamics: Dynamics | None = None

    def __init__(
        self, *, sensors: str = "staged", extra_sensors: SensorFunctions | None = None
    ) -> None:
        """`sensors` says how objects are read. For a grid, "local" or "objects" forces a model.

        With "history", a model may read earlier actions, and one of values earlier values too.
        """
        require_choice("sensors", sensors, ("staged", "published", "local", "objects", "history"))
        self._options = FitOptions(sensors, CustomSensors(extra_sensors))
        self.settings: dict[str, str | int] = {"sensors": sensors}

    def __repr__(self) -> str:
        fitted = "not fitted" if self._dynamics is None else f"fitted on {self.data_!r}"
        return f"<{type(self).__name__}, {fitted}>"

    @property
    def is_fitted(self) -> bool:
        return self._dynamics is not None

    @property
    def can_be_saved(self) -> bool:
        """False with an estimator or sensors of your own, which no file can hold."""
        return not self._options.custom_sensors.names and self._options.estimator is None

    @property
    def dynamics_(self) -> Dynamics:
        """What was fitted: a tree for each target, and the schema that says what they mean."""
        if self._dynamics is None:
            raise InputError("the model is not fitted yet; call fit(data) first")
        return self._dynamics

    @dynamics_.setter
    def dynamics_(self, dynamics: Dynamics) -> None:
        self._dynamics, self.data_ = dynamics, dynamics.data

    @property
    def train_levels(self) -> tuple[int, ...]:
        """The levels that it was fitted on; none in a GDL game, whose levels are only seats."""
        return self.dynamics_.train_levels

    @property
    def size_(self) -> int:
        """The number of conditions and probabilities that the learner chose, over all targets."""
        return sum(map(size_of, self.dynamics_.trees))

    @abstractmethod
    def learn(self, table: Table) -> Tree:
        """Return a tree that predicts the table's labels from its features: the `Learner`.

        A leaf's counts are the sums of `table.cases` over its rows of each label; `leaf_of` makes
        the leaf. A table may have no features, and one leaf is a tree.
        A stump is `[Split(feature, threshold, 1, 2), low_leaf, high_leaf]`.
        """

    def fit(self, data: Dataset, *, progress: Progress | None = None) -> Self:
        """Learn from scratch. `progress` is called with the tables done and their number."""
        require_transitions(data)
        return self._train(data, self._options, progress)

    def update(self, data: Dataset, *, progress: Progress | None = None) -> Self:
        """Add transitions to `data_` and learn from all of them. A failure changes nothing.

        States that were started earlier keep the old model.
        """
        earlier = self.dynamics_
        require_transitions(data)
        options = self._options._replace(revising=earlier if self._revises else None)
        return self._train(earlier.data + data, options, progress)

    def repairer(self, kind: Kind) -> Repairer:
        """Return what gives `dynamics_` with this model's learner and options, as data grows."""
        make = representation_for(kind, self._options.sensors).repairer
        if make is None:
            raise InputError("a model of a GDL game does not learn in play; collect more and refit")
        return make(self.learn, self._guided(self._options))

    def explain(self) -> Explanation:
        """Return the game's rules in plain words, with their evidence, the most important first."""
        return self.dynamics_.explain()

    def tables(self) -> "dict[str, pd.DataFrame]":
        """Return what the learner was given, by target: features, `target` and `cases` a row."""
        data, options = self.dynamics_.data, self._guided(self._options)
        return representation_for(data.kind, options.sensors).training().tables(data, options)

    def start(self, seen: Observation, *, seed: int = 0, exploring: bool = False) -> AnyModelState:
        """Return a state of this model that shows `seen`; `seed` draws its random future.

        For a model of values, `seen` may be a mapping from the sensors' names to their values.
        Planners keep to the training data on such a state, unless it is for `exploring`.
        """
        state = self.dynamics_.start(seen, seed, exploring)
        sensors = self._options.custom_sensors
        if not sensors.names:
            return state
        assert isinstance(state, ModelState)  # or else `fit` has refused the sensors
        return CustomSensorState(state, sensors)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one file, which also holds the training transitions."""
        from fml.models.storage import write_model  # loads pyarrow

        if not self.can_be_saved:
            raise InputError(
                "a model file cannot hold your own estimator or sensors; "
                "save model.data_ in its place, and fit again"
            )
        write_model(as_path(path), self.learner, self.settings, self.dynamics_, overwrite)

    def _guided(self, options: FitOptions) -> FitOptions:
        return options._replace(guide=self.learn) if self._is_tree_free else options

    def _train(self, data: Dataset, options: FitOptions, progress: Progress | None) -> Self:
        training = representation_for(data.kind, options.sensors).training()
        self.dynamics_ = training.fit(
            data, self.learn, self._guided(options), progress or no_progress
        )
        return self


def require_choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; {suggest(value, choices)}")
    return value


def require_transitions(data: Dataset) -> None:
    require_kind("data", data, Dataset, "what fml.collect or fml.load_dataset returns")
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")
