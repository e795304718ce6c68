"""The dynamics of values or of a grid, and the states that they start."""

import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from fml.models.arrays.cells import as_grids, grid_of, with_objects
from fml.models.arrays.compiled.layout import (
    MAX_FEATURES,
    NO_ACTION,
    SLOTS,
    THE_ACTION,
    WORLD_BYTES,
    Array,
)
from fml.models.arrays.compiled.step import (
    describe,
    list_actions,
    position_hash,
    remember,
    step,
    withhold,
    world_of,
)
from fml.models.arrays.context import build_context, make_pessimistic
from fml.models.arrays.explain import ArrayWords
from fml.models.arrays.schema import Schema
from fml.models.arrays.support import Support, outside, support_of
from fml.models.arrays.validation import first_problem
from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.failed_steps import FailedSteps
from fml.models.core.readout import Readout
from fml.models.core.state import (
    ModelState,
    refuse_fluents,
    require_grid,
    require_observation,
    untried_actions,
)
from fml.models.core.table import Tree
from fml.models.factored.explain import FactoredDynamics
from fml.models.factored.schema import Target
from fml_datasets.dataset import Dataset
from fml_engine.contract.compiled.callbacks import Callee, raise_pending, register
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.compiled.interface import Interface, as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.observation import OUTCOMES, Observation, space_of
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.space import MAX_MAGNITUDE, Space

_SUPPORT_LOCK = threading.Lock()  # episodes on threads share a model
_TRUTHS = {"true": 1, "false": 0}


class ArrayDynamics(FactoredDynamics):
    """A fitted model of values or of a grid, ready to play."""

    kind = "arrays"
    schema: Schema

    def __init__(
        self,
        schema: Schema,
        trees: list[Tree],
        data: Dataset,
        estimators: Mapping[int, Callee] | None = None,
    ) -> None:
        """`estimators` predict in place of some trees, by the number of the target."""
        if problem := first_problem(schema, trees):
            raise InputError(f"the model has {problem}; give it fewer sensors")
        self.schema, self.trees, self.data, self._estimators = schema, trees, data, estimators or {}
        self._handles = {number: register(it) for number, it in self._estimators.items()}
        self.context = build_context(schema, trees, self._handles)
        self._pessimism: tuple[Support, Bytes] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process lays out its own context, which is large and holds handles."""
        return type(self), (self.schema, self.trees, self.data, self._estimators)

    def pessimism(self) -> tuple[Support, Bytes]:
        """Return the support of the training data, and the context that planners step in."""
        with _SUPPORT_LOCK:
            if self._pessimism is None:
                data = as_grids(self.data) if self.schema.categories else self.data
                support = support_of(self.schema, None if self._estimators else self.trees, data)
                context = build_context(self.schema, self.trees, self._handles)
                make_pessimistic(context, support)
                self._pessimism = support, context
        return self._pessimism

    @cached_property
    def _untried(self) -> frozenset[str]:
        """Only where cells stand for objects; otherwise `pessimism` counts each action's cases."""
        return frozenset() if self.schema.categories is None else untried_actions(self.data)

    def start(
        self, seen: Observation | Mapping[str, Any], seed: int, exploring: bool
    ) -> "ArrayState":
        refuse_fluents(seen)
        if isinstance(seen, Mapping) and self.schema.space.sensors:
            seen = _observation_of(seen, self.schema.space)
        state = ArrayState(self, seen, seed, exploring)  # type: ignore[arg-type]
        if not exploring:
            state.untried = self._untried
        return state

    def words_for(self, target: Target) -> ArrayWords:
        return ArrayWords(self.schema, target)

    def variables(self, custom: CustomSensors) -> list[Variable]:
        from fml.models.arrays.variables import variables_of  # loads pandas

        return variables_of(self.schema, self.trees, self.data, custom)


