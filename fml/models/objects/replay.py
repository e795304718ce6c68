"""Collect training data by teacher forcing.

The episodes are replayed through the compiled step, with the true effects in place of the trees.
Each prediction that the step would make is recorded as a row: its raw features and its true label.
So a tree is trained on exactly the inputs that it reads in play.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fml.models.core.table import Condition, Integers, Tree, leaves_of, route
from fml.models.objects.compiled.codes import UNKNOWN
from fml.models.objects.compiled.layout import LABEL_BINS, SCORE_TARGET
from fml.models.objects.compiled.predict import ROW_HEAD
from fml.models.objects.compiled.replay import EFFECT, TICK, replay
from fml.models.objects.compiled.step import step
from fml.models.objects.context import FlatTrees, build_context, is_scenery, record_of, set_board
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tracks import Tracks
from fml.models.objects.world import SHAPE, as_changes, new_world, set_legal_actions, world_of
from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.observation import ACTIONS, OUTCOME_CODES

_ROWS_PER_LABEL = 20_000  # more cases of one label are subsampled at random


@dataclass(frozen=True)
class TargetData:
    """The recorded rows of one target."""

    labels: Integers  # [rows]
    frames: Integers  # [rows], after the transition
    ids: Integers  # [rows], of the actor
    raw_values: dict[int, Integers]  # by raw feature: [rows]
    subsample_weights: dict[int, float]  # by label: how many cases each row stands for

    def where(self, chosen: np.ndarray) -> "TargetData":
        """Return the rows that a boolean mask chooses."""
        raw_values = {raw: values[chosen] for raw, values in self.raw_values.items()}
        columns = self.labels[chosen], self.frames[chosen], self.ids[chosen]
        return TargetData(*columns, raw_values, self.subsample_weights)

    def observed(self, target: Target) -> "TargetData":
        """Leave out the `UNKNOWN` last moves and turns of removed objects."""
        if target.stage in ("move", "push", "turn"):
            return self.where(self.labels != UNKNOWN)
        return self

    def joined(self, other: "TargetData") -> "TargetData":
        """Append the rows of a target that has at least the same raw features."""
        return TargetData(
            np.append(self.labels, other.labels),
            np.append(self.frames, other.frames),
            np.append(self.ids, other.ids),
            {raw: np.append(it, other.raw_values[raw]) for raw, it in self.raw_values.items()},
            other.subsample_weights | self.subsample_weights,
        )

    def holds(self, condition: Condition) -> np.ndarray:
        """Return [rows]: which meet a condition."""
        values = condition.feature.values(self.raw_values[condition.feature.raw])
        return np.asarray((values > condition.threshold) == condition.above)

    def predict_proba(self, tree: Tree, label_count: int) -> np.ndarray:
        """Return [rows, labels]: the probabilities that a tree predicts."""
        probabilities = np.zeros((len(tree), label_count), np.float32)
        for index, leaf in leaves_of(tree).items():
            probabilities[index, leaf.labels] = leaf.probabilities
        return probabilities[route(tree, self.holds, len(self.labels))]


class ReplayCollector:
    """Replays a dataset and records each target's rows.

    `true_effects` has frame, id (-1 for the world), stage (`MOVE_EFFECT`, ...) and label. A label
    that is not listed is 0.
    """

    def __init__(self, tracks: Tracks, schema: Schema, true_effects: pd.DataFrame) -> None:
        self._schema = schema
        self._context = build_context(schema, FlatTrees([], {}))
        self._recorder = record_of(self._context).recorder
        self._recorder.teacher_forcing = True
        events = [tracks.births, tracks.changes, tracks.removals.assign(type=-1)]
        changes = pd.concat([each[["frame", *SHAPE]] for each in events])
        tables = [
            _by_episode(tracks, table.sort_values("frame", kind="stable"))
            for table in (tracks.starts, changes, true_effects)
        ]
        self._episodes = [
            _EpisodeArrays(tracks, schema, number, *parts)
            for number, parts in enumerate(zip(*tables, strict=True))
        ]
        self._episodes.sort(key=lambda episode: episode.level)
        self._play()  # only counts the labels, since every keep rate is still 0
        self._label_counts = np.array(self._recorder.label_counts[: len(schema.targets) + 1])
        self.missed_events = np.array(self._recorder.missed_events)
        """[types]: fates and births that came while their sprite was not an actor."""

    def collect(self, raw_features: Sequence[Sequence[int]]) -> tuple[TargetData, list[TargetData]]:
        """Return the score's events, and each target's rows with the raw features given for it.

        An event's label is its `Event`, its id the subject, and its one raw value the others.
        """
        keep = np.minimum(1.0, _ROWS_PER_LABEL / np.maximum(self._label_counts, 1))
        keep[:, -1] = keep[SCORE_TARGET] = 1.0  # the last bin holds `UNKNOWN`
        pairs = zip(self._schema.targets, raw_features, strict=True)
        for number, (target, raws) in enumerate(pairs, 1):
            record = record_of(self._context).targets[number]
            record.raw_count, record.raw_features[: len(raws)] = len(raws), list(raws)
            if target.stage == "ending":
                keep[number] = 1.0
        self._recorder.keep_rates[: len(keep)] = keep
        inputs = [[0], *raw_features]
        words, collected = self._play([ROW_HEAD + len(raws) for raws in inputs]), []
        for (_, labels, frames, ids, *values), raws, rates in zip(words, inputs, keep, strict=True):
            weights = {int(label): 1 / rates[label % LABEL_BINS] for label in np.unique(labels)}
            by_raw = dict(zip(raws, values, strict=True))
            collected.append(TargetData(labels, frames, ids, by_raw, weights))
        return collected[0], collected[1:]

    def _play(self, widths: Sequence[int] = ()) -> list[Integers]:
        """Replay all episodes, and return [words of a row, rows] for each target's row width."""
        recorder: Any = self._recorder
        pieces: list[list[Integers]] = [[] for _ in widths]

        def take_rows() -> None:
            starts = recorder.row_starts[: recorder.row_count]
            targets = recorder.words[starts]
            for number, width in enumerate(widths):
                places = np.arange(width)[:, None] + starts[targets == number]
                pieces[number].append(recorder.words[places])
            recorder.row_count = recorder.word_count = 0

        current_level, (play, copy) = None, as_arguments(step, copy_used)
        for episode in self._episodes:
            if episode.level != current_level:
                current_level = episode.level
                set_board(self._context, self._schema, episode.board, episode.scenery)
            state, slots = episode.begin(self._context)
            work, ticks = np.empty_like(state), episode.ticks
            buffers, lists = (self._context, state, work), (episode.effects, episode.changes, slots)
            while len(ticks := ticks[replay(play, copy, *buffers, ticks, *lists) :]):
                take_rows()
        take_rows()
        return [np.concatenate(piece, axis=1) for piece in pieces]


