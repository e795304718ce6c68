"""A best-first search's plan and graph, seen as a tree of actions."""

from collections import defaultdict

import numpy as np

from fml_search.base import Branch
from fml_search.compiled.best_first.layout import ROOT, WON, Array, Mind, action_of
from fml_search.compiled.search import WIN_VALUE


def graph_branches(
    mind: Mind, nodes: Array, steps: Array, names: tuple[str, ...], depth: int
) -> list[Branch]:
    """A branch's visits are the nodes that it leads to, and its value is their best score."""
    plan, won = mind.plan, mind.phase == WON
    ahead = [] if mind.last.from_root else list(plan.steps[plan.at - 1 : plan.end])
    found, visits, value = [], 1.0, float(mind.root_score)
    if won:
        value += WIN_VALUE + float(nodes[mind.best].value)
    elif mind.last.node_count:
        tree = _Tree(nodes[: mind.last.node_count], steps, names, value)
        visits, value = float(tree.sizes[ROOT]), float(tree.values[ROOT])
        found = tree.branches(tree.routes_from(ROOT), depth - len(ahead))
    if mind.last.from_root and depth > 0:
        played = names[action_of(mind.last.step)]
        if all(branch.action != played for branch in found):
            notes = ("waiting",) if mind.waiting else ()
            found.append(Branch(played, 1.0, float(mind.root_score), notes))
    for step in reversed(ahead[: max(depth, 0)]):
        notes = ("winning plan" if won else "plan",)
        found = [Branch(names[action_of(step)], visits, value, notes, found)]
    return found


_Route = tuple[int, list[int]]  # a node, and the steps still to go to it


class _Tree:
    def __init__(self, nodes: Array, steps: Array, names: tuple[str, ...], score: float) -> None:
        self._nodes, self._steps, self._names = nodes, steps, names
        self.sizes, self.values = np.ones(len(nodes)), nodes["value"].astype(float) + score
        by_depth = np.argsort(nodes["depth"], kind="stable")
        layers = np.split(by_depth, np.flatnonzero(np.diff(nodes["depth"][by_depth])) + 1)
        for layer in reversed(layers[1:]):
            np.add.at(self.sizes, nodes["parent"][layer], self.sizes[layer])
            np.maximum.at(self.values, nodes["parent"][layer], self.values[layer])
        self._by_parent = np.argsort(nodes["parent"], kind="stable")
        self._parents = nodes["parent"][self._by_parent].astype(np.int64)

    def routes_from(self, parent: int) -> list[_Route]:
        first, end = np.searchsorted(self._parents, (parent, parent + 1))
        routes = []
        for number in self._by_parent[first:end]:
            node = self._nodes[number]
            length = int(node.depth - self._nodes[parent].depth)
            routes.append((int(number), self._steps[node.route : node.route + length].tolist()))
        return routes

    def branches(self, routes: list[_Route], depth: int) -> list[Branch]:
        by_action: dict[int, list[_Route]] = defaultdict(list)
        for number, steps in routes if depth > 0 else ():
            by_action[action_of(steps[0])].append((number, steps[1:]))
        found = []
        for action, group in sorted(by_action.items()):
            numbers, onward = [number for number, _ in group], []
            for number, steps in group:
                onward += [(number, steps)] if steps else self.routes_from(number)
            visits, value = float(self.sizes[numbers].sum()), float(self.values[numbers].max())

            found.append(
                Branch(self._names[action], visits, value, (), self.branches(onward, depth - 1))
            )
        return found
