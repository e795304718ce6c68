"""Check a fitted model before compiled code, which trusts every index, sees it."""

import math

from fml.models.arrays.compiled import layout
from fml.models.arrays.schema import ENDING, REWARD, Input, Schema, Target
from fml.models.core.rule_summary import is_complete
from fml.models.core.table import Leaf, Tree, is_sound
from fml_engine.contract.observation import CATEGORIES


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    questions, gauges = schema.questions, schema.space.sensors
    leaves = [node for tree in trees for node in tree if isinstance(node, Leaf)]
    options = sum(1 + len(it.labels) for it in leaves) + sum(len(it.answers) for it in questions)
    for name, count, limit in (
        ("sensors or symbols", schema.width, layout.MAX_WIDTH),
        ("own sensors", len(schema.own), layout.MAX_OWN),
        ("inputs", sum(len(it.inputs) for it in questions), layout.MAX_ALL_INPUTS),
        ("nodes", sum(map(len, trees)), layout.MAX_NODES),
        ("answers", options, layout.MAX_OPTIONS),
    ):
        if count > limit:
            return f"{count:,} {name}, where the limit is {limit:,}"
    if flaw := schema.space.flaw():
        return flaw
    if not schema.width or len(schema.whole) != len(gauges):
        return "its sensors do not match"
    if schema.symbols != sorted(set(schema.symbols)):
        return "its symbols are out of order"
    if set((schema.categories or {}).values()) - set(CATEGORIES):
        return "a category is unknown"
    actions = len(schema.space.actions)
    if max(schema.barred, default=0) >= actions or max(schema.anchors, default=0) >= schema.width:
        return "an action or a symbol is unknown"
    targets = {it.target for it in questions}
    matched = len(targets) == len(questions) == len(trees) == len(schema.accounts)
    if not (matched and {ENDING, REWARD} <= targets <= set(range(REWARD - actions, schema.width))):
        return "its questions and trees do not match"
    for number, (question, tree) in enumerate(zip(questions, trees, strict=True)):
        if not _is_sound(schema, question, tree, number):
            return f"tree {number} is malformed"
    return None


def _needs_a_grid(source: Input) -> bool:
    return source.test == layout.AROUND or layout.ROW <= source.slot < layout.BLOCKS


def _is_sound(schema: Schema, question: Target, tree: Tree, number: int) -> bool:
    inputs, labels = range(len(question.inputs)), range(len(question.answers))
    slots = layout.BLOCKS + 4 * schema.width + len(schema.own)
    cells = layout.CELLS if schema.columns and not schema.space.sensors else layout.SLOTS
    return (
        len(inputs) <= layout.MAX_INPUTS
        and all(not slots <= it.slot < cells and math.isfinite(it.value) for it in question.inputs)
        and not (schema.space.sensors and any(map(_needs_a_grid, question.inputs)))
        and len(question.trend) <= layout.MAX_TERMS
        and all(factor in inputs for term in question.trend for factor in term.factors)
        and is_sound(tree, lambda sensor: sensor.raw in inputs, labels)
        and is_complete(tree, schema.accounts[number], lambda sensor: sensor.raw in inputs)
    )
