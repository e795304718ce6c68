"""Episodes of objects as DataFrames."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fml_datasets.objects.episode import ObjectEpisode, join_objects

_TRANSITION = "episode game level tick action reward score health outcome terminated truncated"
_OBJECT = "episode tick id type x y w h ox oy"


def object_transitions(episodes: Sequence[ObjectEpisode]) -> Any:
    """Return a row for each transition: `tick` is before the action, later columns after it."""
    import pandas as pd

    held = sorted({name for each in episodes for frame in each.frames for name in frame.resources})
    rows = []
    for number, episode in enumerate(episodes):
        for tick, (before, after) in enumerate(pairwise(episode.frames)):
            last = tick == len(episode) - 1
            rows.append(
                (
                    *(number, episode.origin.game, episode.origin.level, tick),
                    *(after.action, after.score - before.score, after.score, after.health),
                    episode.outcome if last else None,
                    *(last and episode.terminated, last and episode.truncated),
                    *(after.resources.get(name, 0) for name in held),
                )
            )
    return pd.DataFrame(rows, columns=_TRANSITION.split() + [f"resource_{name}" for name in held])


def object_rows(episodes: Sequence[ObjectEpisode]) -> Any:
    """Return a row for each visible object in each frame."""
    import pandas as pd

    names = pd.Index(sorted({name for episode in episodes for name in episode.type_names}))
    tables = []
    for number, episode in enumerate(episodes):
        ticks = [seen.objects for seen in episode.observations()]
        table = pd.DataFrame(join_objects(ticks))
        table["episode"] = number
        table["tick"] = np.repeat(np.arange(len(ticks)), [len(objects) for objects in ticks])
        codes = names.get_indexer(episode.type_names)[table["type"]]
        table["type"] = pd.Categorical.from_codes(codes, names)
        tables.append(table[_OBJECT.split()])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_OBJECT.split())
