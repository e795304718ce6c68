"""An open-loop search tree in a flat array: a node stands for a sequence of actions."""

from typing import Annotated

from fml_engine.contract.compiled.jit import f64, flag, i32, i64, kernel
from fml_search.compiled.search import NONE

MAX_NODES = 2**19
MAX_DEPTH = 4_096


class Node:
    total: f64  # sum of the values backed up
    visits: f64
    best: f64
    worst: f64
    parent: i32
    first_child: i32
    next_sibling: i32  # also chains the discarded subtrees
    action: i32  # on the edge from the parent
    width: i32  # legal actions in the last state seen here
    aged_at: i32  # the move up to which its children have decayed
    passes: i32
    novel: flag
    tested: flag  # its children's novelty is known
    important: flag
    can_lose: flag
    trapped: flag
    unsafe: flag  # a root action that safety pruning has ruled out
    state_at: i64  # in the store: its one state in a deterministic game
    sample_at: i64  # in the store: the latest of its unused samples
    atoms_at: i64


class Tree:
    root: i32
    capacity: i32
    touched: i32  # nodes that have been in use
    discarded: i32  # first of the subtrees whose nodes can be taken
    nodes: Annotated[list[Node], Node, MAX_NODES]


class Edge:
    node: i32  # that it enters; `NONE` beyond the tree
    cell: i32  # of the avatar, before the action
    action: i32
    reward: f64


class Path:
    """The simulation in progress."""

    length: i32
    edges: Annotated[list[Edge], Edge, MAX_DEPTH]


@kernel
def plant(tree: Tree) -> None:
    """Start a new tree."""
    tree.touched, tree.discarded = 0, NONE
    tree.root = add_node(tree, NONE, 0)


@kernel
def discard(tree: Tree, subtree: int) -> None:
    """Its nodes are freed one by one as they are needed, so this takes no time."""
    tree.nodes[subtree].next_sibling = tree.discarded
    tree.discarded = subtree


@kernel
def _take(tree: Tree) -> int:
    index = tree.discarded
    if index != NONE:
        tree.discarded, child = tree.nodes[index].next_sibling, tree.nodes[index].first_child
        while child != NONE:
            following = tree.nodes[child].next_sibling
            discard(tree, child)
            child = following
    elif tree.touched < tree.capacity:
        index = tree.touched
        tree.touched += 1
    return index


@kernel
def add_node(tree: Tree, parent: int, action: int) -> int:
    """Return the new node, or `NONE` if the tree is full."""
    index = _take(tree)
    if index == NONE:
        return NONE
    node = tree.nodes[index]
    node.total = node.visits = 0.0
    node.parent, node.action, node.width, node.passes = parent, action, 0, 0
    node.first_child = node.next_sibling = NONE
    node.state_at = node.sample_at = node.atoms_at = NONE
    node.novel = True
    node.tested = node.important = node.can_lose = node.trapped = node.unsafe = False
    node.best, node.worst, node.aged_at = -1e300, 1e300, 0
    if parent != NONE:
        node.next_sibling, node.aged_at = tree.nodes[parent].first_child, tree.nodes[parent].aged_at
        tree.nodes[parent].first_child = index
    return index


@kernel
def child_for(tree: Tree, parent: int, action: int) -> int:
    child = tree.nodes[parent].first_child
    while child != NONE and tree.nodes[child].action != action:
        child = tree.nodes[child].next_sibling
    return child


@kernel
def reach_child(tree: Tree, parent: int, action: int) -> int:
    """Find or add it. Return `NONE` beyond the tree."""
    if parent == NONE:
        return NONE
    child = child_for(tree, parent, action)
    return add_node(tree, parent, action) if child == NONE else child


@kernel
def mean_of(node: Node) -> float:
    return node.total / node.visits if node.visits > 1e-200 else 0.0


@kernel
def record(node: Node, value: float, weight: float) -> None:
    node.total += weight * value
    node.visits += weight
    node.best, node.worst = max(node.best, value), min(node.worst, value)


@kernel
def extend(path: Path, node: int, cell: int, action: int) -> None:
    edge = path.edges[path.length]
    edge.node, edge.cell, edge.action, edge.reward = node, cell, action, 0.0
    path.length += 1


@kernel
def node_at(tree: Tree, path: Path, depth: int) -> int:
    return path.edges[depth - 1].node if depth else tree.root
