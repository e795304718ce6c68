"""The dynamics of a world of screens, and their states, which wrap those of its grids."""

from functools import cached_property
from typing import Any, Self

from fml.models.arrays.state import ArrayDynamics
from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.core.state import ModelState, refuse_fluents, require_observation
from fml.models.core.table import Tree
from fml.models.screens.drawing import redrawn
from fml.models.screens.reading import Reader, recast
from fml.models.screens.schema import Schema
from fml.models.tracked.offsets import offsets_of
from fml.models.tracked.state import TrackedDynamics
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.state import Observable
from fml_engine.contract.tiles import cropped, cut, numbers_of

GridDynamics = TrackedDynamics | ArrayDynamics


class ScreenDynamics(Dynamics):
    """A model of grids, with the sprites that make those of a screen."""

    kind = "arrays"
    schema: Schema

    def __init__(
        self,
        schema: Schema,
        trees: list[Tree],
        data: Dataset,
        fitted: tuple[Reader, GridDynamics] | None = None,
    ) -> None:
        self.schema, self.trees, self.data, self._fitted = schema, trees, data, fitted
        self.reader = fitted[0] if fitted else Reader(schema.atlas)

    @cached_property
    def of_grids(self) -> GridDynamics:
        if self._fitted:
            return self._fitted[1]
        grids, schema = Dataset(map(self.reader.episode, self.data.episodes)), self.schema
        if schema.of_tracks:
            return TrackedDynamics(schema.of_tracks, self.trees, grids)
        assert schema.of_cells
        return ArrayDynamics(schema.of_cells, self.trees, grids)

    def start(self, seen: Observation, seed: int, exploring: bool) -> "ScreenState":
        refuse_fluents(seen)
        require_observation(seen)
        inner = self.of_grids.start(self.reader.observation(seen), seed, exploring)
        return ScreenState(self.reader, inner, seen)

    def explain(self) -> Explanation:
        return self.of_grids.explain()

    def network(self, name: str) -> Any:
        return self.of_grids.network(name)

    def variables(self, custom: CustomSensors) -> list[Variable]:
        return self.of_grids.variables(custom)


class ScreenState(Observable):
    """Takes and shows screens. Planners search the state of its grid, which draws none."""

    def __init__(self, reader: Reader, inner: ModelState, seen: Observation) -> None:
        self.reader, self.inner, self.last_seen = reader, inner, seen
        self.action_names = inner.action_names

    @property
    def evidence(self) -> float:
        return self.inner.evidence

    @property
    def dynamics(self) -> Dynamics:
        dynamics: Dynamics = self.inner.dynamics
        return dynamics

    @property
    def corrections(self) -> int:
        return self.inner.corrections

    def step(self, action: str) -> None:
        self.inner.step(action)

    def copy(self, seed: int | None = None) -> Self:
        return type(self)(self.reader, self.inner.copy(seed), self.last_seen)

    def for_planning(self) -> ModelState:
        return self.inner.for_planning()

    def cases(self) -> dict[str, int]:
        return self.inner.cases()

    def outside(self) -> dict[str, float]:
        return self.inner.outside()

    def observe(self, hidden: bool = False) -> Observation:
        return self._drawn(self.inner.observe())

    def predict(self, action: str, *later: str) -> Observation:
        return self._drawn(self.inner.predict(action, *later))

    def follow(self, action: str, seen: Observation) -> None:
        require_observation(seen)
        self.inner.follow(action, self.reader.observation(seen))
        self.last_seen = seen

    def _drawn(self, grid: Observation) -> Observation:
        """Draw what has changed since the last real screen over that."""
        real, space = self.last_seen, space_of(self.last_seen)
        assert space.layout
        assert real.screen is not None
        lattice, last = (space.tile, space.layout.corner), self.reader.observation(real)
        old, new = ((it.grid, offsets_of(it)) for it in (last, grid))
        whole = redrawn(self.reader.atlas, cut(real.screen, *lattice), old, new)  # type: ignore[arg-type]
        screen = cropped(whole, *lattice, real.screen.shape)
        numbers = numbers_of(cut(screen, *lattice))
        return recast(grid, Observation, screen=screen, grid=numbers, space=space)
