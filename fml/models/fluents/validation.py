"""Check a fitted model before compiled code, which trusts every index, sees it."""

from fml.models.core.rule_summary import RuleSummary, is_complete
from fml.models.core.table import Tree, is_sound
from fml.models.factored.schema import ENDING, Target
from fml.models.fluents.schema import MAX_FEATURES, Schema
from fml_engine.contract.compiled.multiplayer import BEST_GOAL, MAX_PLAYERS


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    if not 0 < len(schema.roles) == len(schema.moves) <= MAX_PLAYERS:
        return "its roles do not match"
    read = (fluent for family in schema.patterns for it in family for fluent, _ in it.conditions)
    if any(fluent >= len(schema.fluents) for fluent in read):
        return "a pattern is malformed"
    if schema.width > MAX_FEATURES:
        return f"{schema.width:,} fluents and moves, where the limit is {MAX_FEATURES:,}"
    variables = [target.variable for target in schema.targets]
    if variables != schema.variables or not len(variables) == len(trees) == len(schema.summaries):
        return "its targets and trees do not match"
    for number, parts in enumerate(zip(schema.targets, trees, schema.summaries, strict=True)):
        if not _is_sound(schema, *parts):
            return f"tree {number} is malformed"
    return None


def _is_sound(schema: Schema, target: Target, tree: Tree, summary: RuleSummary) -> bool:
    reads_moves = 0 <= target.variable < len(schema.fluents)
    others = len(schema.patterns) if target.variable < 0 else 0
    features = range(schema.width if reads_moves else len(schema.fluents) + others)
    most = BEST_GOAL if target.variable < ENDING else 1
    return (
        all(0 <= it.amount <= most and not it.adds_trend for it in target.effects)
        and not target.trend
        and is_sound(tree, lambda it: it.raw in features, range(len(target.effects)))
        and is_complete(tree, summary, lambda it: it.raw in features)
    )
