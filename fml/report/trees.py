"""Search trees, cut down to what a page can hold, as `static/tree.js` reads them.

Nothing here knows the game or who moves: a tree is whatever `Branch`es a search gives.
"""

import heapq
from collections.abc import Callable, Sequence

import msgspec

from fml_search.base import Branch

MOST_NODES = 150_000  # of an episode
MOST_NODES_A_MOVE = 600
MOST_DEPTH = 30
_READ_FOR_EACH_KEPT = 4


class Node(msgspec.Struct, array_like=True, gc=False):
    parent: int  # an earlier node of the list, or -1 for the root
    action: str
    visits: float
    value: float
    notes: tuple[str, ...]
    width: int  # children that were read, whether or not they are kept
    changes: tuple[str, ...]  # to the fluents of a GDL game


class Tree(msgspec.Struct):
    nodes: list[Node]  # the first actions, then the most visited; so any longer prefix is a tree
    firsts: int  # children of the root
    read: int  # nodes, kept or not
    depth: int | None  # at which reading stopped; None if it reached every leaf


class TreeLog:
    """The trees of an episode. The longer it gets, the less is read and kept of each."""

    def __init__(self) -> None:
        self.trees: list[Tree] = []
        self._nodes_a_move, self._kept = MOST_NODES_A_MOVE, 0

    def add(self, branches: Callable[[int], list[Branch]]) -> None:
        """`branches` returns the tree down to a depth."""
        firsts, read, depth = _read(branches, _READ_FOR_EACH_KEPT * self._nodes_a_move)
        self.trees.append(Tree(_most_visited(firsts, self._nodes_a_move), len(firsts), read, depth))
        self._kept += len(self.trees[-1].nodes)
        while self._kept > MOST_NODES and self._nodes_a_move:
            self._nodes_a_move = self._nodes_a_move * 3 // 4
            for tree in self.trees:
                del tree.nodes[max(tree.firsts, self._nodes_a_move) :]
            self._kept = sum(len(tree.nodes) for tree in self.trees)


def _read(
    branches: Callable[[int], list[Branch]], budget: int
) -> tuple[list[Branch], int, int | None]:
    """Read by iterative deepening, while that is likely to stay within `budget` nodes in all.

    Return the root's children, the number of nodes, and the depth of the cut or None.
    """
    count = 0
    for depth in range(1, MOST_DEPTH + 1):
        firsts, before = branches(depth), count
        count = _count(firsts)
        if count == before:
            return firsts, count, None
        budget -= count
        if count * count / max(1, before) > budget:
            break
    return firsts, count, depth


def _count(branches: Sequence[Branch]) -> int:
    return len(branches) + sum(_count(it.children) for it in branches if it.children)


def _most_visited(firsts: Sequence[Branch], most: int) -> list[Node]:
    """Keep the root's children, and then expand best-first by visits, up to `most` nodes."""
    nodes: list[Node] = []
    frontier: list[tuple[float, int, int, Branch]] = []

    def keep(parent: int, it: Branch) -> None:
        for order, child in enumerate(it.children):
            heapq.heappush(frontier, (-child.visits, len(nodes), order, child))
        visits, value = round(float(it.visits), 2), round(float(it.value), 3)
        details = tuple(it.notes), len(it.children), it.changes
        nodes.append(Node(parent, it.action, visits, value, *details))

    for first in firsts:
        keep(-1, first)
    while frontier and len(nodes) < most:
        _, parent, _, branch = heapq.heappop(frontier)
        keep(parent, branch)
    return nodes
