"""Lay a schema and its trees out in the buffer that the kernels read."""

from collections.abc import Iterator, Sequence

import numpy as np

from fml.models.core.table import Split, Tree
from fml.models.factored.schema import Target
from fml.models.fluents.compiled.layout import LEAF, MODEL_BYTES, NODE, UNCHANGED
from fml.models.fluents.compiled.rules import model_of
from fml.models.fluents.schema import Pattern, Schema
from fml_engine.contract.compiled.jit import Bytes

_Node = tuple[int, int, int, float]


def build_context(schema: Schema, trees: list[Tree]) -> Bytes:
    parts = [*map(_of_tree, schema.targets, trees), *map(_of_family, schema.patterns)]
    nodes: list[_Node] = [(LEAF, 0, 0, 0.0)] * len(parts)
    for number, part in enumerate(parts):
        first = len(nodes)
        nodes += [(read, first + low, first + high, value) for read, low, high, value in part]
        nodes[number] = nodes[first]
    context = np.append(np.zeros(MODEL_BYTES, np.uint8), np.array(nodes, NODE).view(np.uint8))
    model = model_of(context)
    model.fluents, model.patterns = len(schema.fluents), len(schema.patterns)
    model.first_moves[1 : len(schema.roles) + 1] = np.cumsum([len(it) for it in schema.moves])
    return context


def _of_tree(target: Target, tree: Tree) -> Iterator[_Node]:
    """Yield a tree's nodes, with only the most likely effect of each leaf."""
    for node in tree:
        if isinstance(node, Split):
            yield node.feature.raw, node.low, node.high, 0.0
        else:
            effect = target.effects[node.labels[0]]
            yield LEAF, 0, 0, UNCHANGED if effect.adds_old else effect.amount


def _of_family(family: Sequence[Pattern]) -> list[_Node]:
    """Return a tree that gives 1 if any pattern holds. A failed condition leads to the next."""
    nodes: list[_Node] = []
    for pattern in family:
        failed = len(nodes) + len(pattern.conditions) + 1
        for fluent, holds in pattern.conditions:
            met = len(nodes) + 1
            nodes.append((fluent, failed, met, 0.0) if holds else (fluent, met, failed, 0.0))
        nodes.append((LEAF, 0, 0, 1.0))
    return [*nodes, (LEAF, 0, 0, 0.0)]
