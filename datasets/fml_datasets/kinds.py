"""The one table that says how each kind of observation is recorded, stored and tabulated."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import islice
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
    return recorder_of(origin_of(game, level, seed, policy, first), [first])


def origin_of(game: Game, level: int, seed: int, policy: str, first: Observation) -> Origin:
    board = first.width, first.height, first.block_size
    return Origin(game.name, game.digest, level, seed, policy, *board)


def recorder_of(origin: Origin, observations: Iterable[Observation]) -> Recorder:
    """Return a recorder that has some frames, at least one."""
    first, *later = observations
    recorder = FORMATS[first.kind].recorder(origin)
    for seen in (first, *later):
        recorder.add(seen)
    return recorder


def first_steps(episodes: Iterable[Episode], steps: int) -> list[Episode]:
    """Return the episodes as they were recorded when they had so many transitions together."""
    earlier = []
    for episode in episodes:
        if 0 < steps < len(episode):
            shown = islice(episode.observations(hidden=True), steps + 1)
            earlier.append(recorder_of(episode.origin, shown).finish())
        elif steps > 0:
            earlier.append(episode)
        steps -= len(episode)
    return earlier
