"""Turn an episode of grids into one of the objects that are tracked in them."""

import numpy as np

from fml.models.tracked.schema import BLOCK, Tracking
from fml.models.tracked.tracker import Tracker
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.objects.episode import Frame, ObjectEpisode, offsets_of
from fml_engine.contract.board import OBJECT


def tracked(tracking: Tracking, episode: ArrayEpisode) -> ObjectEpisode:
    """Its actions are those that took effect, and each ending is a win or a loss."""
    tracker, labels = Tracker(tracking, episode.states[0]), tracking.labels
    places = [tracking.actions.index(it) for it in episode.space.actions]
    frames, by_tick = [Frame(labels[0], 0.0, 0, {}, ())], [tracker.first_events]
    scores = np.cumsum(episode.rewards).tolist()
    for grid, action, score in zip(
        episode.states[1:], episode.actions.tolist(), scores, strict=True
    ):
        by_tick.append(tracker.step(grid, places[action]))
        frames.append(Frame(labels[tracker.played], score, 0, {}, ()))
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
    rows, columns = tracker.shape
    ends = episode.terminated and len(episode) > 0
    return ObjectEpisode(
        origin=episode.origin._replace(
            width=columns * BLOCK, height=rows * BLOCK, block_size=BLOCK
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
