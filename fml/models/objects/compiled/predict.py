"""Predict the effect of a target on an actor."""

import numpy as np

from fml.models.objects.compiled.codes import Attribute
from fml.models.objects.compiled.inference import infer
from fml.models.objects.compiled.layout import Actor, Effect, Model, World
from fml.models.objects.compiled.recording import trace
from fml.models.objects.compiled.trees import descend, pass_cheap_splits
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import kernel


@kernel
def predict(model: Model, world: World, actor: Actor, target: int) -> Effect:
    """Return an effect, and lower `header.evidence` to the training cases of its leaf.

    The effect is sampled from the leaf, or is its likeliest if `world.likeliest` is set. If
    `world.conditioning` is, it is one that explains the observation.
    """
    info = model.targets[np.uint64(target)]
    leaf = pass_cheap_splits(model, world, actor, model.nodes[info.root])
    if leaf.raw != Attribute.LEAF.value:
        leaf = descend(model, world, actor, leaf)
    if leaf.cases < world.header.evidence:
        world.header.evidence, world.weakest_leaf = leaf.cases, leaf.low
    if world.tracing:
        trace(model, leaf)
    if world.conditioning or world.candidate_count or info.estimator:
        return model.effects[info.first_effect + infer(model, world, actor, info, leaf)]
    entry = leaf.low + 0
    if entry < leaf.high and not world.likeliest:
        draw = next_float(world.header.generator)
        while entry < leaf.high and draw >= model.leaf_entries[np.uint64(entry)].cumulative:
            entry += 1
    return model.effects[info.first_effect + model.leaf_entries[np.uint64(entry)].label]
