"""Put a model of objects into an `Explanation`."""

from fml.models.core.explanation import Explanation, rows_of
from fml.models.core.table import Leaf, Tree
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.graphs import dependencies
from fml.models.objects.explaining.statements import ranked_rules
from fml.models.objects.schema import Schema, Target
from fml_engine.contract.compiled.header import WIN


def explain(schema: Schema, trees: list[Tree]) -> Explanation:
    """Of an object model."""
    rules, rows = ranked_rules(schema, trees), []
    lines = [str(it) for it, _, _ in rules if not it.idle]
    if WIN not in schema.accounts[schema.questions.index(Target("ending"))].totals:
        lines.insert(0, "game: was never won in training, so the way to win is unknown")
    for it, number, rule in rules:
        if rule is None:
            rows += rows_of(it)
            continue
        leaf, question = trees[number][rule.leaves[0]], schema.questions[number]
        assert isinstance(leaf, Leaf)
        words = {label: effects.effect(schema, question, label) for label in leaf.labels}
        rows += rows_of(it, words, rule.decided, schema.accounts[number].totals)
    return Explanation(lines, rows, dependencies(schema, trees))
