"""The dependency graph in two columns: sensors, and what they predict."""

from statistics import mean
from typing import NamedTuple

from fml.models.core.explanation import Graph

_ROW = 22  # pixels


class Layout(NamedTuple):
    height: int
    sensors: dict[str, int]  # the height of each
    targets: dict[str, int]
    edges: list[tuple[int, int]]  # the heights of both ends


def lay_out(graph: Graph) -> Layout:
    """Each sensor stands near the middle of its targets, so that few edges cross."""
    names = {sensor for sensors in graph.values() for sensor in sensors}
    height = _ROW * max(len(names), len(graph))
    targets = _spread(list(graph), height)
    middles = {name: mean(targets[it] for it in graph if name in graph[it]) for name in names}
    sensors = _spread(sorted(names, key=lambda name: (middles[name], name)), height)
    edges = [(sensors[name], targets[it]) for it in graph for name in graph[it]]
    return Layout(height, sensors, targets, edges)


def _spread(names: list[str], height: int) -> dict[str, int]:
    return {name: round((place + 0.5) * height / len(names)) for place, name in enumerate(names)}
