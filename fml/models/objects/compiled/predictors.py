"""Put a question to its tree, or to the estimator that stands in for that."""

import numpy as np

from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.compiled.layout import Model, Node, Part, World
from fml.models.objects.compiled.probes import read
from fml_engine.contract.compiled.callbacks import FAILED, call_back
from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.jit import kernel


@kernel
def find_leaf(model: Model, world: World, part: Part, question: int) -> Node:
    """Walk a tree, reading only the probes on the way."""
    node = model.nodes[model.questions[question].root]
    probe, reading = RawFeature.LEAF.value, 0
    while node.probe != RawFeature.LEAF.value:
        if node.probe != probe:
            probe, reading = node.probe, read(model, world, part, node.probe)
        value = reading
        if node.bits:
            value = int(reading & node.bits != 0)
        elif node.modulus:
            value = (reading - node.phase) % node.modulus
        node = model.nodes[node.low if value <= node.threshold else node.high]
    return node


@kernel
def consult(model: Model, world: World, part: Part, question: int) -> int:
    asked, readings = model.questions[question], world.readings[:]
    for index in range(asked.probe_count):
        readings[index] = read(model, world, part, asked.probes[index])
    draw = -1 if world.likeliest else next_bits(world.header.generator, 24)
    address, count = np.int64(readings.ctypes.data), np.int64(asked.probe_count)  # type: ignore[attr-defined]
    label = call_back(asked.oracle, address, count, draw)  # type: ignore[arg-type]
    return 0 if label == FAILED else label
