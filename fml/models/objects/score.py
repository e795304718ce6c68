"""Learn the score as a sparse sum of rewards for events."""

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import TYPE_SLOTS, Event
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import Reward

_MAX_ROUNDS = 100
_CONTACTS = (Event.AVATAR_TOUCHING, Event.PUSHED_TOUCHING, Event.AVATAR_BUMPED, Event.TICK)


def learn_rewards(events: Rows, scores: np.ndarray, first_frames: np.ndarray) -> list[Reward]:
    """Greedily adjust the one reward that makes most further ticks come out right."""
    residuals = np.diff(scores, prepend=0.0)
    residuals[first_frames[:-1]] = 0.0
    (masks,) = events.readings.values()
    rows, others = np.nonzero(masks[:, None] >> np.arange(TYPE_SLOTS - 1) & 1)
    table = pd.DataFrame(
        {"event": events.labels[rows], "subject": events.ids[rows], "other": others}
    ).assign(frame=events.frames[rows])
    occurrences = {
        key: np.unique(group["frame"], return_counts=True)
        for key, group in table.groupby(["event", "subject", "other"])
    }
    values = dict.fromkeys(occurrences, 0.0)
    for _ in range(_MAX_ROUNDS):
        best, best_gain = None, 0.0
        for key, (frames, counts) in occurrences.items():
            each = np.round(residuals[frames] / counts, 6)
            if each.any():
                steps, votes = np.unique(each[each != 0], return_counts=True)
                # A contact must pay twice before it is believed: there are many, by chance too.
                gain = votes.max() - np.count_nonzero(each == 0) - (key[0] in _CONTACTS)
                if gain > best_gain:
                    best, best_gain = (key, float(steps[votes.argmax()])), gain
        if best is None:
            break
        key, step = best
        frames, counts = occurrences[key]
        residuals[frames] -= step * counts
        values[key] += step
    return [
        Reward(Event(event), int(subject), int(other), value)
        for (event, subject, other), value in values.items()
        if value
    ]
