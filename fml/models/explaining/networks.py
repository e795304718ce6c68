"""The trees of one type as a pgmpy network."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from fml.models.explaining import effects
from fml.models.explaining.conditions import Vocabulary, askers
from fml.models.objects.compiled.codes import Probe
from fml.models.objects.schema import WORLD, Question, Schema
from fml.models.table import Condition, Leaf, Tree, route, tests_of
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
    network, tables = DiscreteBayesianNetwork(), []
    names: dict[object, str] = {}
    for question, tree, account in zip(schema.questions, trees, schema.accounts, strict=True):
        if own not in _owners(schema, question):
            continue
        words, tests = Vocabulary(schema, question, account.seen), []
        for test, share in zip(tests_of(tree), account.shares, strict=True):
            if test.sensor.probe == Probe.TYPE:
                continue
            tests.append(test)
            if test not in names:
                name = names[test] = identifier(words.condition(test), names.values())
                tables.append(
                    TabularCPD(name, 2, [[1 - share], [share]], None, None, {name: _STATES})
                )
        node = names[question] = identifier(effects.target(schema, question), names.values())
        labels, chances = _table(tree, tests, own)
        states: list[str] = []
        for label in labels:
            states.append(identifier(effects.effect(schema, question, label), states))
        parents = [names[test] for test in tests]
        network.add_node(node)
        network.add_edges_from((parent, node) for parent in parents)
        state_names = dict.fromkeys(parents, _STATES) | {node: states}
        evidence = parents or None, [2] * len(parents) or None
        tables.append(TabularCPD(node, len(labels), chances, *evidence, state_names))
    network.add_cpds(*tables)
    return network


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


def _owners(schema: Schema, question: Question) -> tuple[int, ...]:
    if question.stage == "birth" and schema.births[question.subject].parent == WORLD:
        return (schema.births[question.subject].child,)
    return () if question.stage == "ending" else askers(schema, question)


def _table(tree: Tree, tests: list[Condition], own: int) -> tuple[list[int], np.ndarray]:
    """Return the labels, and [labels, combinations] with the first test changing most slowly."""
    combinations = np.arange(2 ** len(tests))

    def holds(test: Condition) -> np.ndarray:
        if test.sensor.probe == Probe.TYPE:
            return np.full(len(combinations), bool(test.sensor.bits >> own & 1))
        return np.asarray(combinations >> len(tests) - 1 - tests.index(test) & 1, bool)

    leaves = {index: node for index, node in enumerate(tree) if isinstance(node, Leaf)}
    labels = sorted({0, *(label for leaf in leaves.values() for label in leaf.labels)})
    chances = np.zeros((len(tree), len(labels)))
    for index, leaf in leaves.items():
        chances[index, np.searchsorted(labels, leaf.labels)] = leaf.chances
    return labels, chances[route(tree, holds, len(combinations))].T
