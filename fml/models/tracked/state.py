"""The dynamics of tracked objects, and their states, which take and show grids."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.core.readout import Drawing, Readout
from fml.models.core.state import refuse_fluents, require_grid, require_observation
from fml.models.core.table import Tree
from fml.models.objects.compiled.drawing.grid import draw
from fml.models.objects.state import ObjectDynamics, ObjectState
from fml.models.tracked.drawing import Painter, trails_of
from fml.models.tracked.episodes import tracked
from fml.models.tracked.offsets import OffsetObservation, offsets_of
from fml.models.tracked.schema import Scale, Schema
from fml.models.tracked.tracker import Tracker
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import index_of


class TrackedDynamics(Dynamics):
    """A model of objects, with the tracking that finds those in a grid."""

    kind = "arrays"
    schema: Schema

    def __init__(
        self,
        schema: Schema,
        trees: list[Tree],
        data: Dataset,
        objects: ObjectDynamics | None = None,
    ) -> None:
        self.schema, self.trees, self.data, self._objects = schema, trees, data, objects

    @cached_property
    def objects(self) -> ObjectDynamics:
        if self._objects:
            return self._objects
        seen = Dataset(tracked(self.schema.tracking, it) for it in self.data.episodes)
        return ObjectDynamics(self.schema.objects, self.trees, seen)

    @cached_property
    def _untried(self) -> frozenset[str]:
        episodes = self.data.episodes
        played = {it.space.actions[at] for it in episodes for at in np.unique(it.actions)}
        return frozenset(self.schema.tracking.space.actions) - played

    def start(self, seen: Observation, seed: int, exploring: bool) -> "TrackedState":
        refuse_fluents(seen)
        state = TrackedState(self, seen, seed)
        if not exploring:
            state.untried = self._untried
        return state

    def explain(self) -> Explanation:
        return self.objects.explain()

    def network(self, name: str) -> Any:
        return self.objects.network(name)

    def variables(self, custom: CustomSensors) -> list[Variable]:
        return self.objects.variables(custom)


class TrackedState(ObjectState):
    """Planners search it as a state of objects. Its actions have the names of the world's."""

    def __init__(self, dynamics: TrackedDynamics, seen: Observation, seed: int) -> None:
        self._tracking = tracking = dynamics.schema.tracking
        tracking.space.require_channels_of(getattr(seen, "space", None))
        self._tracker, self._score = Tracker(tracking, _grid_of(seen), offsets_of(seen)), seen.score
        if seen.last_action in tracking.actions:
            self._tracker.played = tracking.actions.index(seen.last_action)
        self._names = tuple(
            it or label for it, label in zip(tracking.actions, tracking.labels, strict=True)
        )
        objects, shown = dynamics.objects, self._as_objects(seen)
        self.has_outcomes = objects.knows_a_win or any(tracking.shown_outcomes)
        super().__init__(objects, shown, seed, objects.priors_at(seen.tick), self._names)
        self._trails = trails_of(self._tracker, shown.objects, seen.tick)
        self._painter = self._new_painter()

    def _new_painter(self) -> Painter:
        names = [it.name for it in self._setting.schema.types]
        return Painter(self._tracker, names, self._setting.scenery)

    @property
    def can_wait(self) -> bool:
        """Only where an outcome counts, since elsewhere time may cost reward."""
        return bool(self._tracking.actions[0]) and any(self._tracking.shown_outcomes)

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real world showed after `action`."""
        pressed, grid = index_of(action, self._names), _grid_of(seen)
        if grid.shape != self._tracker.shape:
            raise InputError("the grid has changed its size; call model.start(seen) for a new one")
        self._tracker = self._tracker.copy()  # which the state's copies share
        self._tracker.step(grid, pressed, offsets_of(seen))
        shown, setting = self._as_objects(seen), self._setting
        super().follow(self._names[self._tracker.played], shown)
        self.header.last_action, self._score = pressed, seen.score
        self._trails = trails_of(self._tracker, shown.objects, seen.tick)
        if self._setting is not setting:  # as it is after any new type
            self._painter = self._new_painter()

    def step(self, action: str) -> None:
        """The trail of what bounces is where that was, which drawing each tick keeps track of."""
        super().step(action)
        if len(self._trails):
            self._trails = self._trails.copy()  # which the state's copies share
            self._painter.draw(self.buffer, self._trails)

    def readout(self) -> Readout:
        tracking, painter, plain = self._tracking, self._painter, super().readout()
        scales = {name: tracking.scales.get(name, Scale()) for name in plain.scales}
        return plain._replace(
            drawing=Drawing(draw, painter.legend, painter.canvas_bytes, self._trails),
            scales={name: (it.zero, it.unit) for name, it in scales.items()},
            outcomes=tracking.shown_outcomes,
        )

    def observe(self, hidden: bool = False) -> Observation:
        """Return the state as a grid."""
        seen, tracking = super().observe(), self._tracking
        won, lost = tracking.shown_outcomes
        grid, offsets = self._painter.draw(self.buffer, self._trails.copy())
        return OffsetObservation(
            tick=seen.tick,
            last_action=seen.last_action if seen.tick else "NIL",
            actions=seen.actions,
            score=seen.score,
            done=seen.done,
            truncated=seen.truncated,
            outcome=seen.outcome and (won if seen.outcome == "win" else lost),
            resources=tracking.values(seen.resources),
            grid=grid,
            offsets=offsets,
            space=tracking.space,
        )

    def _as_objects(self, seen: Observation) -> Observation:
        tracker, tracking = self._tracker, self._tracking
        offered = seen.actions or tracking.space.actions
        if not (legal := tuple(it for it in offered if it in tracking.space.actions)):
            raise InputError(
                f"the model knows the actions {', '.join(tracking.space.actions)}, and this world "
                f"has {', '.join(offered)}; fit it on data that names them alike"
            )
        outcome = seen.outcome
        if seen.done and not seen.truncated:
            outcome = tracking.outcome_of(outcome, seen.score - self._score)
        return replace(
            seen,
            objects=tracker.objects,
            type_names=tuple(it.name for it in tracker.types),
            categories=tuple(it.category for it in tracker.types),
            width=tracker.shape[1] * tracking.block,
            height=tracker.shape[0] * tracking.block,
            block_size=tracking.block,
            last_action=self._names[tracker.played],
            actions=() if seen.done else legal,
            outcome=outcome,
            resources=dict(tracking.counted(seen.resources)),
            grid=None,
        )


def _grid_of(seen: Observation) -> np.ndarray:
    require_observation(seen)
    grid = np.asarray(seen.grid)
    require_grid(grid, seen)
    return grid.astype(np.int64)
