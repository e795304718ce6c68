"""Episodes of values or grids as an Arrow table, with each state flattened into a list."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from fml_datasets.arrays.episode import ArrayEpisode, amounts_of, first_flaw
from fml_datasets.episode import INDEX_COLUMNS, ORIGIN_COLUMNS, Origin
from fml_engine.contract.observation import OUTCOME_CODES
from fml_engine.contract.space import Space

_PER_EPISODE = {**ORIGIN_COLUMNS, "outcome": pa.string(), "terminated": pa.bool_()}
_SCHEMA = pa.schema(
    {
        **INDEX_COLUMNS,
        "player": pa.int8(),
        "action": pa.int16(),
        "reward": pa.float64(),
        "state": pa.list_(pa.float64()),
        "space": pa.string(),
        **_PER_EPISODE,
    }
)
_OPTIONAL = {
    "legal": pa.int64(),
    "resources": pa.map_(pa.string(), pa.float64()),
    "tiles": pa.list_(pa.binary()),  # in an episode's first row, in the order of their numbers
}
"""The columns that only a file which needs them has."""


def schema_for(columns: Sequence[str]) -> Any:
    return pa.schema([*_SCHEMA, *(it for it in _OPTIONAL.items() if it[0] in columns)])


def to_table(episodes: Sequence[ArrayEpisode], first_number: int) -> Any:
    """An episode's first row holds its origin and ending, and its space if that has changed."""
    frames = np.array([len(it) + 1 for it in episodes])
    episode_of, starts = np.repeat(np.arange(len(episodes)), frames), np.cumsum(frames) - frames
    ticks = np.arange(len(episode_of)) - starts[episode_of]
    widths = np.array([it.states[0].size for it in episodes])[episode_of]
    numbers = np.concatenate([it.states.ravel() for it in episodes], dtype=float)
    actions, rewards = np.zeros(len(ticks), np.int16), np.zeros(len(ticks))
    actions[ticks > 0] = np.concatenate([it.actions for it in episodes])
    rewards[ticks > 0] = np.concatenate([it.rewards for it in episodes])
    spaces = [
        None if earlier and earlier.space == it.space else msgspec.json.encode(it.space).decode()
        for earlier, it in pairwise([None, *episodes])
        if it is not None
    ]
    per_episode = zip(*((*it.origin, it.outcome, it.terminated) for it in episodes), strict=True)
    in_first_rows = pa.array(episode_of, mask=ticks > 0)
    columns = {
        "episode": episode_of + first_number,
        "tick": ticks,
        "player": np.zeros(len(ticks), np.int8),
        "action": pa.array(actions, mask=ticks == 0),
        "reward": pa.array(rewards, mask=ticks == 0),
        "state": pa.ListArray.from_arrays(np.append(0, np.cumsum(widths)), numbers),
    }
    for name, values in zip(["space", *_PER_EPISODE], [spaces, *per_episode], strict=True):
        columns[name] = pa.array(values, _SCHEMA.field(name).type).take(in_first_rows)
    if any(it.legal is not None for it in episodes):
        bits = [np.full(len(it) + 1, -1) if it.legal is None else it.legal for it in episodes]
        columns["legal"] = pa.array(legal := np.concatenate(bits), mask=legal < 0)
    if any(it.resources for it in episodes):
        held = [it.resources_at(tick) for it in episodes for tick in range(len(it) + 1)]
        columns["resources"] = pa.array([list(it.items()) for it in held], _OPTIONAL["resources"])
    if any(it.tiles for it in episodes):
        tiles = [
            [it.tiles[n] for n in np.unique(it.states).tolist() if it.tiles] for it in episodes
        ]
        columns["tiles"] = pa.array(tiles, _OPTIONAL["tiles"]).take(in_first_rows)
    return pa.table(columns, schema=schema_for(list(columns)))


def from_table(table: Any, starts: list[int]) -> list[ArrayEpisode]:
    states = table["state"].combine_chunks()
    numbers, offsets = states.values.to_numpy(zero_copy_only=False), states.offsets.to_numpy()
    actions, rewards = table["action"].fill_null(-1).to_numpy(), table["reward"].to_numpy()
    first_rows = table.select(["space", *_PER_EPISODE]).take(pa.array(starts[:-1], pa.int64()))
    bits = table["legal"].fill_null(-1).to_numpy() if "legal" in table.column_names else None
    episodes, space = [], None
    for (start, end), row in zip(pairwise(starts), first_rows.to_pylist(), strict=True):
        text, *origin, outcome, terminated = row.values()
        space = msgspec.json.decode(text, type=Space) if text else space
        if space is None or None in origin or outcome not in OUTCOME_CODES:
            raise ValueError("an episode lacks its description")
        values = numbers[offsets[start] : offsets[end]].reshape(end - start, -1)
        if not space.sensors:
            values = values.reshape(end - start, row["height"], row["width"]).astype(np.int32)
        played = actions[start + 1 : end], rewards[start + 1 : end]
        legal = None if bits is None or (bits[start:end] == -1).all() else bits[start:end]
        held = (
            table["resources"][start:end].to_pylist() if "resources" in table.column_names else []
        )
        tiles = {}
        if space.tile and "tiles" in table.column_names:
            pixels = table["tiles"][start].as_py() or ()
            tiles = dict(zip(np.unique(values).tolist(), pixels, strict=True))
        ending, resources = (outcome, bool(terminated)), amounts_of(list(map(dict, held)))
        episodes.append(
            ArrayEpisode(Origin(*origin), space, values, *played, *ending, legal, resources, tiles)
        )
        if flaw := first_flaw(episodes[-1]):
            raise ValueError(flaw)
    return episodes