def _by_episode(tracks: Tracks, events: pd.DataFrame) -> list[Any]:
    """Cut a table that is sorted by frame into one record array for each episode."""
    records = np.asarray(events.to_records(index=False))
    return list(np.split(records, np.searchsorted(records["frame"], tracks.first_frames[1:-1])))


class _EpisodeArrays:
    """One episode in the arrays that `replay` reads. An object's key is the rank of its id."""

    def __init__(
        self, tracks: Tracks, schema: Schema, number: int, starts: Any, changes: Any, effects: Any
    ) -> None:
        episode, first = tracks.episodes[number], tracks.first_frames[number]
        origin = episode.origin
        self.board = origin.width, origin.height, origin.block_size
        fixed = is_scenery(schema, self.board, starts)
        self.scenery, starts = starts.compress(fixed), starts.compress(~fixed)
        self.level = self.board, [self.scenery[name].tobytes() for name in ("type", "x", "y")]
        ids = np.unique(np.concatenate((starts["id"], changes["id"])))
        self._keys = len(ids) + 1
        self._starts = as_changes(starts, np.searchsorted(ids, starts["id"]))
        self._amounts = tracks.amounts[first]
        self.changes = as_changes(changes, np.searchsorted(ids, changes["id"]))
        self.effects = np.empty(len(effects), EFFECT)
        keys = np.searchsorted(ids, effects["id"])
        self.effects["key"] = np.where(effects["id"] < 0, len(ids), keys)
        self.effects["stage"], self.effects["label"] = effects["stage"], effects["label"]

        frames = np.arange(first + 1, first + len(episode.frames))
        ticks = self.ticks = np.zeros(len(frames), TICK)
        ticks["frame"], ticks["action"] = frames, tracks.frames["action"].to_numpy()[frames]
        ticks["resources"][:, : len(self._amounts)] = tracks.amounts[frames]
        for name, table in (("effect", effects), ("change", changes)):
            ticks[f"first_{name}"] = np.searchsorted(table["frame"], frames)
            ticks[f"end_{name}"] = np.searchsorted(table["frame"], frames, side="right")
        ticks["outcome"][-1] = OUTCOME_CODES[episode.outcome if episode.terminated else None]

    def begin(self, context: Bytes) -> tuple[Bytes, np.ndarray]:
        """Return the first state, with the slot of each key."""
        slots = np.zeros(self._keys, np.int32)
        state = new_world(context, 0, self._starts, slots)
        world = world_of(state)
        world.resources[: len(self._amounts)] = self._amounts
        set_legal_actions(world, ACTIONS)
        return state, slots
