"""Follow each visible object through a dataset: when it came, changed and left."""

from functools import cached_property

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import MAX_TYPES, TYPE_SLOTS
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import visible_types
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS

POSE = ["x", "y", "w", "h", "ox", "oy"]  # the top left corner, the size and the heading
_DIRECTIONS = np.array([(0, 0), (0, -1), (-1, 0), (0, 1), (1, 0), (0, 0)])  # of `ACTIONS`


class Tracks:
    """A dataset as tables of events. Lengths are in pixels.

    Types are numbered in the order of their names, and frames (observations) across all episodes.
    An event carries the frame after it.

    Attributes:
        names, categories: [types].
        resources: their names, without health.
        first_frames: [episodes + 1], where each episode begins, and then the number of frames.
        frames: a row for each: episode, tick, the action that led to it with its direction ax and
            ay, score, block (the side of a cell), width and height.
        legal_actions: [frames].
        amounts: [frames, 1 + resources], health and then each resource.
        starts, births: a row for each object of a first frame, or that appeared later: frame, id,
            type, `POSE`, and `until`, the first frame in which that pose is over.
        changes: likewise for each new pose, with old_x, old_y, old_ox and old_oy.
        removals: likewise, with the pose last seen.
    """

    def __init__(self, data: Dataset) -> None:
        self.episodes = [episode for episode in data.episodes if len(episode)]
        categories = visible_types(data.episodes)
        self.names = sorted(categories)
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.categories = [categories[name] for name in self.names]
        frames = [frame for episode in self.episodes for frame in episode.frames]
        self.resources = sorted({name for frame in frames for name in frame.resources})
        if not 0 < len(self.names) <= MAX_TYPES or len(self.resources) >= TYPE_SLOTS:
            raise InputError(
                f"the dataset has {len(self.names)} visible types and {len(self.resources)} "
                f"resources; a model takes 1 to {MAX_TYPES} types and {TYPE_SLOTS - 1} resources"
            )
        self.legal_actions = [frame.actions for frame in frames]
        self.amounts = np.array(
            [[it.health, *(it.resources.get(name, 0) for name in self.resources)] for it in frames]
        )
        lengths = [len(episode.frames) for episode in self.episodes]
        self.first_frames = np.concatenate(([0], np.cumsum(lengths)))
        numbers = np.repeat(np.arange(len(lengths)), lengths)
        actions = np.array([ACTIONS.index(frame.action) for frame in frames])
        origins = [episode.origin for episode in self.episodes]
        self.frames = pd.DataFrame(
            {
                "episode": numbers,
                "tick": np.arange(len(frames)) - self.first_frames[numbers],
                "action": actions,
                "ax": _DIRECTIONS[actions, 0],
                "ay": _DIRECTIONS[actions, 1],
                "score": [frame.score for frame in frames],
                "block": np.repeat([origin.block_size for origin in origins], lengths),
                "width": np.repeat([origin.width for origin in origins], lengths),
                "height": np.repeat([origin.height for origin in origins], lengths),
            }
        )
        tables = zip(*map(self._events, range(len(self.episodes))), strict=True)
        self.starts, self.births, self.changes, self.removals = (
            pd.DataFrame({name: np.concatenate([one[name] for one in table]) for name in table[0]})
            for table in tables
        )

    def at(self, events: pd.DataFrame, column: str) -> np.ndarray:
        """Look up a column of `frames` for each event."""
        return np.asarray(self.frames[column].to_numpy()[events["frame"].to_numpy()])

    @cached_property
    def poses(self) -> pd.DataFrame:
        """Starts, births and changes together: where every object was, and from when until when."""
        columns = ["frame", "until", "id", "type", *POSE]
        events = self.starts, self.births, self.changes
        return pd.concat([table[columns] for table in events], ignore_index=True)

    def _events(self, number: int) -> tuple[dict[str, np.ndarray], ...]:
        """Return the columns of one episode's starts, births, changes and removals."""
        episode, first = self.episodes[number], self.first_frames[number]
        frames = np.arange(first, first + len(episode.frames), dtype=np.int32)
        visible = np.flatnonzero(~episode.changed["hidden"])
        order = visible[np.argsort(episode.changed["id"][visible], kind="stable")]
        rows = episode.changed.take(order)
        row_frames = np.repeat(frames, np.diff(episode.changed_starts))[order]
        numbers = [self._numbers.get(name, -1) for name in episode.type_names]
        types = np.array(numbers, np.int32)[rows["type"]]

        def table(chosen: np.ndarray, frame: np.ndarray) -> dict[str, np.ndarray]:
            columns = {name: rows[name][chosen] for name in ("id", *POSE)}
            return {"frame": frame, "until": untils[chosen], "type": types[chosen], **columns}

        new = np.append(True, np.diff(rows["id"]) != 0)[: len(rows)]
        starts, births = (
            np.flatnonzero(new & ((row_frames == first) == is_start)) for is_start in (True, False)
        )
        later = np.flatnonzero(~new)
        old = {f"old_{name}": rows[name][later - 1] for name in ("x", "y", "ox", "oy")}
        seen = np.isin(episode.gone, rows["id"])
        last = np.searchsorted(rows["id"], episode.gone[seen], side="right") - 1
        gone_frames = np.repeat(frames, np.diff(episode.gone_starts))[seen]
        untils = np.full_like(row_frames, frames[-1] + 1)
        untils[later - 1], untils[last] = row_frames[later], gone_frames
        return (
            table(starts, row_frames[starts]),
            table(births, row_frames[births]),
            table(later, row_frames[later]) | old,
            table(last, gone_frames),
        )
