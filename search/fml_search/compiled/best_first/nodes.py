"""The nodes and their index by key.

The index is a linear hash table (Litwin, 1980) with a bucket for each node. So it is never
cleared or rebuilt, and touches no more memory than the nodes do.
"""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import MAX_DEPTH, ROOT, Graph, Mind, Node
from fml_search.compiled.search import NONE

_SAFE_DEPTH = 12  # in ticks
_TICK_MERIT = 1e-9
_RISK_MERIT = 1e4  # lost for each tick by which a node falls short of `_SAFE_DEPTH`


@kernel
def _bucket_of(graph: Graph, key: int) -> Node:
    mask = int(graph.mind.index_mask)
    number = key & mask
    holder: Node = graph.nodes[number if number < graph.mind.node_count else key & (mask >> 1)]
    return holder


@kernel
def _link(graph: Graph, number: int) -> None:
    holder = _bucket_of(graph, int(graph.nodes[number].key))
    graph.nodes[number].chain, holder.bucket = holder.bucket, number


@kernel
def find(graph: Graph, key: int) -> int:
    number = int(_bucket_of(graph, key).bucket)
    while number != NONE and graph.nodes[number].key != key:
        number = int(graph.nodes[number].chain)
    return number


@kernel
def is_full(graph: Graph) -> bool:
    mind = graph.mind
    return mind.node_count == len(graph.nodes) or mind.step_count + MAX_DEPTH > len(graph.steps)


@kernel
def add_node(graph: Graph, key: int, parent: int, length: int) -> int:
    """Its route is the `length` steps that have been written after the last node's."""
    mind = graph.mind
    number = int(mind.node_count)
    node: Node = graph.nodes[number]
    node.key, node.parent, node.route = key, parent, mind.step_count
    node.shelved = node.bucket = NONE
    node.value, node.gains, node.expanded = 0.0, 0, False
    node.depth = 0 if number == ROOT else graph.nodes[parent].depth + length
    mind.node_count += 1
    mind.step_count += length
    if number > mind.index_mask:
        mind.index_mask = 2 * mind.index_mask + 1
    split: Node = graph.nodes[number & (mind.index_mask >> 1)]
    moved, split.bucket = int(split.bucket), NONE
    while moved != NONE:
        following = int(graph.nodes[moved].chain)
        _link(graph, moved)
        moved = following
    _link(graph, number)
    return number


@kernel
def ticks_left(mind: Mind) -> int:
    """The depth beyond which a node cannot be reached in time."""
    return min(MAX_DEPTH, int(mind.scout.limit - mind.start))


@kernel
def route_length(graph: Graph, node: Node) -> int:
    return int(node.depth - graph.nodes[node.parent].depth)


@kernel
def offer(graph: Graph, number: int, calm: bool) -> None:
    """Consider a node as the one to head for if no win is found.

    Staying alive comes first, then the score. Of equals, the nearest calm one is best, and
    failing that the one that is known to last longest.
    """
    node: Node = graph.nodes[number]
    depth = int(node.depth)
    merit = float(node.value) + _TICK_MERIT * (2 * MAX_DEPTH - depth if calm else depth)
    if not calm:
        merit -= _RISK_MERIT * max(0, _SAFE_DEPTH - depth)
    if merit > graph.mind.best_merit:
        graph.mind.best, graph.mind.best_merit = number, merit
