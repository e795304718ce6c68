"""An open-loop search tree in a flat array: a node stands for a sequence of actions."""

from typing import Any

from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import dtype_of, f64, i32, kernel

ROOT = 0
NONE = -1


class Node:
    total: f64  # sum of the values backed up
    visits: f64
    parent: i32
    first_child: i32
    next_sibling: i32
    action: i32  # on the edge from the parent


NODE = dtype_of(Node)
Nodes = NDArray[Any]


@kernel
def add_node(nodes: Nodes, index: int, parent: int, action: int) -> None:
    node: Node = nodes[index]
    node.total = node.visits = 0.0
    node.parent, node.action = parent, action
    node.first_child = node.next_sibling = NONE
    if parent != NONE:
        node.next_sibling = nodes[parent].first_child
        nodes[parent].first_child = index


@kernel
def child_for(nodes: Nodes, parent: int, action: int) -> int:
    child: int = nodes[parent].first_child
    while child != NONE and nodes[child].action != action:
        child = nodes[child].next_sibling
    return child


@kernel
def back_up(nodes: Nodes, leaf: int, value: float) -> None:
    while leaf != NONE:
        node: Node = nodes[leaf]
        node.total += value
        node.visits += 1
        leaf = node.parent
