"""Lay a schema and its trees out in the buffer that the kernels read, once they are checked."""

import mmap
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from msgspec.structs import astuple

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.layout import FEATURE, LEAF, MODEL, NODE, OPTION, Model
from fml.models.arrays.schema import LEGALITY, REWARD, Schema
from fml.models.arrays.support import Support
from fml.models.core.table import Split, Tree
from fml.models.factored.schema import ENDING
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.space import MAX_MAGNITUDE


def build_context(schema: Schema, trees: list[Tree], handles: Mapping[int, int]) -> Bytes:
    """Return a `Model` record. `handles` has those of estimators, by the target's number."""
    context = np.frombuffer(mmap.mmap(-1, MODEL.itemsize, access=mmap.ACCESS_COPY), np.uint8)
    model: Model = context.view(MODEL)[0]
    model.width, model.is_grid, model.wraps = schema.width, not schema.space.sensors, schema.wraps
    model.action_count, model.keeps_actions = len(schema.space.actions), bool(schema.categories)
    np.asarray(model.targets)["root"][: schema.width + 2 + model.action_count] = LEAF
    model.has_masks = schema.has_masks
    np.asarray(model.barred)[schema.barred] = np.asarray(model.anchors)[schema.anchors] = True
    for place, it in enumerate(schema.history, len(schema.custom_sensors)):
        model.sources[place] = it.source if it.steps == 1 else layout.ONE_STEP_LATER
    features: list[Any] = []
    nodes: list[Any] = []
    options: list[Any] = []
    for number, (target, tree) in enumerate(zip(schema.targets, trees, strict=True)):
        variable, first, root = target.variable, len(features), len(nodes)
        record = model.targets[variable if variable >= 0 else schema.width - 1 - variable]
        record.root, record.first_effect = root, len(options)
        record.estimator = handles.get(number, 0)
        record.first_feature, record.feature_count = first, len(target.features)
        record.low, record.high, record.rounds = _limits(schema, variable)
        record.term_count = len(target.trend)
        record.clips_trend = variable == REWARD and any(len(it.factors) > 1 for it in target.trend)
        for term_record, term in zip(record.terms, target.trend, strict=False):
            term_record.weight, term_record.count = term.weight, len(term.factors)
            term_record.factors[: len(term.factors)] = term.factors
        features += map(astuple, target.features)
        options += [(0.0, *astuple(effect)) for effect in target.effects]
        for node in tree:
            if isinstance(node, Split):
                feature = first + node.feature.raw
                nodes.append((feature, root + node.low, root + node.high, node.threshold))
                continue
            nodes.append((LEAF, len(options), len(options) + len(node.labels) - 1, node.cases))
            for label, share in zip(node.labels, accumulate(node.probabilities), strict=True):
                options.append((share, *astuple(target.effects[label])))
            options.append((1.0, *astuple(target.typical_effect(node))))
    model.features[: len(features)] = np.array(features, FEATURE)
    model.nodes[: len(nodes)] = np.array(nodes, NODE)
    model.options[: len(options)] = np.array(options, OPTION)
    return context


def make_pessimistic(context: Bytes, support: Support) -> None:
    """Fill in where the training data lies, so that `compiled/pessimism.py` takes effect."""
    model: Model = context.view(MODEL)[0]
    record, firsts = model.support, np.cumsum([0, *map(len, support.bins)])
    record.first_bins[: len(firsts)], record.nodes[: len(support.nodes)] = firsts, support.nodes
    for first, bins in zip(firsts, support.bins, strict=False):
        record.bins[first : first + len(bins)] = bins
    record.spread, record.survival_share = support.spread, support.survival_share
    record.relevant[: len(support.relevant)] = support.relevant
    record.controllable[: len(support.controllable)] = support.controllable
    record.counts[: support.counts.size], model.pessimistic = support.counts.ravel(), True


def _limits(schema: Schema, variable: int) -> tuple[float, float, bool]:
    """Return the least and the most that a prediction may be, and whether it is whole."""
    if variable == ENDING:
        return 0, layout.IS_LOST, True
    if variable <= LEGALITY:
        return 0, 1, True
    if variable == REWARD:
        return *schema.rewards, False
    if not schema.space.sensors:
        return 0, schema.width - 1, True
    sensor = schema.space.sensors[variable]
    if sensor.labels:
        return -1, len(sensor.labels) - 1, True
    low = -MAX_MAGNITUDE if sensor.low is None else sensor.low
    return low, MAX_MAGNITUDE if sensor.high is None else sensor.high, schema.whole[variable]
