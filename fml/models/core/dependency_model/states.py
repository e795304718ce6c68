"""Give each variable a few named states."""

import math
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from fml.models.core.dependency_model.variables import Comparison, Variable
from fml.models.core.table import Array, Condition, Split, leaves_of

NOT_READ = "not read"
_MOST_STATES = 24  # of a sensor
_SMALL_TABLE = 2**12  # rows; the sensors of a larger one keep only what the trees tell apart
_SENSOR_BINS, _TARGET_BINS = 4, 8


class States(NamedTuple):
    names: list[str]
    codes: Array  # [steps]: places in `names`
    labels: Array | None = None  # [states], of a tree

    @property
    def vary(self) -> bool:
        """Whether the steps in which it is read differ."""
        return len(self.names) - (self.names[-1] == NOT_READ) > 1


def tests_that_vary(target: Variable) -> dict[Condition, Comparison]:
    """Return the tests of a tree, but for those that one answer of its steps makes idle.

    A tree that several types share asks for the type, and what it then reads concerns only some.
    """
    tests, reached = {}, {0}
    for index, node in enumerate(target.tree or ()):
        if isinstance(node, Split) and index in reached:
            sensor, holds, _ = test = target.reads[node.test]
            answers = np.unique(holds(sensor.values[target.is_read])).tolist()
            reached |= {node.high if it else node.low for it in answers}
            if len(answers) > 1:
                tests[node.test] = test
    return tests


def states_of(variables: list[Variable]) -> dict[Variable, States]:
    """A sensor keeps its values if they are few, and else has a state for each way to be read."""
    counts = {it: len(np.unique(it.values[it.is_read])) for it in variables}
    tests, coarse = defaultdict[Variable, list[Comparison]](list), set[Variable]()
    for target in variables:
        read = tests_that_vary(target).values()
        for test in read:
            tests[test.sensor].append(test)
        sensors = {test.sensor for test in read} if target.tree else set(target.causes)
        if math.prod(min(counts[it], _MOST_STATES) + 1 for it in sensors) > _SMALL_TABLE:
            coarse |= sensors
    found = {}
    for it in variables:
        own = tests[it] + it.comparisons + (_quantiles(it) if it.is_binned else [])
        if it.tree:
            found[it] = _by_label(it)
        elif counts[it] > _MOST_STATES or (it in coarse and own and counts[it] > _SENSOR_BINS):
            found[it] = _by_tests(it, own)
        else:
            values, codes = np.unique(it.values[it.is_read], return_inverse=True)
            found[it] = _with_unread(it, list(map(it.word, values.tolist())), codes)
    return found


def _by_label(target: Variable) -> States:
    leaves = leaves_of(target.tree or []).values()
    labels = np.union1d([0, *(it for leaf in leaves for it in leaf.labels)], target.values)
    names = list(map(target.word, labels.tolist()))
    return States(names, np.searchsorted(labels, target.values), labels)


def _quantiles(variable: Variable) -> list[Comparison]:
    """Cut the distinct values into equal parts, so that a rare value is not lost to a usual one."""
    values = np.unique(variable.values[variable.is_read])
    bins = _TARGET_BINS if variable.is_target else _SENSOR_BINS
    limits = np.unique(values[np.arange(1, bins) * (len(values) - 1) // bins]).tolist()
    return [
        Comparison(variable, partial(np.less, it), (f"at most {it:.4g}", f"above {it:.4g}"))
        for it in limits
    ]


def _by_tests(variable: Variable, tests: list[Comparison]) -> States:
    """Group the values by their answers to as many of the tests as give few enough groups."""
    values, places = np.unique(variable.values[variable.is_read], return_inverse=True)
    groups, answers = np.zeros(len(values), np.int64), []
    for test in tests:
        passes = np.asarray(test.holds(values), bool)
        distinct, finer = np.unique(2 * groups + passes, return_inverse=True)
        if groups.max(initial=0) + 1 < len(distinct) <= _MOST_STATES:
            groups = finer
            answers.append((passes, test.words))
    firsts, is_alone = np.sort(np.unique(groups, return_index=True)[1]), np.bincount(groups) == 1
    names = [
        variable.word(values[it].item())
        if is_alone[groups[it]]
        else _described(answers, it, len(values))
        for it in firsts
    ]
    return _with_unread(variable, names, np.argsort(groups[firsts])[groups][places])


def _described(answers: list[tuple[Array, tuple[str, str]]], value: int, count: int) -> str:
    """Say the answers for one value, without those that follow from the others."""
    said = [(passes == passes[value], words[int(passes[value])]) for passes, words in answers]

    def agreeing(clauses: list[tuple[Array, str]]) -> int:
        return int(np.all([np.ones(count, bool), *(it for it, _ in clauses)], axis=0).sum())

    for clause in sorted(said, key=lambda it: -int(it[0].sum())):
        fewer = [it for it in said if it is not clause]
        said = fewer if agreeing(fewer) == agreeing(said) else said
    return " and ".join(words for _, words in said) or "read"


def _with_unread(variable: Variable, names: list[str], codes: Array) -> States:
    everywhere = np.full(len(variable.values), len(names))
    everywhere[variable.is_read] = codes
    return States(names if variable.is_read.all() else [*names, NOT_READ], everywhere)