def _items_of(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Name the items of a vector `obs` as a log's reader does: `obs_0`, `obs_1` and so on."""
    for name, value in given.items():
        if isinstance(value, list | tuple | np.ndarray) and np.ndim(value):
            yield from ((f"{name}_{at}", it) for at, it in enumerate(value))
        else:
            yield name, value


def _observation_of(given: Mapping[str, Any], space: Space) -> Observation:
    """Make an observation of values by name. Names match in any case, and numbers may be text."""
    sensors = {sensor.name.casefold(): sensor for sensor in space.sensors}
    given = dict(_items_of(given))
    by_key = {str(name).casefold(): value for name, value in given.items()}
    for name in given:
        if str(name).casefold() not in sensors:
            names = (sensor.name for sensor in space.sensors)
            raise InputError(f"the model has no sensor {name!r}; {suggest(name, names)}")
    values = []
    for key, sensor in sensors.items():
        if key not in by_key:
            raise InputError(f"the state lacks the sensor {sensor.name!r}; give it a value")
        text = str(value := by_key[key]).strip()
        if sensor.labels and text not in sensor.labels:
            raise InputError(f"{sensor.name} was never {value!r}; {suggest(text, sensor.labels)}")
        number = value if isinstance(value, Real) else _TRUTHS.get(text.lower(), text)
        try:
            values.append(sensor.labels.index(text) if sensor.labels else float(number))
        except ValueError:
            raise InputError(f"{sensor.name} is {value!r}; give a number") from None
    return Observation(values=np.array(values, float), actions=(), space=space)


class ArrayState(ModelState):
    """A state whose buffer is a `World` record, followed by the values or cells."""

    dynamics: ArrayDynamics
    interface = Interface(step, copy_used, position_hash, describe)
    kind = "arrays"
    _failed = FailedSteps()

    def __init__(
        self, dynamics: ArrayDynamics, seen: Observation, seed: int, exploring: bool
    ) -> None:
        self._exploring = exploring
        self.dynamics, self._schema, self.context = dynamics, dynamics.schema, dynamics.context
        self.action_names, self._space = dynamics.schema.space.actions, dynamics.schema.space
        self._symbols = np.array(dynamics.schema.symbols, np.int32)  # unseen ones at the end
        self._categories = dynamics.schema.categories
        numbers = self._read(seen)
        reals = 2 * numbers.size + SLOTS + MAX_FEATURES
        self.buffer = np.zeros(WORLD_BYTES + 8 * reals, np.uint8)
        world = world_of(self.buffer)
        world.header.used, world.header.avatar_cell = WORLD_BYTES + 8 * numbers.size, -1
        world.rows, world.columns = np.atleast_2d(numbers).shape
        reseed(world.header.generator, derive_seed(seed, "learned state"))
        self._begin_history(seen, numbers)
        self._adopt(seen, numbers)

    def _begin_history(self, seen: Observation, numbers: Array) -> None:
        """Of the past only the last action shows. Before that, the world stood still."""
        world, history, names = world_of(self.buffer), self._schema.history, self.action_names
        world.first_remembered = first = len(self._schema.custom_sensors)
        world.end_remembered = first + len(history)
        knows_last = seen.tick and seen.last_action in names
        for place, it in enumerate(history, first):
            if it.source != THE_ACTION:
                world.custom[place] = numbers[it.source]
            elif it.steps == 1 and knows_last:
                world.custom[place] = names.index(seen.last_action)
            else:
                world.custom[place] = NO_ACTION

    @property
    def _numbers(self) -> Array:
        """The values, or the cells row by row."""
        return self.buffer[WORLD_BYTES : self.header.used].view(np.float64)

    @property
    def reward_spread(self) -> float:
        """The highest reward of training less the lowest; if they are alike, at least 1."""
        return self.dynamics.pessimism()[0].spread

    def cases(self) -> dict[str, int]:
        """Return how many training transitions tried each legal action in a state like this."""
        counts = world_of(self._pessimistic().buffer).cases
        is_inside = not self.outside()
        legal, names = self.legal_actions, self.action_names
        return {it: int(counts[names.index(it)]) if is_inside else 0 for it in legal}

    def outside(self) -> dict[str, float]:
        """Return the sensors that are outside the training data, and the nearest value in it."""
        nearest = outside(self.dynamics.pessimism()[0], self._numbers)
        return {self._space.sensors[sensor].name: value for sensor, value in nearest.items()}

    def for_planning(self) -> Self:
        """Return a twin that keeps to the data and avoids failed steps, unless it is exploring."""
        if self._categories:
            return self._withhold_in(super().for_planning().copy())
        twin = self.copy() if self._exploring else self._pessimistic(withholds=True)
        world_of(twin.buffer).is_planning = True
        return twin

    def offering_only(self, action: str) -> Self:
        """Return a twin that offers no other action for its next step, and all again after it."""
        twin, number = self.copy(), self.action_names.index(action)
        world = world_of(twin.buffer)
        others = set(self.legal_actions) - {action}
        world.unlisted |= sum(1 << self.action_names.index(it) for it in others)
        world.header.actions[0], world.header.action_count, world.predicts_legal = number, 1, False
        return twin

    def _withhold_in(self, twin: Self) -> Self:
        """Let a twin, at any depth, not offer the latest steps that keep failing."""
        world_of(twin.buffer).withheld_count = 0
        for digest, action in reversed(self._failed.withheld):
            withhold(twin.buffer, digest, self.action_names.index(action))
        return twin

    def _pessimistic(self, withholds: bool = False) -> Self:
        twin = self._withhold_in(self.copy()) if withholds else self.copy()
        twin.context = self.dynamics.pessimism()[1]
        world_of(twin.buffer).predicts_legal = False  # they stay as this state has them
        list_actions(twin.context, twin.buffer)
        return twin

    def action_index(self, action: str) -> int:
        """Return the number of an action. In a VGDL game, one that the avatar lacks acts as NIL."""
        index = super().action_index(action)
        return 0 if self._categories and action not in self.legal_actions else index

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real world showed after `action`."""
        number = self.action_index(action)
        numbers, world = self._read(seen), world_of(self.buffer)
        if np.atleast_2d(numbers).shape != (world.rows, world.columns):
            raise InputError("the grid has changed its size; call model.start(seen) for a new one")
        before, shows_last_seen = self.copy(), world.header.tick == self._seen_tick
        if self._schema.history and (shows_last_seen or world.header.tick != seen.tick):
            remember(self.context, self.buffer, number)  # or else `step` has taken this step
        self._adopt(seen, numbers)
        if shows_last_seen and not self._exploring:
            tried = position_hash(before.context, before.buffer), str(action)
            last, self._failed = self._failed, self._failed.after(tried, before, self.observe())
            self.corrections += self._failed.withheld != last.withheld

    def observe(self, hidden: bool = False) -> Observation:
        world, numbers, names = world_of(self.buffer), self._numbers, self.action_names
        header, grid = world.header, None
        if not self._space.sensors:
            grid = self._symbols[numbers.astype(int)].reshape(world.rows, world.columns)
        seen = Observation(
            tick=int(header.tick),
            last_action=names[header.last_action] if header.tick else "NIL",
            actions=() if header.done else self.legal_actions,
            score=float(header.score),
            done=bool(header.done),
            truncated=bool(header.truncated),
            outcome=OUTCOMES[int(header.outcome)],
            values=numbers.copy() if grid is None else None,
            grid=grid,
            resources={} if self._categories else dict(self._resources),
            space=self._space,
        )
        return with_objects(seen, self._categories, self._block) if self._categories else seen

    def readout(self) -> Readout:
        symbols = None if self._space.sensors else self._symbols
        return Readout(
            symbols=symbols, cells_at=WORLD_BYTES, waits_if_illegal=bool(self._categories)
        )

    def can_read(self, shown: Array) -> bool:
        """Tell whether `predict_from` takes these: values, or grids of symbols that it knows.

        It takes none for a model that remembers earlier steps.
        """
        return not (self._categories or self._schema.history) and bool(
            self._space.sensors or np.isin(shown, self._symbols).all()
        )

    def predict_from(
        self, shown: Array, source: Space, actions: Array
    ) -> tuple[Array, Array, Array]:
        """Return the likeliest states, the returns and the endings after [cases, steps] of actions.

        `shown` has a state for each case, in which its first action is legal.
        The results are [cases, values or cells].
        """
        from fml.models.arrays.compiled.rollouts import roll_out  # compiles

        places = (
            self._space.converted(shown, source) if self._space.sensors else self._places(shown)
        )
        numbers = np.array(places, float, order="C").reshape(len(actions), len(self._numbers))
        start, results = self.copy(), np.zeros((len(actions), 2))
        start.take_likeliest()
        start.header.action_count = count = len(self.action_names)
        start.header.actions[:count] = range(count)
        given = self.context, start.buffer, np.empty_like(start.buffer)
        roll_out(as_arguments(step)[0], *given, numbers, np.ascontiguousarray(actions), results)
        raise_pending()
        after = numbers if self._space.sensors else self._symbols[numbers.astype(int)]
        return after, results[:, 0], results[:, 1] > 0

    def take_likeliest(self) -> None:
        world_of(self.buffer).likeliest = True

    def set_custom(self, names: Sequence[str], values: Sequence[float]) -> None:
        world = world_of(self.buffer)
        world.custom[: len(values)] = values
        if world.predicts_legal and self._schema.has_masks:
            list_actions(self.context, self.buffer)

    def _read(self, seen: Observation) -> Array:
        """Return an observation's values, or its cells as places among the symbols."""
        require_observation(seen)
        self._block, self._resources = seen.block_size, seen.resources  # cells do not predict those
        if self._space.sensors:
            if seen.values is None:
                raise InputError("the model was fitted on values, and this world shows none")
            source, values = space_of(seen), np.ravel(np.asarray(seen.values, float))
            if len(values) != len(source.sensors) or not abs(values).max() < MAX_MAGNITUDE:
                raise InputError(f"the values are {values!r:.80}; give each sensor a finite one")
            return values if source is self._space else self._space.converted(values, source)
        if seen.grid is None and self._categories and len(seen.objects):
            names = dict(self._space.symbols)
            grid = grid_of(seen, names)
            self._space = replace(self._space, symbols=names)
            categories = dict(zip(seen.type_names, seen.categories, strict=True))
            self._categories = self._categories | categories
        else:
            self._space.require_channels_of(seen.space)
            grid = np.asarray(seen.grid)
        require_grid(grid, seen)
        unseen = np.setdiff1d(grid, self._symbols).astype(np.int32)
        for name in map(self._space.symbol, unseen.tolist()):
            warnings.warn(f"symbol {name!r} was never seen in training, so it stays", stacklevel=1)
        self._symbols = np.concatenate([self._symbols, unseen])
        return self._places(grid)

    def _places(self, grid: Array) -> Array:
        order = np.argsort(self._symbols)
        return order[np.searchsorted(self._symbols, grid.astype(np.int32), sorter=order)]

    def _adopt(self, seen: Observation, numbers: Array) -> None:
        """Take over an observation, whose values or cells are `numbers`."""
        header, names = self.header, self.action_names
        self._numbers[:] = numbers.ravel()
        legal = tuple(it for it in dict.fromkeys(seen.actions) if it in names)
        if seen.actions and not legal:
            raise InputError(
                f"the model knows the actions {', '.join(names)}, and this world has "
                f"{', '.join(seen.actions)}; fit it on data that names them alike"
            )
        header.tick, header.action_count = seen.tick, len(legal)
        header.actions[: len(legal)] = list(map(names.index, legal))
        self._adopt_header(seen, names.index(seen.last_action) if seen.last_action in names else 0)
        world, self._seen_tick = world_of(self.buffer), seen.tick
        world.unlisted = 0
        world.predicts_legal = not legal and not self._categories
        likeliest, world.likeliest = world.likeliest, True
        list_actions(self.context, self.buffer)
        world.likeliest = likeliest
