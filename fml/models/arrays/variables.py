"""Read the training steps of a model of values or of a grid as the variables of one network.

A step is one row, so each symbol of a grid is represented by one cell: that which its tree thinks
most likely to change.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import AROUND, BLOCKS, EQUALS, HINGE, NEIGHBOUR
from fml.models.arrays.explain import ArrayWords
from fml.models.arrays.schema import REWARD, Schema
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.trends import trend_of
from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import (
    FIRST_SLICE,
    MOST_STEPS,
    Comparison,
    Variable,
    predicted,
    sampled_steps,
)
from fml.models.core.table import Array, Condition, Tree, tests_of
from fml.models.factored.schema import ENDING, RawFeature, Target
from fml_datasets.dataset import Dataset

_MOST_CELLS = 2**22  # of all steps together
_STAGES = {ENDING: "ending", REWARD: "reward"}


def variables_of(
    schema: Schema, trees: list[Tree], data: Dataset, custom: CustomSensors
) -> list[Variable]:
    """Which actions are legal is no part of a step, and gets no variable."""
    transitions = Transitions(data, custom)
    transitions.schema.wraps = schema.wraps
    transitions.remember(schema.history)
    reader = _Reader(schema, transitions)
    for target, tree in zip(schema.targets, trees, strict=True):
        if target.variable >= REWARD:
            reader.add(target, tree)
    return sorted(reader.variables, key=lambda it: it.stage != FIRST_SLICE)


class _Reader:
    """Collects variables in the order of a step. The features of one slot are one sensor."""

    def __init__(self, schema: Schema, data: Transitions) -> None:
        self._schema, self._data = schema, data
        largest = max(batch.states[0].size for batch in data.batches)
        most = MOST_STEPS if schema.space.sensors else min(MOST_STEPS, _MOST_CELLS // largest)
        self._steps = sampled_steps(len(data), max(1, most))
        self._always = np.ones(len(self._steps), bool)
        self.variables: list[Variable] = []
        self._sensors: dict[tuple[RawFeature, int | None], Variable] = {}  # round a symbol, if any
        self._targets: dict[int, Variable] = {}

    def add(self, target: Target, tree: Tree) -> None:
        words, variable = ArrayWords(self._schema, target), target.variable
        cells, old, new = self._results(target, tree)
        is_asked, stage = ~np.isnan(new), _STAGES.get(variable, "change")
        sensor = partial(self._sensor, words, stage, cells, is_asked)
        reads = {}
        for test in tests_of(tree):
            holds = partial(_holds, target.features[test.feature.raw], test.threshold)
            said = words.condition(~test), words.condition(test)
            reads[test] = Comparison(sensor(test.feature.raw), holds, said)
        name = f"change of {words.subject}" if variable >= 0 else words.subject
        if variable != ENDING and any(it.adds_trend for it in target.effects):
            added = Variable(name, stage, new - old, is_asked, "{:+.4g}".format, True)
            for it in reads.values():
                it.sensor.comparisons.append(it)
            causes = [*_trend_inputs(target, sensor), *(it.sensor for it in reads.values())]
            added.causes, added.is_binned = list(dict.fromkeys(causes)), True
        else:
            effects = list(map(words.effect, target.effects))
            labels = _labels(target, tree, reads, old, new) * is_asked
            added = Variable(name, stage, labels, is_asked, effects.__getitem__, True)
            added.tree, added.reads = tree, reads
        self._targets[variable] = added
        self.variables.append(added)

    def _results(self, target: Target, tree: Tree) -> tuple[Array | None, Array, Array]:
        """Return any cells that stand for a target, its old values, and the new ones or NaN."""
        data, steps, variable = self._data, self._steps, target.variable
        if variable < 0:
            new = data.endings if variable == ENDING else data.rewards
            return None, np.zeros(len(steps)), new[steps].astype(float)
        if self._schema.space.sensors:
            ((_, states, starts),) = data.batches
            return None, states[starts[steps], variable], states[starts[steps] + 1, variable]
        cells, new = np.zeros(len(steps), np.int64), np.full(len(steps), np.nan)
        for first, states, starts in data.batches:
            own = np.flatnonzero((steps >= first) & (steps < first + len(starts)))
            at, size = starts[steps[own] - first], states[0].size
            cells[own] = self._likeliest_cells(target, tree, steps[own], states[at])
            before, after = (states.reshape(-1, size)[it, cells[own]] for it in (at, at + 1))
            new[own] = np.where(before == variable, after, np.nan)
        return cells, np.full(len(steps), float(variable)), new

    def _likeliest_cells(self, target: Target, tree: Tree, steps: Array, boards: Array) -> Array:
        """Return for each board a cell of the target's symbol with the most chance to change."""
        board, row, column = np.nonzero(boards == target.variable)
        margins = (0, 0), (2, 2), (2, 2)
        wraps = self._schema.wraps
        padded = np.pad(boards, margins, "wrap") if wraps else np.pad(boards + 1, margins) - 1

        def neighbour(place: int) -> Array:
            return padded[board, row + 2 + layout.DOWN[place], column + 2 + layout.ACROSS[place]]

        def holds(test: Condition) -> Array:
            raw = target.features[test.feature.raw]
            if raw.test == AROUND:
                values = np.sum([neighbour(it) == raw.value for it in range(layout.RING)], axis=0)
            elif NEIGHBOUR <= raw.slot < BLOCKS:
                values = neighbour(raw.slot - NEIGHBOUR)
            elif raw.slot in (layout.ROW, layout.COLUMN):
                values = row if raw.slot == layout.ROW else column
            else:
                values = self._data.read([RawFeature(raw.slot)], steps)[board, 0]
            return _holds(raw, test.threshold, values)

        chances = np.full(boards.shape, -1.0)
        staying = predicted(tree, holds, len(board), len(target.effects))[:, 0]
        ties = 1e-9 * np.random.default_rng(0).random(len(board))
        chances[board, row, column] = 1 - staying + ties
        return np.asarray(chances.reshape(len(boards), np.prod(boards.shape[1:])).argmax(axis=1))

    def _sensor(
        self, words: ArrayWords, stage: str, cells: Array | None, is_asked: Array, place: int
    ) -> Variable:
        """Return the sensor of a target's feature, and add it if it is new."""
        target, raw = words.target, words.target.features[place]
        raw = (
            RawFeature(raw.slot, AROUND, raw.value) if raw.test == AROUND else RawFeature(raw.slot)
        )
        if raw.slot == layout.ENDED:
            return self._targets[ENDING]
        is_local = layout.ROW <= raw.slot < BLOCKS
        if (key := (raw, target.variable if is_local else None)) in self._sensors:
            return self._sensors[key]
        name, causes = words.parent(place), list[Variable]()
        if raw.slot == layout.MARGIN:
            causes = _trend_inputs(target, partial(self._sensor, words, stage, cells, is_asked))
            values = self._data.read(target.features, self._steps)
            values = trend_of(target.trend, target.features, values)
        else:
            values = self._data.read([raw], self._steps, cells if is_local else None)[:, 0]
            causes = self._causes(raw.slot)
        block = (raw.slot - BLOCKS) // self._schema.width
        is_later = raw.slot == layout.MARGIN or layout.NOW < block <= layout.LOST
        sensor = self._sensors[key] = Variable(
            f"{words.subject}: {name}" if is_local else name,
            stage if is_later else FIRST_SLICE,
            values,
            is_asked if is_local else ~np.isnan(values),
            partial(words.value, raw),
            causes=causes,
            is_optional=True,
        )
        self.variables.append(sensor)
        return sensor

    def _causes(self, slot: int) -> list[Variable]:
        """Return the target from which a slot is computed, and for a next value the old one."""
        width = self._schema.width
        block, index = divmod(slot - BLOCKS, width)
        if not layout.NOW < block <= layout.LOST:
            return []
        old = self._sensors.get((RawFeature(slot_of(layout.NOW, width, index)), None))
        causes = self._targets.get(index), old if block == layout.NEXT else None
        return [it for it in causes if it]


def _trend_inputs(target: Target, sensor: Callable[[int], Variable]) -> list[Variable]:
    places = dict.fromkeys(it for term in target.trend for it in term.factors)
    inputs = list(dict.fromkeys(map(sensor, places)))
    for it in inputs:
        it.is_binned = not it.is_target
    return inputs


def _holds(raw: RawFeature, threshold: float, values: Array) -> Array:
    """Make a test of a feature on the values of its sensor."""
    if raw.test == EQUALS:
        values = values == raw.value
    elif raw.test == HINGE:
        values = np.maximum(0, values - raw.value)
    return np.asarray(values > threshold)


def _labels(
    target: Target, tree: Tree, reads: dict[Condition, Comparison], old: Array, new: Array
) -> Array:
    """Return the effect that gives each new value; of several, the one that the tree predicts."""

    def holds(test: Condition) -> Array:
        return reads[test].holds(reads[test].sensor.values)

    results = np.column_stack([it.amount + old * it.adds_old for it in target.effects])
    chances = predicted(tree, holds, len(old), len(target.effects))
    return np.asarray((np.isclose(results, new[:, None], 0, 1e-6) * (1 + chances)).argmax(axis=1))
