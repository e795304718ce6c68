"""Evaluate a target's tree, or the estimator that replaces it."""

import numpy as np

from fml.models.objects.compiled.codes import Attribute
from fml.models.objects.compiled.features import read
from fml.models.objects.compiled.layout import Actor, Model, Node, TargetInfo, World
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.jit import kernel


@kernel
def find_leaf(model: Model, world: World, actor: Actor, info: TargetInfo) -> Node:
    """Return the leaf that an actor reaches, computing only the raw features on its path."""
    node = model.nodes[info.root]
    raw, raw_value, world.selection = Attribute.LEAF.value, 0, 0
    while node.raw != Attribute.LEAF.value:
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
def read_raws(model: Model, world: World, actor: Actor, info: TargetInfo) -> None:
    """Fill `world.raw_values` with all that a target's estimator, or its recorder, wants."""
    world.selection = 0
    for index in range(info.raw_count):
        world.raw_values[index] = read(model, world, actor, model.raws[info.first_raw + index])


@kernel
def call_estimator(world: World, info: TargetInfo) -> int:
    """Return the label that a Python estimator predicts from `world.raw_values`."""
    raw_values = world.raw_values[:]
    draw = -1 if world.likeliest else next_bits(world.header.generator, 24)
    address = np.int64(raw_values.ctypes.data)  # type: ignore[attr-defined]
    label = call_back(info.estimator, address, info.raw_count, draw)  # type: ignore[arg-type]
    return 0 if label == FAILED else label
