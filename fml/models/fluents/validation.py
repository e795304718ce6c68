"""Check a fitted model before compiled code, which trusts every index, sees it."""

from fml.models.arrays.schema import ENDING, Target
from fml.models.core.rule_summary import RuleSummary, is_complete
from fml.models.core.table import Tree, is_sound
from fml.models.fluents.schema import MAX_INPUTS, Schema
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_PLAYERS


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    if not 0 < len(schema.roles) == len(schema.moves) <= MAX_PLAYERS:
        return "its roles do not match"
    read = (fluent for own in schema.patterns for it in own for fluent, _ in it.conditions)
    if any(fluent >= len(schema.fluents) for fluent in read):
        return "a pattern is malformed"
    if schema.width > MAX_INPUTS:
        return f"{schema.width:,} fluents and moves, where the limit is {MAX_INPUTS:,}"
    targets = [question.target for question in schema.questions]
    if targets != schema.targets or not len(targets) == len(trees) == len(schema.accounts):
        return "its questions and trees do not match"
    for number, parts in enumerate(zip(schema.questions, trees, schema.accounts, strict=True)):
        if not _is_sound(schema, *parts):
            return f"tree {number} is malformed"
    return None


def _is_sound(schema: Schema, question: Target, tree: Tree, account: RuleSummary) -> bool:
    reads_moves = 0 <= question.target < len(schema.fluents)
    others = len(schema.patterns) * (question.target < 0)
    inputs = range(schema.width if reads_moves else len(schema.fluents) + others)
    most = BEST_GOAL if question.target < ENDING else 1
    return (
        all(0 <= it.amount <= most and not it.trends for it in question.answers)
        and not question.trend
        and is_sound(tree, lambda sensor: sensor.raw in inputs, range(len(question.answers)))
        and is_complete(tree, account, lambda sensor: sensor.raw in inputs)
    )
