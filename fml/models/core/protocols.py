"""The three parts of a model, each of which can be exchanged without a change to the others.

A `Representation` turns the transitions of one kind of observation into a table for each target.
A `Learner` turns each table into a tree. The trees and their schema are the `Dynamics`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.explanation import Explanation
from fml.models.core.relatedness import World
from fml.models.core.state import AnyModelState
from fml.models.core.table import Table, Tree
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import ACTIONS, Kind, Observation
from fml_engine.contract.state import Game

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[int, int], None]
"""Is called with the number of targets that are learned, and the number of all."""
Learner = Callable[[Table], Tree]
"""Learns the distribution of one target's labels given its features."""


def no_progress(done: int, total: int) -> None:
    """The `Progress` that reports to nobody."""


class Dynamics(Protocol):
    """A fitted model, ready to play. A model file holds its `schema`, `trees` and `data`."""

    kind: ClassVar[Kind]  # of the observations that its states show
    schema: Any  # a msgspec struct that says what the trees' features and labels mean
    trees: list[Tree]  # one for each target
    data: Dataset  # the transitions that it was fitted on

    @property
    def train_levels(self) -> tuple[int, ...]:
        return self.data.levels

    def start(self, seen: Observation, seed: int, exploring: bool) -> AnyModelState:
        """Return a state that shows `seen`. Unless `exploring`, planners keep to the data on it."""

    def explain(self) -> Explanation: ...

    def network(self, name: str) -> Any:
        """Return the pgmpy network of a type, a sensor, a symbol or a fluent."""

    def variables(self, custom: CustomSensors) -> list[Variable]:
        """Read the training steps as the sensors and targets of the whole model's network."""


class FitOptions(NamedTuple):
    """The options of a model that concern its representation and not its learner."""

    sensors: str  # "staged", "published", "local", "objects" or "history"
    custom_sensors: CustomSensors
    estimator: Any = None  # predicts in place of the trees, which still give rules and evidence
    revising: Dynamics | None = None  # fitted on the first part of the data; its rules may be kept
    actions: tuple[str, ...] = ACTIONS  # of objects, as their schema has them
    block: int = 10  # the pixels that a cell has for the objects which are tracked in a grid
    guide: Learner | None = None
    """Fits the drafts that come before the tables, if no decision tree is to help to make those.

    Features and codings are then judged by `induction.contingency`.
    """


class Training(Protocol):
    """A package's module `training`, which loads pandas and scikit-learn."""

    def fit(
        self, data: Dataset, learner: Learner, options: FitOptions, progress: Progress
    ) -> Dynamics: ...

    def tables(self, data: Dataset, options: FitOptions) -> "dict[str, pd.DataFrame]":
        """Return what `fit` gives the learner, by the name of the target."""


class Repairer(Protocol):
    """Keeps a model up to date with a dataset that grows, at less cost than fitting it anew."""

    outgrown: bool  # the data shows what no repair can give the model, such as a new kind of effect

    def fit(self, data: Dataset) -> Dynamics:
        """Learn from scratch, as `Training.fit` does."""

    def repair(self, data: Dataset) -> Dynamics | None:
        """Fit again the submodels that are wrong on what `data` adds to that of the last call.

        Its last episode may have become longer. None means that only `fit` will do.
        """


class Representation(NamedTuple):
    """How one kind of observation is modelled. `representations.py` has one for each kind."""

    name: str  # in a model file
    version: int  # raise it if a stored schema or tree would be read differently
    schema_type: type
    training: Callable[[], Training]
    """Imports the code that fits, which a loaded model can play without."""
    load: Callable[[Any, list[Tree], Dataset], Dynamics]
    """Returns the dynamics of a stored schema, its trees and its data."""
    first_problem: Callable[[Any, list[Tree]], str | None]
    """Says what is wrong with a stored schema and its trees, if anything is."""
    difference: Callable[[Sequence[Any], World], str | None]
    """Says why the episodes of one game are not of a world, if they are not.

    It returns None for a world of another kind of observation, which `Dynamics.start` refuses.
    """
    other_starts: Callable[[Game, int, Observation], Iterable[Observation]] = lambda *_: ()
    """Gives further first observations of a level, if `difference` needs more than one."""
    repairer: Callable[[Learner, FitOptions], Repairer] | None = None
