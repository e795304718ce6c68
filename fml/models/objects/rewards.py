"""Learn the score as a sparse sum of rewards for events.

The model is `score change = sum_e reward(e) * count(e)` in each tick. Greedy coordinate descent
minimises the number of ticks that come out wrong, changing one reward in each round.
"""

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import Event
from fml.models.objects.masks import TYPE_BITS
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Reward

_MAX_ROUNDS = 100
_CONTACTS = (Event.AVATAR_TOUCHING, Event.PUSHED_TOUCHING, Event.AVATAR_BUMPED, Event.TICK)

_Key = tuple[int, int, int]  # event, subject, other
_Occurrences = dict[_Key, tuple[np.ndarray, np.ndarray]]  # frames, and how often in each


def learn_rewards(events: TargetData, scores: np.ndarray, first_frames: np.ndarray) -> list[Reward]:
    """Return the rewards that are not 0. `scores` is [frames].

    A contact can be repeated at will, so a planner would exploit a false reward for one. Contacts
    are therefore fitted last, unless a fit in which they compete gets more ticks right.
    """
    gains = np.diff(scores, prepend=0.0)
    gains[first_frames[:-1]] = 0.0
    (masks,) = events.raw_values.values()
    rows, others = np.nonzero(masks[:, None] >> TYPE_BITS & 1)
    table = pd.DataFrame(
        {"event": events.labels[rows], "subject": events.ids[rows], "other": others}
    ).assign(frame=events.frames[rows])
    everything: _Occurrences = {
        key: np.unique(group["frame"], return_counts=True)
        for key, group in table.groupby(["event", "subject", "other"])
    }
    changes = {key: frames for key, frames in everything.items() if key[0] not in _CONTACTS}
    fits = [_fit(gains, [changes, everything]), _fit(gains, [everything])]
    wrong, values = min(fits, key=lambda fit: int(fit[0].sum()))
    rewards = []
    for key, value in values.items():
        right = ~wrong[everything[key][0]]
        if value:
            event = Event(key[0]), int(key[1]), int(key[2])
            rewards.append(Reward(*event, value, int(right.sum()), len(right)))
    return rewards


def _fit(gains: np.ndarray, phases: list[_Occurrences]) -> tuple[np.ndarray, dict[_Key, float]]:
    """Return [frames], which are left wrong, and the rewards. Each phase offers a set of events."""
    residuals = gains.copy()
    values: dict[_Key, float] = {}
    for occurrences in phases:
        for _ in range(_MAX_ROUNDS):
            if not (best := _best_adjustment(residuals, occurrences)):
                break
            key, step = best
            frames, counts = occurrences[key]
            residuals[frames] -= step * counts
            values[key] = values.get(key, 0.0) + step
    return np.round(residuals, 6) != 0, values


def _best_adjustment(residuals: np.ndarray, occurrences: _Occurrences) -> tuple[_Key, float] | None:
    """Find the change of one reward that makes most further ticks come out right."""
    best, best_gain = None, 0
    for key, (frames, counts) in occurrences.items():
        each = np.round(residuals[frames] / counts, 6)
        if each.any():
            steps, votes = np.unique(each[each != 0], return_counts=True)
            # A contact needs one more vote: there are so many that some fit by coincidence.
            gain = votes.max() - np.count_nonzero(each == 0) - (key[0] in _CONTACTS)
            if gain > best_gain:
                best, best_gain = (key, float(steps[votes.argmax()])), gain
    return best
