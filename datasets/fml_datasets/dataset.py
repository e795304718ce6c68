"""A set of whole episodes."""

from __future__ import annotations

import random
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fml_datasets.arrays.naming import Names, with_names
from fml_datasets.episode import Episode
from fml_datasets.kinds import FORMATS
from fml_datasets.objects.episode import object_rows
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Kind
from fml_engine.contract.seeds import derive_seed

if TYPE_CHECKING:
    import pandas as pd


class Dataset:
    """Whole episodes of one kind of observation. `len` counts transitions, and `+` concatenates."""

    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        # All are of the class that `kind` names, which is more than a type checker can follow.
        self.episodes: tuple[Any, ...] = tuple(episodes)
        if len(kinds := {episode.kind for episode in self.episodes}) > 1:
            shown = max(kinds)
            raise InputError(f"some episodes show {shown} and others do not; keep the two apart")

    def __len__(self) -> int:
        return sum(map(len, self.episodes))

    def __add__(self, other: Dataset) -> Dataset:
        if not isinstance(other, Dataset):
            return NotImplemented
        return Dataset(self.episodes + other.episodes)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self):,} transitions, {len(self.episodes):,} episodes, "
            f"levels {list(self.levels)} of {', '.join(self.games) or 'no game'})"
        )

    @property
    def kind(self) -> Kind:
        """What its episodes show. An empty dataset counts as one of objects."""
        return self.episodes[0].kind if self.episodes else "objects"

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(sorted({episode.origin.level for episode in self.episodes}))

    @property
    def games(self) -> tuple[str, ...]:
        return tuple(sorted({episode.origin.game for episode in self.episodes}))

    def select(self, *, levels: Iterable[int]) -> Dataset:
        """Return the episodes of some levels."""
        require_kind("levels", levels, Iterable, "a list such as [0, 1]")
        wanted = set(levels)
        if missing := wanted - set(self.levels):
            raise InputError(
                f"the dataset has no episode of level {min(missing)!r}; "
                f"choose from {', '.join(map(str, self.levels))}"
            )
        return Dataset(episode for episode in self.episodes if episode.origin.level in wanted)

    def split(self, share: float = 0.8, *, seed: int = 0) -> tuple[Dataset, Dataset]:
        """Deal the episodes at random into two datasets; the first gets `share` of them."""
        count = len(self.episodes)
        if not isinstance(share, float) or not 0 < share < 1:
            raise InputError(f"share is {share!r}; give a number between 0 and 1")
        if count < 2:
            raise InputError("a split needs at least two episodes; collect more")
        size = min(max(round(share * count), 1), count - 1)
        chosen = set(random.Random(derive_seed(seed, "split")).sample(range(count), size))
        first = (episode for index, episode in enumerate(self.episodes) if index in chosen)
        second = (episode for index, episode in enumerate(self.episodes) if index not in chosen)
        return Dataset(first), Dataset(second)

    def named(
        self,
        *,
        channels: Names | None = None,
        symbols: Names | None = None,
        actions: Names | None = None,
    ) -> Dataset:
        """Return a dataset of grids with the names that its models' rules are to use.

        Each is a list, or a mapping from numbers to names. Actions are still played as before.
        """
        if self.kind != "arrays" or self.episodes[0].space.sensors:
            raise InputError("this dataset shows no grid, so it has its names already")
        spaces = {id(it.space): it.space for it in self.episodes}
        named = {key: with_names(it, channels, symbols, actions) for key, it in spaces.items()}
        return Dataset(replace(it, space=named[id(it.space)]) for it in self.episodes)

    def save(self, path: PathLike, *, append: bool = False, overwrite: bool = False) -> None:
        """Write a folder. One that holds a dataset already needs `append` or `overwrite`."""
        from fml_datasets.folder import writing  # loads pyarrow

        if append and overwrite:
            raise InputError("append and overwrite exclude each other; choose one")
        with writing(as_path(path)) as writer:
            parts = len(writer.manifest.parts)
            if parts and not (append or overwrite):
                raise InputError(
                    f"{path}: holds a dataset already; "
                    "choose another folder, or pass append=True or overwrite=True"
                )
            writer.replace_from(parts if append else 0, self.episodes)

    def to_frame(self, *, objects: bool = False) -> pd.DataFrame:
        """Return a row for each transition or, with `objects`, for each visible object and tick."""
        if not objects:
            return FORMATS[self.kind].to_frame(self.episodes)
        if self.kind != "objects":
            raise InputError("this dataset shows no objects; leave out objects=True")
        return object_rows(self.episodes)
