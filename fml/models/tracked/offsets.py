"""Grids in which things may stand between cells, as the sprites of a screen do."""

from dataclasses import dataclass, field, replace
from typing import Self

from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.observation import Observation

Offsets = dict[tuple[int, int], tuple[int, int]]
"""The dx and dy in pixels of each shifted thing, by its cell and the bit of its channel."""


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class OffsetObservation(Observation):
    offsets: Offsets = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class OffsetEpisode(ArrayEpisode):
    offsets: list[Offsets] = field(default_factory=list)  # by frame

    def part(self, first: int, end: int) -> Self:
        return replace(ArrayEpisode.part(self, first, end), offsets=self.offsets[first : end + 1])


def offsets_of(seen: Observation) -> Offsets:
    return seen.offsets if isinstance(seen, OffsetObservation) else {}


def offsets_in(episode: ArrayEpisode) -> list[Offsets]:
    return episode.offsets if isinstance(episode, OffsetEpisode) else [{}] * (len(episode) + 1)
