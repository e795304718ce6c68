"""Check a fitted model before compiled code, which trusts every index, sees it."""

import math

from fml.models.arrays.compiled import layout
from fml.models.arrays.schema import REWARD, Earlier, Schema
from fml.models.core.rule_summary import is_complete
from fml.models.core.table import Leaf, Tree, is_sound
from fml.models.factored.schema import ENDING, RawFeature, Target
from fml_engine.contract.observation import CATEGORIES


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    targets, sensors = schema.targets, schema.space.sensors
    leaves = [node for tree in trees for node in tree if isinstance(node, Leaf)]
    options = sum(1 + len(it.labels) for it in leaves) + sum(len(it.effects) for it in targets)
    for name, count, limit in (
        ("sensors or symbols", schema.width, layout.MAX_WIDTH),
        ("custom sensors", len(schema.custom_sensors) + len(schema.history), layout.MAX_CUSTOM),
        ("features", sum(len(it.features) for it in targets), layout.MAX_ALL_FEATURES),
        ("nodes", sum(map(len, trees)), layout.MAX_NODES),
        ("effects", options, layout.MAX_OPTIONS),
    ):
        if count > limit:
            return f"{count:,} {name}, where the limit is {limit:,}"
    if flaw := schema.space.flaw():
        return flaw
    if not schema.width or len(schema.whole) != len(sensors):
        return "its sensors do not match"
    if schema.symbols != sorted(set(schema.symbols)):
        return "its symbols are out of order"
    if set((schema.categories or {}).values()) - set(CATEGORIES):
        return "a category is unknown"
    actions = len(schema.space.actions)
    if max(schema.barred, default=0) >= actions or max(schema.anchors, default=0) >= schema.width:
        return "an action or a symbol is unknown"
    for later, it in zip([None, *schema.history], schema.history, strict=False):
        follows = it.steps == 1 or later == Earlier(it.source, it.steps - 1)
        if not (follows and layout.THE_ACTION <= it.source < len(sensors)):
            return "its history is malformed"
    variables = {it.variable for it in targets}
    matched = len(variables) == len(targets) == len(trees) == len(schema.summaries)
    known = set(range(REWARD - actions, schema.width))
    if not (matched and {ENDING, REWARD} <= variables <= known):
        return "its targets and trees do not match"
    for number, (target, tree) in enumerate(zip(targets, trees, strict=True)):
        if not _is_sound(schema, target, tree, number):
            return f"tree {number} is malformed"
    return None


def _needs_a_grid(feature: RawFeature) -> bool:
    return feature.test == layout.AROUND or layout.ROW <= feature.slot < layout.BLOCKS


def _is_sound(schema: Schema, target: Target, tree: Tree, number: int) -> bool:
    features, labels = range(len(target.features)), range(len(target.effects))
    slots = layout.BLOCKS + 4 * schema.width + len(schema.custom_sensors) + len(schema.history)
    cells = layout.CELLS if schema.columns and not schema.space.sensors else layout.SLOTS
    return (
        len(features) <= layout.MAX_FEATURES
        and all(not slots <= it.slot < cells and math.isfinite(it.value) for it in target.features)
        and all(it.slot < layout.SLOTS and it.test <= layout.HINGE for it in target.features)
        and not (schema.space.sensors and any(map(_needs_a_grid, target.features)))
        and len(target.trend) <= layout.MAX_TERMS
        and all(len(term.factors) <= layout.MAX_FACTORS for term in target.trend)
        and all(factor in features for term in target.trend for factor in term.factors)
        and is_sound(tree, lambda it: it.raw in features, labels)
        and is_complete(tree, schema.summaries[number], lambda it: it.raw in features)
    )
