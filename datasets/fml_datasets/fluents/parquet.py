"""Episodes of a GDL game as a Parquet table with one row a state."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec
import pyarrow as pa

from fml_datasets.fluents.episode import FluentEpisode, first_flaw
from fml_datasets.objects.episode import Origin
from fml_engine.contract.observation import OUTCOME_CODES, Turn

_NAMES = pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "episode": pa.int32(),
        "tick": pa.int32(),
        "roles": _NAMES,
        "player": pa.int8(),
        "fluents": _NAMES,
        "moves": _NAMES,
        "legal": pa.list_(_NAMES),
        "goals": pa.list_(pa.float64()),
        "outcome": pa.string(),
    }
    | {
        name: pa.string() if kind is str else pa.int64()
        for name, kind in Origin.__annotations__.items()
    }
)


def table_of(episodes: Sequence[FluentEpisode], first_number: int) -> Any:
    rows = (
        (number, tick, *turn, match.outcome if turn.goals else None, *match.origin)
        for number, match in enumerate(episodes, first_number)
        for tick, turn in enumerate(match.turns)
    )
    return pa.table(dict(zip(SCHEMA.names, zip(*rows, strict=True), strict=True)), schema=SCHEMA)


def episodes_of(table: Any, starts: list[int]) -> list[FluentEpisode]:
    """Raise `ValueError` for what no writer would have stored."""
    rows = zip(*(table[name].to_pylist() for name in Turn._fields), strict=True)
    turns = msgspec.convert(list(rows), list[Turn])
    ends = pa.array([end - 1 for end in starts[1:]], pa.int64())
    lasts = table.select(["outcome", *Origin._fields]).take(ends).to_pylist()
    episodes = []
    for (start, end), row in zip(pairwise(starts), lasts, strict=True):
        outcome, *origin = row.values()
        if None in origin or outcome not in OUTCOME_CODES:
            raise ValueError("an episode lacks its description")
        episodes.append(FluentEpisode(Origin(*origin), turns[start:end], outcome))
        if flaw := first_flaw(episodes[-1]):
            raise ValueError(flaw)
    return episodes
