"""Episodes as pandas tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.fluents.episode import FluentEpisode
from fml_datasets.logs.columns import ROLES
from fml_datasets.objects.episode import ObjectEpisode, join_objects

_TRANSITION = "episode game level tick action reward score health outcome terminated truncated"
_MATCH = "episode tick roles fluents legal moves next_fluents goals"
_OBJECT = "episode tick id type x y w h ox oy"


def of_transitions(episodes: Sequence[ObjectEpisode]) -> pd.DataFrame:
    """`tick` is the one before the action; the columns after `action` tell what came of it."""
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


def of_series(episodes: Sequence[ArrayEpisode]) -> pd.DataFrame:
    """Return the log that `load_dataset` reads. A grid is one column, of arrays."""
    space = joint_space(episodes)
    lengths = np.array([len(it) for it in episodes])
    owners = np.repeat(np.arange(len(episodes)), lengths)
    steps = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    last, ended = steps == lengths[owners] - 1, np.array([it.terminated for it in episodes])[owners]
    columns = {
        "episode": owners,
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
        for gauge, values in zip(space.sensors, np.concatenate(states).T, strict=True):
            codes = np.nan_to_num(values, nan=-1).astype(int)
            named = pd.Categorical.from_codes(codes, gauge.labels) if gauge.labels else values
            columns[prefix + gauge.name + "_" * (gauge.name.lower() in ROLES)] = named
    return pd.DataFrame(columns)


def of_matches(episodes: Sequence[FluentEpisode]) -> pd.DataFrame:
    """The cells hold tuples; those of `legal`, `moves` and `goals` go by `roles`."""
    rows = [
        (number, tick, old.roles, old.fluents, old.legal, new.moves, new.fluents, new.goals)
        for number, match in enumerate(episodes)
        for tick, (old, new) in enumerate(pairwise(match.turns))
    ]
    return pd.DataFrame(rows, columns=_MATCH.split())


def of_objects(episodes: Sequence[ObjectEpisode]) -> pd.DataFrame:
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
