"""Which sensors each prediction reads."""

from fml.models.core.table import Tree, tests_of
from fml.models.explaining import effects
from fml.models.explaining.conditions import Vocabulary
from fml.models.objects.schema import Schema, Target

Graph = dict[str, list[str]]
"""The sensors of each target."""


def name_of(schema: Schema, question: Target) -> str:
    return f"{effects.subject(schema, question)}: {effects.target(schema, question)}"


def dependencies(schema: Schema, trees: list[Tree]) -> Graph:
    graph: Graph = {}
    for question, tree in zip(schema.questions, trees, strict=True):
        words, known = Vocabulary(schema, question, {}), graph.get(name_of(schema, question), [])
        read = (words.sensor(test.feature) for test in tests_of(tree))
        graph[name_of(schema, question)] = list(dict.fromkeys([*known, *read]))
    return graph


def as_dot(graph: Graph) -> str:
    lines = [f"{_quoted(target)} [shape=box];" for target in graph]
    lines += [f"{_quoted(it)} -> {_quoted(target)};" for target in graph for it in graph[target]]
    return "\n  ".join(["digraph model {", "rankdir=LR;", *lines]) + "\n}\n"


def _quoted(text: str) -> str:
    escaped = " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
