"""Read the training steps of a model of a GDL game as the variables of one network."""

from functools import partial
from itertools import pairwise

import numpy as np

from fml.models.core.dependency_model.variables import (
    FIRST_SLICE,
    Comparison,
    Variable,
    sampled_steps,
)
from fml.models.core.table import Array, Tree, tests_of
from fml.models.factored.schema import ENDING, Target
from fml.models.fluents.explain import FluentWords
from fml.models.fluents.patterns import holding
from fml.models.fluents.schema import Schema, goal_variable
from fml_datasets.dataset import Dataset


def variables_of(schema: Schema, trees: list[Tree], data: Dataset) -> list[Variable]:
    """Which moves are legal is no part of a step, and gets no variable."""
    reader = _Reader(schema, data)
    for target, tree in zip(schema.targets, trees, strict=True):
        if target.variable < len(schema.fluents):
            reader.add(target, tree)
    return sorted(reader.variables, key=lambda it: it.stage != FIRST_SLICE)


class _Reader:
    """A role's move is one sensor. The ending and the goals read the state after the step."""

    def __init__(self, schema: Schema, data: Dataset) -> None:
        pairs = [pair for episode in data.episodes for pair in pairwise(episode.turns)]
        earlier, self._later = zip(*(pairs[it] for it in sampled_steps(len(pairs))), strict=True)
        self._before, self._after = (
            np.array(
                [[it in held for it in schema.fluents] for held in (set(t.fluents) for t in turns)]
            )
            for turns in (earlier, self._later)
        )
        self._schema, self._always = schema, np.ones(len(earlier), bool)
        self._patterns = holding(schema.patterns, self._after.astype(np.int8))
        self._changes: dict[int, Variable] = {}
        self._sensors: dict[tuple[str, str], Variable] = {}
        self.variables: list[Variable] = []

    def add(self, target: Target, tree: Tree) -> None:
        words, variable, is_asked = FluentWords(self._schema, target), target.variable, self._always
        ended = np.array([bool(it.goals) for it in self._later])
        if variable >= 0:
            old, new = self._before[:, variable], self._after[:, variable]
            name, stage = f"change of {words.subject}", "change"
            labels = np.where(old == new, 0, 2 - new)
        elif variable == ENDING:
            name, stage, labels = words.subject, "ending", ended.astype(np.int64)
        else:
            role, goals = goal_variable(0) - variable, [it.amount for it in target.effects[1:]]
            labels = np.array(
                [1 + goals.index(it.goals[role]) if it.goals else 0 for it in self._later]
            )
            name, stage, is_asked = words.subject, "goals", ended
        effects = list(map(words.effect, target.effects))
        added = Variable(name, stage, labels, is_asked, effects.__getitem__, True, tree=tree)
        for test in tests_of(tree):
            sensor, value = self._reading(words, test.feature.raw)
            said = words.condition(~test), words.condition(test)
            added.reads[test] = Comparison(sensor, partial(np.equal, value), said)
        added.causes = [self._changes[ENDING]] if variable < ENDING else []
        self._changes[variable] = added
        self.variables.append(added)

    def _reading(self, words: FluentWords, place: int) -> tuple[Variable, object]:
        """Return the sensor of a feature, and the value at which the feature holds."""
        schema, extra = self._schema, place - len(self._schema.fluents)
        if extra < 0:
            return self._fluent(place, words.target.variable < 0), True
        if words.target.variable < 0:
            read = sorted(
                {it for pattern in schema.patterns[extra] for it, _ in pattern.conditions}
            )
            causes = [self._fluent(it, True) for it in read]
            return self._sensor(
                words.parent(place), "ending", self._patterns[:, extra] > 0, causes
            ), True
        role, move = schema.player_moves[extra]
        moves = np.array([it.moves[role] for it in self._later])
        return self._sensor(f"move of {schema.roles[role]}", FIRST_SLICE, moves, []), move

    def _fluent(self, place: int, is_next: bool) -> Variable:
        name = self._schema.fluents[place]
        old = self._sensor(name, FIRST_SLICE, self._before[:, place], [])
        if not is_next:
            return old
        return self._sensor(
            f"next {name}", "ending", self._after[:, place], [old, self._changes[place]]
        )

    def _sensor(self, name: str, stage: str, values: Array, causes: list[Variable]) -> Variable:
        if (name, stage) not in self._sensors:
            sensor = Variable(
                name, stage, values, self._always, _word, causes=causes, is_optional=True
            )
            self._sensors[name, stage] = sensor
            self.variables.append(sensor)
        return self._sensors[name, stage]


def _word(value: bool | str) -> str:
    return value if isinstance(value, str) else str(value).lower()
