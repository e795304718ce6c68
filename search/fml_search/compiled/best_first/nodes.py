"""The nodes and their index by key.

The index is a linear hash table (Litwin, 1980) with a bucket for each node. So it is never
cleared or rebuilt, and touches no more memory than the nodes do.
"""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import MAX_DEPTH, ROOT, Graph, Node, SearchMemory
from fml_search.compiled.search import NONE

_SAFE_DEPTH = 12  # in ticks
_TICK_UTILITY = 1e-9
_RISK_COST = 1e4  # lost for each tick by which a node falls short of `_SAFE_DEPTH`


@kernel
def _bucket_of(graph: Graph, key: int) -> Node:
    """Return the node whose `bucket` field heads the key's chain."""
    mask = int(graph.memory.index_mask)
    number = key & mask
    holder: Node = graph.nodes[number if number < graph.memory.node_count else key & (mask >> 1)]
    return holder


@kernel
def _link(graph: Graph, number: int) -> None:
    holder = _bucket_of(graph, int(graph.nodes[number].key))
    graph.nodes[number].chain, holder.bucket = holder.bucket, number


@kernel
def find(graph: Graph, key: int) -> int:
    """Return the node with this key, or `NONE`."""
    number = int(_bucket_of(graph, key).bucket)
    while number != NONE and graph.nodes[number].key != key:
        number = int(graph.nodes[number].chain)
    return number


@kernel
def is_full(graph: Graph) -> bool:
    memory = graph.memory
    return memory.node_count == len(graph.nodes) or memory.step_count + MAX_DEPTH > len(graph.steps)


@kernel
def add_node(graph: Graph, key: int, parent: int, length: int) -> int:
    """Add a node, whose route is the `length` steps written after the last node's."""
    memory = graph.memory
    number = int(memory.node_count)
    node: Node = graph.nodes[number]
    node.key, node.parent, node.route = key, parent, memory.step_count
    node.cached_at = node.bucket = NONE
    node.value, node.gains, node.expanded = 0.0, 0, False
    node.depth = 0 if number == ROOT else graph.nodes[parent].depth + length
    memory.node_count += 1
    memory.step_count += length
    if number > memory.index_mask:
        memory.index_mask = 2 * memory.index_mask + 1
    split: Node = graph.nodes[number & (memory.index_mask >> 1)]
    moved, split.bucket = int(split.bucket), NONE
    while moved != NONE:
        following = int(graph.nodes[moved].chain)
        _link(graph, moved)
        moved = following
    _link(graph, number)
    return number


@kernel
def ticks_left(memory: SearchMemory) -> int:
    """Return the depth beyond which a node cannot be reached in time."""
    return min(MAX_DEPTH, int(memory.idle.limit - memory.start))


@kernel
def route_length(graph: Graph, node: Node) -> int:
    return int(node.depth - graph.nodes[node.parent].depth)


@kernel
def update_best(graph: Graph, number: int, static: bool) -> None:
    """Make this node the one to head for without a win, if it beats the best so far.

    Staying alive comes first, then the score. Of equals, the nearest `static` one is best, and
    failing that the one that is known to last longest.
    """
    node: Node = graph.nodes[number]
    depth = int(node.depth)
    utility = float(node.value) + _TICK_UTILITY * (2 * MAX_DEPTH - depth if static else depth)
    if not static:
        utility -= _RISK_COST * max(0, _SAFE_DEPTH - depth)
    if utility > graph.memory.best_utility:
        graph.memory.best, graph.memory.best_utility = number, utility
