"""A dataset as the arrays that the kernels replay. Its objects are not copied."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import MAX_TYPES, TYPE_SLOTS
from fml.models.objects.compiled.ticks import TICK, UNKNOWN_TYPE, Numbers, Speeds, Ticks
from fml.models.objects.context import is_scenery, set_board
from fml.models.objects.memory import remembered
from fml.models.objects.schema import EarlierAction, Schema
from fml.models.objects.world import clear_world, require_room
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS, OUTCOME_CODES

NO_SPEEDS = np.zeros(0, np.float32)
NO_STORE: Any = np.zeros(0, np.uint8), np.zeros(0, np.int32)
"""The last arguments of a replay that keeps no states."""


@dataclass
class Replayable:
    """One episode. Its first tick is its first observation, which follows none."""

    episode: ObjectEpisode
    ticks: Ticks
    amounts: Numbers  # [ticks, 1 + resources]
    numbers: Numbers  # by the episode's number of a type: the model's
    speeds: Speeds  # empty, or by changed object: the length of its next move, or -1

    @property
    def board(self) -> tuple[int, int, int]:
        origin = self.episode.origin
        return origin.width, origin.height, origin.block_size

    @property
    def first_objects(self) -> Objects:
        """The visible objects at the start, with the model's numbers of their types."""
        objects = self.episode.changed[: self.episode.changed_starts[1]]
        objects = objects.compress(~objects["hidden"])
        objects["type"] = self.numbers[objects["type"]]
        return objects

    def arguments(self, first: int = 0, end: int | None = None) -> tuple[np.ndarray, ...]:
        """Return what the compiled loops take, for a range of ticks."""
        lists = self.episode.changed, self.episode.gone, self.numbers, self.speeds
        return self.ticks[first:end], self.amounts[first:end], *map(np.ascontiguousarray, lists)


def ticks_of(episode: ObjectEpisode, number_of: Callable[[str], int]) -> Ticks:
    """Return [frames]. `number_of` gives the model's number of an action."""
    ticks, frames = np.zeros(len(episode.frames), TICK), episode.frames
    actions = [frame.action for frame in frames]
    ticks["action"] = list(map({it: number_of(it) for it in set(actions)}.__getitem__, actions))
    ticks["gain"][1:], ticks["follows"][1:] = np.diff([it.score for it in frames]).round(9), True
    for name, starts in (("object", episode.changed_starts), ("gone", episode.gone_starts)):
        ticks[f"first_{name}"], ticks[f"end_{name}"] = starts[:-1], starts[1:]
    ticks["outcome"][-1] = OUTCOME_CODES[episode.outcome if episode.terminated else None]
    return ticks


def names_in(data: Dataset) -> tuple[dict[str, str], list[str]]:
    """Return the category of each visible type and the resources, in the order of their names."""
    frames = (frame for episode in data.episodes if len(episode) for frame in episode.frames)
    resources = sorted({name for frame in frames for name in frame.resources})
    return dict(sorted(visible_types(data.episodes).items())), resources


