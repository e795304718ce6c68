"""Episodes of values or grids as a DataFrame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.columns import ROLES


def array_transitions(episodes: Sequence[ArrayEpisode]) -> Any:
    """Return the log that `load_dataset` reads. A grid is one column, of arrays."""
    import pandas as pd

    space = joint_space(episodes)
    lengths = np.array([len(it) for it in episodes])
    episode_of = np.repeat(np.arange(len(episodes)), lengths)
    steps = np.arange(len(episode_of)) - (np.cumsum(lengths) - lengths)[episode_of]
    last, ended = (
        steps == lengths[episode_of] - 1,
        np.array([it.terminated for it in episodes])[episode_of],
    )
    columns = {
        "episode": episode_of,
        "step": steps,
        "action": np.concatenate([np.array(it.space.actions)[it.actions] for it in episodes]),
        "reward": np.concatenate([it.rewards for it in episodes]),
        "terminated": last & ended,
        "truncated": last & ~ended,
    }
    for prefix, part in ("", slice(None, -1)), ("next_", slice(1, None)):
        states = [space.converted(it.states[part], it.space) for it in episodes]
        if not space.sensors:
            columns[f"{prefix}grid"] = pd.Series([grid for it in states for grid in it])
            continue
        for sensor, values in zip(space.sensors, np.concatenate(states).T, strict=True):
            codes = np.nan_to_num(values, nan=-1).astype(int)
            named = pd.Categorical.from_codes(codes, sensor.labels) if sensor.labels else values
            suffix = "_" if sensor.name.lower() in ROLES else ""  # or it would be read as that role
            columns[prefix + sensor.name + suffix] = named
    return pd.DataFrame(columns)
