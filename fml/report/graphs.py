"""Lay out the dependency graph in two columns: the features, and the targets that they predict."""

from statistics import mean
from typing import NamedTuple

from fml.models.core.explanation import Graph

_ROW = 22  # pixels


class Layout(NamedTuple):
    height: int
    features: dict[str, int]  # the y of each, in pixels
    targets: dict[str, int]
    edges: list[tuple[int, int]]  # the y of both ends


def lay_out(graph: Graph) -> Layout:
    """Order the features by the mean height of their targets (the barycentre heuristic)."""
    names = {feature for features in graph.values() for feature in features}
    height = _ROW * max(len(names), len(graph))
    targets = _spread(list(graph), height)
    middles = {name: mean(targets[it] for it in graph if name in graph[it]) for name in names}
    features = _spread(sorted(names, key=lambda name: (middles[name], name)), height)
    edges = [(features[name], targets[it]) for it in graph for name in graph[it]]
    return Layout(height, features, targets, edges)


def _spread(names: list[str], height: int) -> dict[str, int]:
    return {name: round((place + 0.5) * height / len(names)) for place, name in enumerate(names)}
