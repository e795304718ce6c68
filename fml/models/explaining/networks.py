"""The trees of one type as a pgmpy network."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from fml.models.arrays.explain import Words
from fml.models.core.rule_summary import RuleSummary
from fml.models.core.table import Condition, Leaf, Tree, route, tests_of
from fml.models.explaining import effects
from fml.models.explaining.conditions import Vocabulary, askers
from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.schema import WORLD, Schema, Target
from fml_engine.contract.errors import InputError, suggest

_STATES = ["no", "yes"]


def types_with_networks(schema: Schema) -> list[str]:
    owners = {index for question in schema.questions for index in _owners(schema, question)}
    return [schema.types[index].name for index in sorted(owners)]


def network_of(schema: Schema, trees: list[Tree], type_name: str) -> Any:
    """Sensors are yes-or-no roots. Names are identifiers, which BIF needs."""
    if type_name not in (known := types_with_networks(schema)):
        raise InputError(f"no type {type_name!r} that ever changed; {suggest(type_name, known)}")
    own = [kind.name for kind in schema.types].index(type_name)
    network = _Network()
    for question, tree, account in zip(schema.questions, trees, schema.accounts, strict=True):
        if own in _owners(schema, question):
            typed = (test for test in tests_of(tree) if test.feature.raw == RawFeature.TYPE)
            network.add(
                effects.target(schema, question),
                tree,
                account,
                Vocabulary(schema, question, account.seen).condition,
                partial(effects.effect, schema, question),
                {test: bool(test.feature.bits >> own & 1) for test in typed},
            )
    return network.finish()


def network_of_readings(schema: Any, trees: list[Tree], name: str, kind: type[Words]) -> Any:
    network, known = _Network(), [kind(schema, it).subject for it in schema.questions]
    if name not in known:
        raise InputError(f"nothing called {name!r} ever changed; {suggest(name, known)}")
    number = known.index(name)
    words, answers = kind(schema, schema.questions[number]), schema.questions[number].answers
    parts = trees[number], schema.accounts[number], words.condition
    network.add(f"next {name}", *parts, lambda label: words.effect(answers[label]), {})
    return network.finish()


class _Network:
    def __init__(self) -> None:
        self._network, self._tables = DiscreteBayesianNetwork(), list[Any]()
        self._names: dict[object, str] = {}

    def add(
        self,
        target: str,
        tree: Tree,
        account: RuleSummary,
        condition: Callable[[Condition], str],
        effect: Callable[[int], str],
        given: dict[Condition, bool],
    ) -> None:
        """The `given` tests are settled, and get no node."""
        names, tests = self._names, []
        for test, share in zip(tests_of(tree), account.shares, strict=True):
            if test in given:
                continue
            tests.append(test)
            if test not in names:
                name = names[test] = identifier(condition(test), names.values())
                shares = [[1 - share], [share]]
                self._tables.append(TabularCPD(name, 2, shares, None, None, {name: _STATES}))
        node = names[len(names)] = identifier(target, names.values())
        labels, chances = _table(tree, tests, given)
        states: list[str] = []
        for label in labels:
            states.append(identifier(effect(label), states))
        parents = [names[test] for test in tests]
        self._network.add_node(node)
        self._network.add_edges_from((parent, node) for parent in parents)
        state_names = dict.fromkeys(parents, _STATES) | {node: states}
        evidence = parents or None, [2] * len(parents) or None
        self._tables.append(TabularCPD(node, len(labels), chances, *evidence, state_names))

    def finish(self) -> Any:
        self._network.add_cpds(*self._tables)
        return self._network


def as_bif(network: Any) -> str:
    with warnings.catch_warnings(action="ignore"):  # pgmpy imports its own deprecated modules
        from pgmpy.readwrite import BIFWriter

    return str(BIFWriter(network))


def identifier(words: str, taken: Iterable[str]) -> str:
    name = stem = re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_") or "unnamed"
    used = set(taken)
    for number in range(2, len(used) + 2):
        name = f"{stem}_{number}" if name in used else name
    return name


def _owners(schema: Schema, question: Target) -> tuple[int, ...]:
    if question.stage == "birth" and schema.births[question.subject].parent == WORLD:
        return (schema.births[question.subject].child,)
    return () if question.stage == "ending" else askers(schema, question)


def _table(
    tree: Tree, tests: list[Condition], given: dict[Condition, bool]
) -> tuple[list[int], np.ndarray]:
    """Return the labels, and [labels, combinations] with the first test changing most slowly."""
    combinations = np.arange(2 ** len(tests))

    def holds(test: Condition) -> np.ndarray:
        if test in given:
            return np.full(len(combinations), given[test])
        return np.asarray(combinations >> len(tests) - 1 - tests.index(test) & 1, bool)

    leaves = {index: node for index, node in enumerate(tree) if isinstance(node, Leaf)}
    labels = sorted({0, *(label for leaf in leaves.values() for label in leaf.labels)})
    chances = np.zeros((len(tree), len(labels)))
    for index, leaf in leaves.items():
        chances[index, np.searchsorted(labels, leaf.labels)] = leaf.probabilities
    return labels, chances[route(tree, holds, len(combinations))].T
