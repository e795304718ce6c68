"""Lay a schema and its trees out in the buffer that the kernels read, once they are checked."""

import mmap
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from msgspec.structs import astuple

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.layout import INPUT, LEAF, MODEL, NODE, OPTION, Model
from fml.models.arrays.schema import ENDING, LEGALITY, REWARD, Answer, Schema, Target
from fml.models.arrays.support import Support
from fml.models.core.table import Leaf, Split, Tree
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.space import MAX_MAGNITUDE


def build_context(schema: Schema, trees: list[Tree], handles: Mapping[int, int]) -> Bytes:
    context = np.frombuffer(mmap.mmap(-1, MODEL.itemsize, access=mmap.ACCESS_COPY), np.uint8)
    model: Model = context.view(MODEL)[0]
    model.width, model.is_grid, model.wraps = schema.width, not schema.space.sensors, schema.wraps
    model.action_count, model.keeps_actions = len(schema.space.actions), bool(schema.categories)
    np.asarray(model.questions)["root"][: schema.width + 2 + model.action_count] = LEAF
    model.has_masks = schema.has_masks
    np.asarray(model.barred)[schema.barred] = np.asarray(model.anchors)[schema.anchors] = True
    inputs: list[Any] = []
    nodes: list[Any] = []
    options: list[Any] = []
    for number, (question, tree) in enumerate(zip(schema.questions, trees, strict=True)):
        target, first, root = question.target, len(inputs), len(nodes)
        record = model.questions[target if target >= 0 else schema.width - 1 - target]
        record.root, record.oracle, record.first_answer = root, handles.get(number, 0), len(options)
        record.first_input, record.input_count = first, len(question.inputs)
        record.low, record.high, record.rounds = _limits(schema, target)
        record.term_count = len(question.trend)
        record.is_level = target == REWARD and any(len(it.factors) > 1 for it in question.trend)
        for term, own in zip(record.terms, question.trend, strict=False):
            term.weight, term.count = own.weight, len(own.factors)
            term.factors[: len(own.factors)] = own.factors
        inputs += map(astuple, question.inputs)
        options += [(0.0, *astuple(answer)) for answer in question.answers]
        for node in tree:
            if isinstance(node, Split):
                nodes.append(
                    (first + node.feature.raw, root + node.low, root + node.high, node.threshold)
                )
                continue
            nodes.append((LEAF, len(options), len(options) + len(node.labels) - 1, node.cases))
            for label, share in zip(node.labels, accumulate(node.probabilities), strict=True):
                options.append((share, *astuple(question.answers[label])))
            options.append((1.0, *astuple(typical(question, node))))
    model.inputs[: len(inputs)] = np.array(inputs, INPUT)
    model.nodes[: len(nodes)] = np.array(nodes, NODE)
    model.options[: len(options)] = np.array(options, OPTION)
    return context


def make_pessimistic(context: Bytes, support: Support) -> None:
    model: Model = context.view(MODEL)[0]
    own, firsts = model.support, np.cumsum([0, *map(len, support.bins)])
    own.first_bins[: len(firsts)], own.nodes[: len(support.nodes)] = firsts, support.nodes
    for first, bins in zip(firsts, support.bins, strict=False):
        own.bins[first : first + len(bins)] = bins
    own.spread, own.matters[: len(support.matters)] = support.spread, support.matters
    own.survival_share, own.steered[: len(support.steered)] = (
        support.survival_share,
        support.steered,
    )
    own.counts[: support.counts.size], model.pessimistic = support.counts.ravel(), True


def typical(question: Target, leaf: Leaf) -> Answer:
    """The likeliest answer. The bins round a trend count as one, with their mean."""
    answers = [question.answers[label] for label in leaf.labels]
    pairs = list(zip(answers, leaf.probabilities, strict=True))
    share = sum(chance for answer, chance in pairs if answer.trends)
    if share < leaf.probabilities[0] or not share:
        return answers[0]
    return Answer(sum(it.amount * chance for it, chance in pairs if it.trends) / share, True, True)


def _limits(schema: Schema, target: int) -> tuple[float, float, bool]:
    """The least and the most that an answer may be, and whether it is a whole number."""
    if target == ENDING:
        return 0, layout.IS_LOST, True
    if target <= LEGALITY:
        return 0, 1, True
    if target == REWARD:
        return *schema.rewards, False
    if not schema.space.sensors:
        return 0, schema.width - 1, True
    gauge = schema.space.sensors[target]
    if gauge.labels:
        return -1, len(gauge.labels) - 1, True
    low = -MAX_MAGNITUDE if gauge.low is None else gauge.low
    return low, MAX_MAGNITUDE if gauge.high is None else gauge.high, schema.whole[target]
