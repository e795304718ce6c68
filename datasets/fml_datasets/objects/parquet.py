"""Episodes of objects as an Arrow table. `docs/datasets.md` lists the columns."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fml_datasets.episode import INDEX_COLUMNS, ORIGIN_COLUMNS, Origin
from fml_datasets.objects.episode import Frame, ObjectEpisode, first_flaw, offsets_of
from fml_engine.contract.board import OBJECT, joined_objects

_SPRITE = pa.struct(
    (name, pa.string() if name == "type" else pa.from_numpy_dtype(OBJECT[name]))
    for name in OBJECT.names or ()
)
_SCHEMA = pa.schema(
    {
        **INDEX_COLUMNS,
        "player": pa.int8(),
        "action": pa.string(),
        "score": pa.float64(),
        "health": pa.int32(),
        "resources": pa.map_(pa.string(), pa.int32()),
        "actions": pa.list_(pa.string()),
        "outcome": pa.string(),
        "terminated": pa.bool_(),
        "truncated": pa.bool_(),
        "set": pa.list_(_SPRITE),
        "gone": pa.list_(pa.int32()),
        "types": pa.map_(pa.string(), pa.string()),
        **ORIGIN_COLUMNS,
    }
)


def schema_for(columns: Sequence[str]) -> Any:
    return _SCHEMA


def to_table(episodes: Sequence[ObjectEpisode], first_number: int) -> Any:
    lengths = np.array([len(it.frames) for it in episodes])
    episode_of, firsts = np.repeat(np.arange(len(episodes)), lengths), np.cumsum(lengths) - lengths
    ticks = np.arange(len(episode_of)) - firsts[episode_of]
    is_last = ticks == lengths[episode_of] - 1

    def repeated(name: str, values: Iterable[Any], only: Any = None) -> Any:
        """Give each episode's value to its rows, or to `only` some, with null in the others."""
        places = pa.array(episode_of, mask=None if only is None else ~only)
        return pa.array(values, _SCHEMA.field(name).type).take(places)

    def listed(starts: list[np.ndarray], items: Any) -> Any:
        counts = np.concatenate([it[1:] - it[:-1] for it in starts])
        return pa.ListArray.from_arrays(offsets_of(counts), items)

    frames = (frame for it in episodes for frame in it.frames)
    origins = zip(*(it.origin for it in episodes), strict=True)
    terminated = np.array([it.terminated for it in episodes])[episode_of]
    types = (dict(zip(it.type_names, it.categories, strict=True)) for it in episodes)
    columns = {
        "episode": episode_of + first_number,
        "tick": ticks,
        "player": np.zeros(len(ticks), np.int8),
        **dict(zip(Frame._fields, zip(*frames, strict=True), strict=True)),
        "outcome": repeated("outcome", (it.outcome for it in episodes), is_last),
        "terminated": is_last & terminated,
        "truncated": is_last & ~terminated,
        "set": listed([it.changed_starts for it in episodes], _sprites(episodes)),
        "gone": listed(
            [it.gone_starts for it in episodes], np.concatenate([it.gone for it in episodes])
        ),
        "types": repeated("types", types, ticks == 0),
        **{name: repeated(name, it) for name, it in zip(Origin._fields, origins, strict=True)},
    }
    return pa.table(columns, schema=_SCHEMA)


def _sprites(episodes: Sequence[ObjectEpisode]) -> Any:
    """Return the changed objects of all episodes, with their types by name."""
    changed = joined_objects(it.changed for it in episodes)
    names = pa.array([name for it in episodes for name in it.type_names], pa.string())
    shifts = offsets_of([len(it.type_names) for it in episodes])[:-1]
    fields = {name: pa.array(changed[name]) for name in _SPRITE.names}
    fields["type"] = names.take(
        changed["type"] + shifts.repeat([len(it.changed) for it in episodes])
    )
    return pa.StructArray.from_arrays(list(fields.values()), names=list(fields))


def from_table(table: Any, starts: list[int]) -> list[ObjectEpisode]:
    for name in set(_SCHEMA.names) - {"outcome", "types"}:
        if any(map(_has_nulls, table[name].chunks)):
            raise ValueError(f"{name} lacks a value")
    episodes = [_episode(table.slice(start, end - start)) for start, end in pairwise(starts)]
    for number, episode in enumerate(episodes):
        if flaw := first_flaw(episode):
            raise ValueError(f"episode {number}, tick {flaw[0]}: {flaw[1]}")
    return episodes


def _has_nulls(array: Any) -> bool:
    if array.null_count or not pa.types.is_nested(array.type):
        return bool(array.null_count)
    inner = array.flatten() if pa.types.is_struct(array.type) else [array.values]
    return any(map(_has_nulls, inner))


def _episode(table: Any) -> ObjectEpisode:
    first, last = (table.slice(row, 1).to_pylist()[0] for row in (0, len(table) - 1))
    types = dict(first["types"])
    sets, gone = table["set"].combine_chunks(), table["gone"].combine_chunks()
    sprites = sets.flatten()
    changed = np.zeros(len(sprites), OBJECT)
    for name in _SPRITE.names:
        values = sprites.field(name)
        if name == "type":
            values = pc.index_in(values, pa.array(list(types), pa.string())).fill_null(-1)
        changed[name] = values.to_numpy(zero_copy_only=False)
    rows = zip(*(table[name].to_pylist() for name in Frame._fields), strict=True)
    frames = [
        Frame(action, float(score), int(health), dict(resources), tuple(actions))
        for action, score, health, resources, actions in rows
    ]
    return ObjectEpisode(
        origin=Origin(*(first[name] for name in Origin._fields)),
        type_names=tuple(types),
        categories=tuple(types.values()),
        frames=frames,
        changed=changed,
        changed_starts=sets.offsets.to_numpy() - sets.offsets[0].as_py(),
        gone=gone.flatten().to_numpy(),
        gone_starts=gone.offsets.to_numpy() - gone.offsets[0].as_py(),
        outcome=last["outcome"],
        terminated=last["terminated"],
    )
