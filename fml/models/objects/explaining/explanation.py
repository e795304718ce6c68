"""Put a model of objects into an `Explanation`."""

from fml.models.core.explanation import Explanation, Graph, rows_of
from fml.models.core.table import Leaf, Tree, tests_of
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.explaining.statements import ranked_rules
from fml.models.objects.schema import Schema, Target
from fml_engine.contract.compiled.header import WIN


def explain(schema: Schema, trees: list[Tree]) -> Explanation:
    """Return a model's rules as lines, as rows and as a graph from features to targets."""
    rules, rows = ranked_rules(schema, trees), []
    lines = [str(statement) for statement, _, _ in rules if not statement.idle]
    if WIN not in schema.summaries[schema.targets.index(Target("ending"))].totals:
        lines.insert(0, "game: was never won in training, so the way to win is unknown")
    for statement, number, rule in rules:
        if rule is None:
            rows += rows_of(statement)
            continue
        leaf, target = trees[number][rule.leaves[0]], schema.targets[number]
        assert isinstance(leaf, Leaf)
        words = {label: effects.effect(schema, target, label) for label in leaf.labels}
        rows += rows_of(statement, words, rule.decided, schema.summaries[number].totals)
    return Explanation(lines, rows, _dependencies(schema, trees))


def _dependencies(schema: Schema, trees: list[Tree]) -> Graph:
    graph: Graph = {}
    for target, tree in zip(schema.targets, trees, strict=True):
        words, name = Vocabulary(schema, target, {}), effects.full_name(schema, target)
        read = (words.feature(test.feature) for test in tests_of(tree))
        graph[name] = list(dict.fromkeys([*graph.get(name, []), *read]))
    return graph
