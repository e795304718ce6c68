"""A best-first search's plan and graph, seen as a tree of actions."""

from collections import defaultdict

import numpy as np

from fml_search.base import Branch
from fml_search.compiled.best_first import phases
from fml_search.compiled.best_first.layout import ROOT, SearchMemory
from fml_search.compiled.best_first.steps import action_of
from fml_search.compiled.search import WIN_VALUE, Array


def graph_branches(
    memory: SearchMemory, nodes: Array, steps: Array, names: tuple[str, ...], depth: int
) -> list[Branch]:
    """Return the branches. Visits are the nodes that one leads to, and its value their best."""
    plan, won = memory.plan, memory.phase == phases.WON
    ahead = [] if memory.last.from_root else list(plan.steps[plan.at - 1 : plan.end])
    branches, visits, value = [], 1.0, float(memory.root_score)
    if won:
        value += WIN_VALUE + float(nodes[memory.best].value)
    elif memory.last.node_count:
        tree = _Tree(nodes[: memory.last.node_count], steps, names, value)
        visits, value = float(tree.sizes[ROOT]), float(tree.values[ROOT])
        branches = tree.branches(tree.routes_from(ROOT), depth - len(ahead))
    if memory.last.from_root and depth > 0:
        played = names[action_of(memory.last.step)]
        if all(branch.action != played for branch in branches):
            notes = ("waiting",) if memory.waiting else ()
            branches.append(Branch(played, 1.0, float(memory.root_score), notes))
    for step in reversed(ahead[: max(depth, 0)]):
        notes = ("winning plan" if won else "plan",)
        branches = [Branch(names[action_of(step)], visits, value, notes, branches)]
    return branches


_Route = tuple[int, list[int]]  # a node, and the steps still to go to it


class _Tree:
    """The graph's nodes by parent, with the size and the best value of each subtree."""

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
        branches = []
        for action, group in sorted(by_action.items()):
            numbers, onward = [number for number, _ in group], []
            for number, steps in group:
                onward += [(number, steps)] if steps else self.routes_from(number)
            visits, value = float(self.sizes[numbers].sum()), float(self.values[numbers].max())
            below = self.branches(onward, depth - 1)
            branches.append(Branch(self._names[action], visits, value, (), below))
        return branches
