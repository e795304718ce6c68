"""Episodes of a GDL game as an Arrow table, with a column for each field of `Turn`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec
import pyarrow as pa

from fml_datasets.episode import INDEX_COLUMNS, ORIGIN_COLUMNS, Origin
from fml_datasets.fluents.episode import FluentEpisode, first_flaw
from fml_engine.contract.observation import OUTCOME_CODES, Turn

_NAMES = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {
        **INDEX_COLUMNS,
        "roles": _NAMES,
        "player": pa.int8(),
        "fluents": _NAMES,
        "moves": _NAMES,
        "legal": pa.list_(_NAMES),
        "goals": pa.list_(pa.float64()),
        "outcome": pa.string(),
        **ORIGIN_COLUMNS,
    }
)


def schema_for(columns: Sequence[str]) -> Any:
    return _SCHEMA


def to_table(episodes: Sequence[FluentEpisode], first_number: int) -> Any:
    rows = (
        (number, tick, *turn, episode.outcome if turn.goals else None, *episode.origin)
        for number, episode in enumerate(episodes, first_number)
        for tick, turn in enumerate(episode.turns)
    )
    columns = dict(zip(_SCHEMA.names, zip(*rows, strict=True), strict=True))
    return pa.table(columns, schema=_SCHEMA)


def from_table(table: Any, starts: list[int]) -> list[FluentEpisode]:
    rows = zip(*(table[name].to_pylist() for name in Turn._fields), strict=True)
    turns = msgspec.convert(list(rows), list[Turn])
    ends = pa.array([end - 1 for end in starts[1:]], pa.int64())
    last_rows = table.select(["outcome", *Origin._fields]).take(ends).to_pylist()
    episodes = []
    for (start, end), row in zip(pairwise(starts), last_rows, strict=True):
        outcome, *origin = row.values()
        if None in origin or outcome not in OUTCOME_CODES:
            raise ValueError("an episode lacks its description")
        episodes.append(FluentEpisode(Origin(*origin), turns[start:end], outcome))
        if flaw := first_flaw(episodes[-1]):
            raise ValueError(flaw)
    return episodes
