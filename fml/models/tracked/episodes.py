"""Turn an episode of grids into one of the objects that are tracked in them."""

import numpy as np

from fml.models.tracked.offsets import offsets_in
from fml.models.tracked.schema import Tracking
from fml.models.tracked.tracker import Tracker
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.objects.episode import Frame, ObjectEpisode, offsets_of
from fml_engine.contract.board import OBJECT


def tracked(tracking: Tracking, episode: ArrayEpisode) -> ObjectEpisode:
    """Its actions are those that took effect, and each ending is a win or a loss."""
    offsets, labels = offsets_in(episode), tracking.labels
    tracker = Tracker(tracking, episode.states[0], offsets[0])
    places = [tracking.actions.index(it) for it in episode.space.actions]
    scores, frames, by_tick = (
        [0.0, *np.cumsum(episode.rewards).tolist()],
        [],
        [tracker.first_events],
    )
    legal = tuple(labels[it] for it in sorted(places))
    for tick, grid in enumerate(episode.states):
        if tick:
            by_tick.append(tracker.step(grid, places[episode.actions[tick - 1]], offsets[tick]))
        held = tracking.counted(episode.resources_at(tick))
        frames.append(Frame(labels[tracker.played], scores[tick], 0, held, legal))
    changed = [
        sorted(
            tracker.row(it.type, it.new, it.after)
            for it in events
            if it.after and it.new is not None
        )
        for events in by_tick
    ]
    gone = [
        sorted(it.before.id for it in events if it.before and not it.after) for events in by_tick
    ]
    (rows, columns), block = tracker.shape, tracking.block
    ends = episode.terminated and len(episode) > 0
    return ObjectEpisode(
        origin=episode.origin._replace(
            width=columns * block, height=rows * block, block_size=block
        ),
        type_names=tuple(it.name for it in tracker.types),
        categories=tuple(it.category for it in tracker.types),
        frames=frames,
        changed=np.array([row for own in changed for row in own], OBJECT),
        changed_starts=offsets_of(list(map(len, changed))),
        gone=np.array([it for own in gone for it in own], np.int32),
        gone_starts=offsets_of(list(map(len, gone))),
        outcome=tracking.outcome_of(episode.outcome, episode.rewards[-1]) if ends else None,
        terminated=episode.terminated,
    )
