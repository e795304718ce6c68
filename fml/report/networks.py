"""Lay out the network of a whole model, and count how its edges settle as the data grows."""

import copy
import warnings
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from fml.models.learners.bayes_net import BayesNetModel
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.kinds import first_steps
from fml_engine.contract.errors import InputError

if TYPE_CHECKING:
    from fml.models.core.dependency_model.nodes import Node

_ROW, _HEADING = 24, 30  # pixels
_LEFT, _RIGHT = (190, 530), (700, 990)  # the sides of the sensors' boxes, and of the targets'
_WIDEST_ARC = 200
_APART = 6  # pixels between the edges that come to a side of a box and those that leave it
_PARTS = 27, 9, 3  # the model is fitted again on one in so many of its steps
_LEAST_STEPS = 30

_Edge = tuple[str, str]


class Box(NamedTuple):
    node: "Node"
    left: int
    width: int
    y: int
    paths: list[tuple[str, str]]  # from each parent: the kind of edge, and its SVG path


class Growth(NamedTuple):
    """The edges into targets of the network of the first so many steps."""

    steps: int
    kept: int  # that the last network has too
    dropped: list[_Edge]  # that it has not
    settled: list[_Edge]  # that are in every network from this one on, and not in the one before


class NetworkView(NamedTuple):
    height: int
    stages: list[tuple[str, int]]  # with the y of the heading
    boxes: list[Box]
    growth: list[Growth]


def network_view(model: Model) -> NetworkView | None:
    """Return what the report shows of a Bayesian model; any other has no network."""
    if not isinstance(model, BayesNetModel):
        return None
    nodes = model.nodes()
    stages, heights, height = _rows(nodes)
    by_name, boxes = {it.name: it for it in nodes}, []
    for node in nodes:
        left, right = _RIGHT if node.is_target else _LEFT
        paths = [_path(by_name[it], node, heights) for it in node.parents]
        boxes.append(Box(node, left, right - left, heights[node.name], paths))
    return NetworkView(height, stages, boxes, _growth(model, nodes))


def _rows(nodes: "list[Node]") -> tuple[list[tuple[str, int]], dict[str, int], int]:
    """Return the stages' headings, each node's y, and the height. No edge leads upwards."""
    stages, heights, bottom = [], dict[str, int](), 0
    for stage, members in groupby(nodes, lambda it: it.stage):
        stages.append((stage, bottom))
        free = dict.fromkeys((False, True), bottom + _HEADING)  # in each column
        for node in members:
            y = heights[node.name] = max(
                [free[node.is_target], *map(heights.__getitem__, node.parents)]
            )
            free[node.is_target] = y + _ROW
        bottom = max(free.values())
    return stages, heights, bottom


def _path(parent: "Node", child: "Node", heights: dict[str, int]) -> tuple[str, str]:
    """An edge within a column is an arc outside it, and any other runs between the columns."""
    start, end = heights[parent.name], heights[child.name]
    if parent.is_target == child.is_target:
        reach = round(_WIDEST_ARC * (end - start) / (end - start + 12 * _ROW)) + 14
        first = last = _RIGHT[1] if child.is_target else _LEFT[0]
        bend = first + (reach // 2 if child.is_target else -reach)
    else:
        first, last = (_LEFT[1], _RIGHT[0]) if child.is_target else (_RIGHT[0], _LEFT[1])
        bend = (first + last) // 2
        start, end = (start, end) if child.is_target else (start + _APART, end - _APART)
    kind = "read" if child.is_target else "staged" if parent.is_target else "sensed"
    return kind, f"M{first} {start}C{bend} {start} {bend} {end} {last} {end}"


def _growth(model: BayesNetModel, nodes: "list[Node]") -> list[Growth]:
    """Fit on the first steps, which together are under half of all."""
    total, edges = len(model.data_), dict[int, list[_Edge]]()
    for steps in (total // it for it in _PARTS if total // it >= _LEAST_STEPS):
        first = Dataset(first_steps(model.data_.episodes, steps))
        # So few steps may lack what a fit needs, such as a move to track. They then get no row.
        with warnings.catch_warnings(action="ignore"), suppress(InputError):
            edges[steps] = _edges(copy.copy(model).fit(first).nodes())
    final = edges[total] = _edges(nodes)
    growth, settled = [], set[_Edge]()
    for steps, found in edges.items():
        lasting = set(found).intersection(*(it for later, it in edges.items() if later > steps))
        dropped = [it for it in found if it not in final]
        new = [it for it in found if it in lasting - settled]
        growth.append(Growth(steps, len(found) - len(dropped), dropped, new))
        settled = lasting
    return growth


def _edges(nodes: "list[Node]") -> list[_Edge]:
    """Return the edges into targets, with names that do not depend on which other nodes exist."""
    plain = {it.name: it.plain_name for it in nodes}
    edges = (
        (plain[it], node.plain_name) for node in nodes if node.is_target for it in node.parents
    )
    return list(dict.fromkeys(edges))
