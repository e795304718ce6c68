"""Dependencies, among relations and among ground atoms alike."""

from collections.abc import Hashable, Iterable, Mapping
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
