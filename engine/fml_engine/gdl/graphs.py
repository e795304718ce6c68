"""Dependencies, among relations and among ground atoms alike."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reached(edges: Mapping[T, Iterable[T]], starts: Iterable[T]) -> set[T]:
    """Return the nodes that can be reached from `starts`, those included."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        fresh = set(edges.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


def components(edges: Mapping[T, Iterable[T]]) -> dict[T, int]:
    """Return the number of each key's strongly connected component."""
    from scipy.sparse import coo_array  # slow to import
    from scipy.sparse.csgraph import connected_components

    places = {node: place for place, node in enumerate(edges)}
    pairs = [(places[node], places[it]) for node in edges for it in edges[node] if it in places]
    if not pairs:
        return places
    graph = coo_array(([1] * len(pairs), tuple(zip(*pairs, strict=True))), (len(places),) * 2)
    _, labels = connected_components(graph, connection="strong")
    return dict(zip(edges, labels.tolist(), strict=True))


def stages(reads: Mapping[T, set[T]]) -> Iterator[tuple[list[T], bool]]:
    """Yield the keys in lists that read only earlier ones and, where flagged, themselves."""
    cycles = components(reads)
    needs: dict[int, set[int]] = {cycle: set() for cycle in cycles.values()}
    members = defaultdict(list)
    for node, cycle in cycles.items():
        needs[cycle].update(cycles[it] for it in reads[node] if it in cycles)
        members[cycle].append(node)
    order = TopologicalSorter({cycle: needed - {cycle} for cycle, needed in needs.items()})
    order.prepare()
    while ready := order.get_ready():
        for repeats in (False, True):
            taken = (cycle for cycle in ready if (cycle in needs[cycle]) == repeats)
            yield [node for cycle in taken for node in members[cycle]], repeats
        order.done(*ready)
