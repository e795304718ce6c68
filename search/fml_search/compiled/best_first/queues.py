"""Binary heaps of nodes: the lowest rank first, then the oldest node."""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import NODE_BITS, Graph


@kernel
def push(graph: Graph, queue: int, rank: int, node: int) -> None:
    heap, item = graph.queues[queue], rank << NODE_BITS | node
    at = int(graph.memory.queued[queue])
    graph.memory.queued[queue] += 1
    while at and heap[(at - 1) >> 1] > item:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item


@kernel
def pop(graph: Graph, queue: int) -> int:
    graph.memory.queued[queue] -= 1
    heap, count = graph.queues[queue], int(graph.memory.queued[queue])
    first, item, at = int(heap[0]), heap[count], 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= item:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = item
    return first & ((1 << NODE_BITS) - 1)
