"""Evaluate a target's tree, or the estimator that replaces it."""

import numpy as np

from fml.models.objects.compiled.codes import (
    ANYTHING,
    EDGE,
    FILTER_SHIFT,
    SELECTOR_SHIFT,
    Attribute,
    Selector,
)
from fml.models.objects.compiled.features import read
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Model, Node, TargetInfo, World, sprite_in
from fml.models.objects.compiled.selectors import scenery_around
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.jit import inlined, kernel

_OWN = ANYTHING << FILTER_SHIFT
_TYPE, _MET, _TOUCHING = _OWN | Attribute.TYPE, _OWN | Attribute.MET, _OWN | Attribute.TOUCHING
_FATE, _AGE = _OWN | Attribute.FATE, _OWN | Attribute.AGE
_GAME = _OWN | Selector.GAME << SELECTOR_SHIFT
_ACTION, _PRESENT = _GAME | Attribute.ACTION, _GAME | Attribute.PRESENT


@kernel
def _seeks_no_sprite(world: World, node: Node) -> bool:
    """Tell whether a split tests the places around an actor for types that no sprite has now."""
    is_around = Selector.HERE.value <= node.raw >> SELECTOR_SHIFT & 15 <= Selector.ADJACENT.value
    tests_types = node.raw & 63 == Attribute.TYPE.value and node.bits != 0
    return is_around and tests_types and not node.bits & world.present


@kernel
def _child(model: Model, node: Node, raw_value: int) -> Node:
    value = raw_value
    if node.bits:
        value = int(raw_value & node.bits != 0)
    elif node.modulus:
        value = (raw_value - node.phase) % node.modulus
    return model.nodes[node.low if value <= node.threshold else node.high]


@kernel
def find_leaf(model: Model, world: World, actor: Actor, info: TargetInfo) -> Node:
    """Return the leaf that an actor reaches, computing only the raw features on its path."""
    return descend(model, world, actor, model.nodes[info.root])


@inlined
def pass_cheap_splits(model: Model, world: World, actor: Actor, node: Node) -> Node:
    """Go down while the features can be read on the spot. Most paths have no others."""
    while node.raw != Attribute.LEAF.value:
        if node.raw == _MET:
            raw_value = actor.met
        elif node.raw == _TOUCHING:
            raw_value = actor.touching
        elif node.raw == _TYPE:
            raw_value = actor.mask
        elif node.raw == _FATE:
            raw_value = actor.fate
        elif node.raw == _AGE:
            raw_value = world.header.tick - sprite_in(world.board, actor.slot).born_at
        elif node.raw == _ACTION:
            raw_value = 1 << int(world.action)
        elif node.raw == _PRESENT:
            raw_value = world.present
        elif _seeks_no_sprite(world, node) and not node.bits & (model.scenery_types | EDGE):
            raw_value = 0
        else:
            break
        node = _child(model, node, raw_value)
    return node


@kernel
def descend(model: Model, world: World, actor: Actor, node: Node) -> Node:
    """Like `find_leaf`, from any node."""
    keep_apart()
    raw, raw_value, world.selection = Attribute.LEAF.value, 0, 0
    while node.raw != Attribute.LEAF.value:
        if node.raw != raw and _seeks_no_sprite(world, node):
            node = _child(model, node, scenery_around(model, world, actor, node.raw))
        else:
            if node.raw != raw:
                raw, raw_value = node.raw, read(model, world, actor, node.raw)
            node = _child(model, node, raw_value)
        node = pass_cheap_splits(model, world, actor, node)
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
