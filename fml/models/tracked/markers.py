"""Find the layers that only mark where another thing comes from, such as a ball's trail.

Such a *marker* enters the cells that its hosts leave, and is always next to one. It is no object:
it shows its host's heading. A host that can have several markers is a type of its own with each.
"""

import numpy as np
from msgspec.structs import replace

from fml.models.tracked.layers import Changes, nearby
from fml.models.tracked.schema import Direction, Tracking

_FOLLOWS, _BESIDE, _SOME = 0.7, 0.97, 0.05
_LEAST_CASES = 20
_WAYS: list[Direction] = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]


def note_markers(tracking: Tracking, changes: Changes) -> None:
    """Each layer must still be a type of its own."""
    layers, movers = tracking.layers, [at for at, it in enumerate(tracking.types) if it.moves]
    for marker in movers if tracking.space.channels else ():
        entered = changes.entered[marker]
        others = [it for it in movers if it != marker and not layers[it].is_marker]
        shares = {it: (entered & changes.left[it]).sum() / max(1, entered.sum()) for it in others}
        hosts = [it for it in others if shares[it] > _SOME]
        if entered.sum() < _LEAST_CASES or not hosts or layers[marker].markers:
            continue
        follows = (entered & changes.left[hosts].any(axis=0)).sum() / entered.sum()
        beside = nearby(changes.present[hosts].max(axis=0), 1)[changes.present[marker]].mean()
        if follows > _FOLLOWS and beside > _BESIDE:
            layers[marker].is_marker, tracking.types[marker].moves = True, False
            for host in hosts:
                layers[host].markers = [*layers[host].markers, marker]
                layers[host].ways = sorted({*layers[host].ways, *_ways(changes, host, marker)})


def _ways(changes: Changes, host: int, marker: int) -> list[Direction]:
    """Return the directions in which a host goes on from the cell that its marker enters."""
    followed = changes.entered[marker] & changes.left[host]
    arrivals = {it: np.roll(changes.entered[host], (-it[1], -it[0]), (1, 2)) for it in _WAYS}
    is_clear = followed & (np.sum(list(arrivals.values()), axis=0) == 1)
    return [way for way, it in arrivals.items() if (it & is_clear).sum() > 0.01 * is_clear.sum()]


def split_by_marker(tracking: Tracking) -> None:
    """Add a type for each marker of a host that has several."""
    for layer in (it for it in tracking.layers if it.markers):
        info = tracking.types[layer.type]
        info.heading = "marker"
        for marker in layer.markers if layer.markers[1:] else ():
            name = f"{layer.name} with {tracking.layers[marker].name}"
            tracking.types.append(replace(info, name=name, marked=(layer.type, marker)))
