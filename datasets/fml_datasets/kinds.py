"""The one table that says how each kind of observation is recorded, stored and tabulated."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from fml_datasets.arrays.episode import ArrayRecorder, array_transitions
from fml_datasets.episode import Episode, Origin, Recorder
from fml_datasets.fluents.episode import FluentRecorder, fluent_transitions
from fml_datasets.objects.episode import ObjectRecorder, object_transitions
from fml_engine.contract.observation import Kind, Observation
from fml_engine.contract.state import Game


class ParquetCodec(Protocol):
    """A kind's `parquet` module. Its Arrow table has a row for each frame, with a column `tick`."""

    def schema_for(self, columns: Sequence[str]) -> Any:
        """Return the schema that a file with these columns must have."""

    def to_table(self, episodes: Sequence[Any], first_number: int) -> Any:
        """Return the table of episodes, which are numbered from `first_number`."""

    def from_table(self, table: Any, starts: list[int]) -> list[Episode]:
        """Return the episodes between the rows `starts`, or raise `ValueError` if damaged."""


class EpisodeFormat(NamedTuple):
    recorder: Callable[[Origin], Recorder]
    to_frame: Callable[[Sequence[Any]], Any]  # a DataFrame with a row for each transition
    manifest_name: str  # the kind's name in `manifest.json`
    marker_column: str  # one that only this kind's Parquet files have


FORMATS: dict[Kind, EpisodeFormat] = {
    "objects": EpisodeFormat(ObjectRecorder, object_transitions, "objects", "set"),
    "arrays": EpisodeFormat(ArrayRecorder, array_transitions, "readings", "state"),
    "fluents": EpisodeFormat(FluentRecorder, fluent_transitions, "fluents", "fluents"),
}


def codec_of(kind: Kind) -> ParquetCodec:
    """Return the module `parquet` of the kind's package. It loads pyarrow, so only on use."""
    return import_module(f"fml_datasets.{kind}.parquet")


def start_recording(game: Game, level: int, seed: int, policy: str, first: Observation) -> Recorder:
    """Return a recorder that has the first frame. Observe the states with `observe_all`."""
    board = first.width, first.height, first.block_size
    origin = Origin(game.name, game.digest, level, seed, policy, *board)
    recorder = FORMATS[first.kind].recorder(origin)
    recorder.add(first)
    return recorder
