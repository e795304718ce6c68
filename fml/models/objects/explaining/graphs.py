"""Which sensors each prediction reads."""

from fml.models.core.explanation import Graph
from fml.models.core.table import Tree, tests_of
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.schema import Schema, Target


def name_of(schema: Schema, question: Target) -> str:
    return f"{effects.subject(schema, question)}: {effects.target(schema, question)}"


def dependencies(schema: Schema, trees: list[Tree]) -> Graph:
    graph: Graph = {}
    for question, tree in zip(schema.questions, trees, strict=True):
        words, known = Vocabulary(schema, question, {}), graph.get(name_of(schema, question), [])
        read = (words.sensor(test.feature) for test in tests_of(tree))
        graph[name_of(schema, question)] = list(dict.fromkeys([*known, *read]))
    return graph
