"""An open-loop search tree in a flat array: a node stands for a sequence of actions."""

from typing import Annotated

from fml_engine.contract.compiled.jit import f64, flag, i32, i64, kernel
from fml_search.compiled.search import NONE

MAX_NODES = 2**19
MAX_DEPTH = 4_096


class Node:
    total: f64  # sum of the values backed up
    visits: f64  # a weight: it decays, and loss avoidance adds fractions
    best: f64  # of the values backed up
    worst: f64
    parent: i32
    first_child: i32
    next_sibling: i32  # also chains the discarded subtrees
    action: i32  # on the edge from the parent
    width: i32  # the number of choices in the last state seen here
    decayed_at: i32  # the move up to which its children have decayed
    passes: i32  # simulations that stepped through it in a deterministic game
    novel: flag
    tested: flag  # its children's novelty is known
    important: flag  # it ends the game, gains, or changes a count, so novelty never prunes it
    can_lose: flag  # a loss that was not forgiven has been backed up through it
    trapped: flag  # it lies on the way to a loss that loss avoidance could not avoid
    unsafe: flag  # a root action that safety pruning has ruled out
    state_at: i64  # in the cache: its one state in a deterministic game
    sample_at: i64  # in the cache: the latest of its unused samples
    atoms_at: i64  # in `AtomSets`: the atoms of it and its siblings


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
    reward: f64  # with goal seeking; else 0


class Path:
    """The simulation in progress."""

    length: i32
    edges: Annotated[list[Edge], Edge, MAX_DEPTH]  # [depth - 1]


@kernel
def new_tree(tree: Tree) -> None:
    """Drop all nodes and add a root."""
    tree.touched, tree.discarded = 0, NONE
    tree.root = add_node(tree, NONE, 0)


@kernel
def discard(tree: Tree, subtree: int) -> None:
    """Free a subtree in constant time. `_take` reclaims its nodes one by one."""
    tree.nodes[subtree].next_sibling = tree.discarded
    tree.discarded = subtree


@kernel
def _take(tree: Tree) -> int:
    """Return a free node, or `NONE` if the tree is full."""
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
    node.best, node.worst, node.decayed_at = -1e300, 1e300, 0
    if parent != NONE:
        node.next_sibling = tree.nodes[parent].first_child
        node.decayed_at = tree.nodes[parent].decayed_at
        tree.nodes[parent].first_child = index
    return index


@kernel
def child_for(tree: Tree, parent: int, action: int) -> int:
    child = tree.nodes[parent].first_child
    while child != NONE and tree.nodes[child].action != action:
        child = tree.nodes[child].next_sibling
    return child


@kernel
def child_count(tree: Tree, parent: int) -> int:
    count, child = 0, tree.nodes[parent].first_child
    while child != NONE:
        count, child = count + 1, tree.nodes[child].next_sibling
    return count


@kernel
def find_or_add_child(tree: Tree, parent: int, action: int) -> int:
    """Return the child, or `NONE` if the parent is `NONE` or the tree is full."""
    if parent == NONE:
        return NONE
    child = child_for(tree, parent, action)
    return add_node(tree, parent, action) if child == NONE else child


@kernel
def mean_of(node: Node) -> float:
    return node.total / node.visits if node.visits > 1e-200 else 0.0


@kernel
def record(node: Node, value: float, weight: float) -> None:
    """Add a value to the node's statistics, as `weight` visits."""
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
    """Return the node after `depth` edges of the path."""
    return path.edges[depth - 1].node if depth else tree.root
