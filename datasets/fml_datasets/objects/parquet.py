"""Episodes of objects as an Arrow table. `docs/datasets.md` lists the columns."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fml_datasets.episode import INDEX_COLUMNS, ORIGIN_COLUMNS, Origin
from fml_datasets.objects.episode import Frame, ObjectEpisode, first_flaw
from fml_engine.contract.board import OBJECT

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
    return pa.concat_tables(_table(it, number) for number, it in enumerate(episodes, first_number))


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


def _table(episode: ObjectEpisode, number: int) -> Any:
    rows, ticks = len(episode.frames), len(episode)
    fields = {name: pa.array(episode.changed[name]) for name in _SPRITE.names}
    fields["type"] = pa.array(episode.type_names, pa.string()).take(fields["type"])
    sprites = pa.StructArray.from_arrays(list(fields.values()), names=list(fields))
    columns = {
        "episode": np.full(rows, number),
        "tick": np.arange(rows),
        "player": np.zeros(rows, np.int8),
        **dict(zip(Frame._fields, zip(*episode.frames, strict=True), strict=True)),
        "outcome": [None] * ticks + [episode.outcome],
        "terminated": [False] * ticks + [episode.terminated],
        "truncated": [False] * ticks + [episode.truncated],
        "set": pa.ListArray.from_arrays(episode.changed_starts, sprites),
        "gone": pa.ListArray.from_arrays(episode.gone_starts, episode.gone),
        "types": [dict(zip(episode.type_names, episode.categories, strict=True))] + [None] * ticks,
        **{name: [value] * rows for name, value in episode.origin._asdict().items()},
    }
    return pa.table(columns, schema=_SCHEMA)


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
