"""What the training data saw: types, actions, contacts and amounts."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fml.diagnosis.objects.comparison import amounts_of
from fml.diagnosis.objects.contacts import boxes_of, overlap, paths_of
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import Frame, ObjectEpisode, visible_types
from fml_engine.contract.observation import Observation


class Holding(NamedTuple):
    """An amount of a resource or of health, with all above it or all below it."""

    name: str
    amount: int
    or_more: bool

    def __str__(self) -> str:
        beyond = " or more" if self.or_more else " or less" if self.amount else ""
        return f"{self.name} at {self.amount}{beyond}"

    def admits(self, amount: int) -> bool:
        return amount >= self.amount if self.or_more else amount <= self.amount


class Training:
    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._touched: dict[tuple[str, str, Holding | None], bool] = {}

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
    def amounts(self) -> dict[str, set[int]]:
        """The amounts from which a step was taken, by resource. All start from none."""
        amounts = defaultdict[str, set[int]](lambda: {0}, health=set())
        for episode in self._data.episodes:
            for frame in episode.frames[:-1]:
                for name, amount in amounts_of(frame.health, frame.resources).items():
                    amounts[name].add(amount)
        return dict(amounts)

    def saw_touch(self, first: str, second: str, holding: Holding | None = None) -> bool:
        """Tell whether two types may have touched, in any step or in one with some amount."""
        if (key := (first, second, holding)) not in self._touched:
            episodes = zip(self._data.episodes, self._types_by_episode, strict=True)
            having = (episode for episode, types in episodes if {first, second} <= types)
            self._touched[key] = any(_has_contact(it, *key) for it in having)
        return self._touched[key]


def _has_contact(episode: ObjectEpisode, first: str, second: str, holding: Holding | None) -> bool:
    def counts(frame: Frame) -> bool:
        held = amounts_of(frame.health, frame.resources)
        return holding is None or holding.admits(held.get(holding.name, 0))

    if not any(counted := list(map(counts, episode.frames[:-1]))):
        return False
    ours, theirs = map(episode.type_names.index, (first, second))
    kept = np.array([it == "avatar" for it in episode.categories])  # it tells what is pushed
    kept[[ours, theirs]] = True
    for is_counted, step in zip(counted, pairwise(episode.observations()), strict=True):
        if not (is_counted and any(_are_near(it, ours, theirs) for it in step)):
            continue
        few = (replace(it, objects=it.objects[kept[it.objects["type"]]]) for it in step)
        paths, size = paths_of(*few), episode.origin.block_size
        lost = paths.gone & ~paths.is_avatar  # which way those went is unknown
        paths.boxes[lost, :2] += np.array([[-size, 0, size, 0], [0, -size, 0, size]])
        if paths.touching(*(paths.objects["type"] == it for it in (ours, theirs))).any():
            return True
    return False


def _are_near(seen: Observation, first: int, second: int) -> bool:
    """Tell whether at most a cell lies between objects of two types."""
    ours, theirs = (boxes_of(seen.objects[seen.objects["type"] == it]) for it in (first, second))
    reach = (seen.block_size + 1) * np.array([-1, -1, 1, 1])
    return bool(overlap(theirs[:, None], ours + reach).any())
