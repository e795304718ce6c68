"""Hand Bayesian networks to pgmpy: that of a whole model, or the trees of one type.

In the latter, each binary test is a root, with its frequency in training as its prior. Each target
is a child of the tests in its tree, and its conditional probability table lists the tree's leaves.
"""

import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from fml.models.core.dependency_model.nodes import Node
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Condition, Tree, leaves_of, route, tests_of

_STATES = ["no", "yes"]


class NetworkBuilder:
    """Collects targets into one network, in which equal tests share a node."""

    def __init__(self) -> None:
        self._network, self._tables = DiscreteBayesianNetwork(), list[Any]()
        self._names: dict[object, str] = {}  # by test, or by a running number for a target

    def add(
        self,
        target: str,
        tree: Tree,
        summary: RuleSummary,
        condition: Callable[[Condition], str],
        effect: Callable[[int], str],
        given: dict[Condition, bool],
    ) -> None:
        """Add a target. `condition` and `effect` name tests and labels; `given` get no node."""
        names, tests = self._names, []
        for test, share in zip(tests_of(tree), summary.shares, strict=True):
            if test in given:
                continue
            tests.append(test)
            if test not in names:
                name = names[test] = _identifier(condition(test), names.values())
                prior = [[1 - share], [share]]
                self._tables.append(TabularCPD(name, 2, prior, None, None, {name: _STATES}))
        node = names[len(names)] = _identifier(target, names.values())
        labels, probabilities = _conditional_table(tree, tests, given)
        states: list[str] = []
        for label in labels:
            states.append(_identifier(effect(label), states))
        parents = [names[test] for test in tests]
        self._network.add_node(node)
        self._network.add_edges_from((parent, node) for parent in parents)
        state_names = dict.fromkeys(parents, _STATES) | {node: states}
        evidence = parents or None, [2] * len(parents) or None
        self._tables.append(TabularCPD(node, len(labels), probabilities, *evidence, state_names))

    def finish(self) -> Any:
        self._network.add_cpds(*self._tables)
        return self._network


def whole_network(nodes: list[Node]) -> Any:
    """Return the network of some nodes. `graph["left_out"]` lists the edges that did not fit."""
    names = dict(zip((it.name for it in nodes), _identifiers(it.name for it in nodes), strict=True))
    states = {names[it.name]: _identifiers(it.states) for it in nodes}
    network = DiscreteBayesianNetwork()
    for node in nodes:
        name, parents = names[node.name], [names[it] for it in node.parents]
        network.add_node(name, stage=node.stage)
        network.add_edges_from((parent, name) for parent in parents)
        *sizes, size = node.table.shape
        table, evidence = node.table.reshape(-1, size).T, (parents or None, sizes or None)
        named = {it: states[it] for it in (name, *parents)}
        network.add_cpds(TabularCPD(name, size, table, *evidence, named))
    network.graph["left_out"] = [
        (names[it], names[node.name]) for node in nodes for it in node.left_out
    ]
    return network


def as_bif(network: Any) -> str:
    """Return a network in the Bayesian Interchange Format."""
    with warnings.catch_warnings(action="ignore"):  # pgmpy imports its own deprecated modules
        from pgmpy.readwrite import BIFWriter

    return str(BIFWriter(network))


def _identifiers(phrases: Iterable[str]) -> list[str]:
    """Return distinct names that BIF allows, in which a negative number keeps its sign."""
    names: list[str] = []
    for words in phrases:
        names.append(
            _identifier(re.sub(r"(?<!\w)-(?=\d)", "minus ", words.replace("'s ", " ")), names)
        )
    return names


def _identifier(words: str, taken: Iterable[str]) -> str:
    """Make of some words a name that BIF allows and that is not taken."""
    name = stem = re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_") or "unnamed"
    used = set(taken)
    for number in range(2, len(used) + 2):
        name = f"{stem}_{number}" if name in used else name
    return name


def _conditional_table(
    tree: Tree, tests: list[Condition], given: dict[Condition, bool]
) -> tuple[list[int], np.ndarray]:
    """Return the labels, and [labels, combinations] with the first test changing most slowly."""
    combinations = np.arange(2 ** len(tests))

    def holds(test: Condition) -> np.ndarray:
        if test in given:
            return np.full(len(combinations), given[test])
        return np.asarray(combinations >> len(tests) - 1 - tests.index(test) & 1, bool)

    leaves = leaves_of(tree)
    labels = sorted({0, *(label for leaf in leaves.values() for label in leaf.labels)})
    probabilities = np.zeros((len(tree), len(labels)))
    for index, leaf in leaves.items():
        probabilities[index, np.searchsorted(labels, leaf.labels)] = leaf.probabilities
    return labels, probabilities[route(tree, holds, len(combinations))].T