class Transitions:
    """Types are numbered in the order of their names, and frames across all episodes.

    Attributes:
        names, categories: [types].
        resources: their names, without health.
        first_frames: [episodes + 1], where each episode begins, and then the number of frames.
        ticks, amounts: those of all episodes, by frame.
        counts: [frames, types], of visible objects.
        changed, born, removed: [types], objects after the first frame of their episode.
    """

    def __init__(
        self,
        data: Dataset,
        schema: Schema | None = None,
        actions: Sequence[str] = ACTIONS,
        history: Sequence[EarlierAction] = (),
    ) -> None:
        """With a `schema`, which has all the data's types and resources, its numbers are used."""
        episodes = [episode for episode in data.episodes if len(episode)]
        if schema:
            categories = {info.name: info.category for info in schema.types}
            self.resources, history = schema.resources, schema.history
        else:
            categories, self.resources = names_in(data)
            self.resources += map(str, history)
        self.names, self.categories = list(categories), list(categories.values())
        frames = [frame for episode in episodes for frame in episode.frames]
        if not 0 < len(self.names) <= MAX_TYPES or len(self.resources) >= TYPE_SLOTS - 1:
            raise InputError(
                f"the dataset has {len(self.names)} visible types and {len(self.resources)} "
                f"resources; a model takes 1 to {MAX_TYPES} types and {TYPE_SLOTS - 2} resources"
            )
        numbers = {name: at for at, name in enumerate(schema.actions if schema else actions)}
        self.legal_actions = [frame.actions for frame in frames]
        columns = [[frame.resources.get(name, 0) for frame in frames] for name in self.resources]
        amounts = np.array([[frame.health for frame in frames], *columns], np.int32)
        self.amounts = np.ascontiguousarray(amounts.T)
        if history:
            marks = [remembered(history, [it.action for it in own.frames]) for own in episodes]
            self.amounts[:, -len(history) :] = np.concatenate(marks)
        self.first_frames = np.cumsum([0, *(len(episode.frames) for episode in episodes)])
        self.ticks = np.zeros(len(frames), TICK)
        for episode, first in zip(episodes, self.first_frames, strict=False):
            self.ticks[first : first + len(episode.frames)] = ticks_of(episode, numbers.__getitem__)
        self.ticks["frame"] = np.arange(len(frames))
        self.counts = np.zeros((len(frames), len(self.names)), np.int32)
        self.changed, self.born, self.removed = np.zeros((3, len(self.names)), np.int64)
        self.episodes = [self._add(number, episode) for number, episode in enumerate(episodes)]

    def _add(self, number: int, episode: ObjectEpisode) -> Replayable:
        frames = slice(*self.first_frames[number : number + 2])
        ticks, size = self.ticks[frames], len(self.names)
        known = {name: index for index, name in enumerate(self.names)}
        numbers = np.array([known.get(it, UNKNOWN_TYPE) for it in episode.type_names], np.int32)

        changed, start = episode.changed, episode.changed_starts[1]
        types = np.where(changed["hidden"], size, numbers[changed["type"]])  # hidden: one past all
        ids, firsts = np.unique(changed["id"], return_index=True)
        gone_types = types[firsts[np.searchsorted(ids, episode.gone)]]
        steps = np.zeros((len(ticks), size + 1), np.int32)
        np.add.at(
            steps, (np.searchsorted(episode.changed_starts, firsts, "right") - 1, types[firsts]), 1
        )
        gone_at = np.repeat(np.arange(len(ticks)), np.diff(episode.gone_starts))
        np.subtract.at(steps, (gone_at, gone_types), 1)
        self.counts[frames] = steps.cumsum(axis=0)[:, :size]
        self.changed += np.bincount(types[start:], minlength=size + 1)[:size]
        self.born += np.bincount(types[firsts[firsts >= start]], minlength=size + 1)[:size]
        self.removed += np.bincount(gone_types, minlength=size + 1)[:size]
        return Replayable(episode, ticks, self.amounts[frames], numbers, NO_SPEEDS)

    @property
    def events(self) -> np.ndarray:
        """[3, types]: whether any object was changed, born and removed."""
        return np.array([self.changed > self.born, self.born > 0, self.removed > 0])

    def each_on_its_board(
        self, schema: Schema, context: Bytes, state: Bytes
    ) -> Iterator[Replayable]:
        """Yield each episode, once the context has its level and the state is empty."""
        level = None
        for each in self.episodes:
            objects = each.first_objects
            fixed = is_scenery(schema, each.board, objects)
            require_room(len(objects) - int(fixed.sum()))
            scenery = objects.compress(fixed)
            layout = each.board, [scenery[name].tobytes() for name in ("type", "x", "y")]
            if layout != level:
                level = layout
                set_board(context, schema, each.board, scenery)
            clear_world(state)
            yield each
