"""Evaluate a target's tree, or the estimator that replaces it."""

import numpy as np

from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.compiled.layout import Actor, Model, Node, World
from fml.models.objects.compiled.raw_features import read
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.jit import kernel


@kernel
def find_leaf(model: Model, world: World, actor: Actor, target: int) -> Node:
    """Return the leaf that an actor reaches, computing only the raw features on its path."""
    node = model.nodes[model.targets[target].root]
    raw, raw_value = RawFeature.LEAF.value, 0
    while node.raw != RawFeature.LEAF.value:
        if node.raw != raw:
            raw, raw_value = node.raw, read(model, world, actor, node.raw)
        value = raw_value
        if node.bits:
            value = int(raw_value & node.bits != 0)
        elif node.modulus:
            value = (raw_value - node.phase) % node.modulus
        node = model.nodes[node.low if value <= node.threshold else node.high]
    return node


@kernel
def call_estimator(model: Model, world: World, actor: Actor, target: int) -> int:
    """Return the label that a Python estimator predicts from the target's raw features."""
    info, raw_values = model.targets[target], world.raw_values[:]
    for index in range(info.raw_count):
        raw_values[index] = read(model, world, actor, info.raw_features[index])
    draw = -1 if world.likeliest else next_bits(world.header.generator, 24)
    address, count = np.int64(raw_values.ctypes.data), np.int64(info.raw_count)  # type: ignore[attr-defined]
    label = call_back(info.estimator, address, count, draw)  # type: ignore[arg-type]
    return 0 if label == FAILED else label
