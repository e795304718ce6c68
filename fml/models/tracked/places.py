"""Find the places that matter though nothing is shown there, and put an unseen object on each.

An avatar that leaps mostly to one empty cell is being sent back to a *start*. An empty cell that it
never stands in, and from before which it leaps when told to go there, is a *finish*. With objects
there, both leaps are contacts, as are the rewards and the changes that go with them.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fml.models.tracked.schema import TrackedType, Tracking
from fml_datasets.arrays.episode import ArrayEpisode

_REACH = 2  # cells, of a move that is no leap
_LEAST_LEAPS, _MOSTLY = 3, 0.9


def note_places(tracking: Tracking, episodes: Sequence[ArrayEpisode]) -> None:
    """Places are cells of a board, so all episodes must have one size."""
    layers = [it for it in tracking.layers if tracking.types[it.type].category == "avatar"]
    if not layers or len({it.states.shape[1:] for it in episodes}) > 1:
        return
    shape, visited = episodes[0].states.shape[1:], set[int]()
    leaps, landings, aims = 0, Counter[int](), Counter[int]()
    for episode in episodes:
        grids = episode.states.reshape(len(episode) + 1, -1)
        is_there = np.logical_or.reduce([grids & it.mask == it.value for it in layers])
        cells, is_alive = is_there.argmax(axis=1), is_there.any(axis=1)
        visited |= set(cells[is_alive].tolist())
        y, x = np.divmod(cells, shape[1])
        is_leap = (
            (np.maximum(abs(np.diff(y)), abs(np.diff(x))) > _REACH) & is_alive[1:] & is_alive[:-1]
        )
        for tick in np.flatnonzero(is_leap).tolist():
            action = tracking.actions.index(episode.space.actions[episode.actions[tick]])
            dx, dy = tracking.direction_of(action)
            is_inside = 0 <= y[tick] + dy < shape[0] and 0 <= x[tick] + dx < shape[1]
            aim, landing = int(cells[tick]) + dy * shape[1] + dx, int(cells[tick + 1])
            aims[aim] += bool(is_inside and grids[tick, aim] == tracking.background)
            landings[landing] += bool(grids[tick, landing] == tracking.background)
            leaps += 1
    starts = [it for it, count in landings.items() if count >= max(_LEAST_LEAPS, _MOSTLY * leaps)]
    finishes = [it for it, count in aims.items() if count >= _LEAST_LEAPS and it not in visited]
    taken = {it.name for it in tracking.types}
    for name, own in ("start", starts), ("finish", finishes if starts else []):
        if own:
            places = [divmod(it, shape[1]) for it in sorted(own)]
            tracking.types.append(
                TrackedType(name + " cell" * (name in taken), "portal", places=places)
            )
