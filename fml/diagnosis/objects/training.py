"""What the training data saw: types, actions, contacts and amounts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from fml.diagnosis.objects.comparison import amounts_of
from fml.diagnosis.objects.contacts import paths_of
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.observation import Observation

Amounts = dict[str, int]
_NEAR = 3  # cells, beyond which two objects do not meet within a tick


class Contacts:
    """The amounts that were held at the contacts of two types, read only as far as is needed."""

    def __init__(self, unread: Iterator[Amounts]) -> None:
        self._unread, self._read = unread, list[Amounts]()

    def __iter__(self) -> Iterator[Amounts]:
        yield from self._read
        for amounts in self._unread:
            if amounts not in self._read:
                self._read.append(amounts)
                yield amounts


class Training:
    def __init__(self, data: Dataset) -> None:
        self._data, self._contacts = data, dict[frozenset[str], Contacts]()

    @cached_property
    def _types_by_episode(self) -> list[set[str]]:
        return [set(visible_types([it])) for it in self._data.episodes]

    @cached_property
    def types(self) -> set[str]:
        return set().union(*self._types_by_episode)

    @cached_property
    def actions(self) -> set[str]:
        return {frame.action for it in self._data.episodes for frame in it.frames}

    @cached_property
    def amounts(self) -> list[Amounts]:
        """Each combination of amounts from which a step was taken."""
        frames = (frame for it in self._data.episodes for frame in it.frames[:-1])
        distinct = {(it.health, *it.resources.items()): it for it in frames}
        return [amounts_of(it.health, it.resources) for it in distinct.values()]

    def contacts(self, first: str, second: str) -> Contacts:
        if (pair := frozenset((first, second))) not in self._contacts:
            episodes = zip(self._data.episodes, self._types_by_episode, strict=True)
            having = [episode for episode, types in episodes if pair <= types]
            found = (held for it in having for held in _contacts(it, first, second))
            self._contacts[pair] = Contacts(found)
        return self._contacts[pair]


def _contacts(episode: ObjectEpisode, first: str, second: str) -> Iterator[Amounts]:
    """Yield the amounts held before each step in which two types may have touched."""
    ours, theirs = map(episode.type_names.index, (first, second))
    kept = np.array([it == "avatar" for it in episode.categories])
    kept[[ours, theirs]] = True
    nearness = ((it, _are_near(it, ours, theirs)) for it in episode.observations())
    for (before, was_near), (after, is_near) in pairwise(nearness):
        if not (was_near or is_near):
            continue
        paths = paths_of(
            *(replace(it, objects=it.objects[kept[it.objects["type"]]]) for it in (before, after))
        )
        # Which way a removed object went is unknown, unless it is the avatar.
        size = before.block_size
        paths.boxes[paths.gone & ~paths.is_avatar, 1] += np.array([-size, 0, size, 0])
        paths.boxes[paths.gone & ~paths.is_avatar, 0] += np.array([0, -size, 0, size])
        rows, others = (paths.objects["type"] == it for it in (ours, theirs))
        if paths.touching(rows, others).any():
            yield amounts_of(before.health, before.resources)


def _are_near(seen: Observation, first: int, second: int) -> bool:
    types, x, y = (seen.objects[it] for it in ("type", "x", "y"))
    ours, theirs = types == first, types == second
    distances = abs(x[ours, None] - x[theirs]) + abs(y[ours, None] - y[theirs])
    return bool((distances < _NEAR * seen.block_size).any())
