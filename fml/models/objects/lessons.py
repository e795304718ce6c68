"""Replay the training episodes through the runtime, and collect what each question was asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fml.models.core.table import Condition, Integers, Leaf, Tree, route
from fml.models.objects.compiled.ask import ROW_HEAD
from fml.models.objects.compiled.layout import LABEL_BINS, SCORE_QUESTION
from fml.models.objects.compiled.replay import ANSWER, TICK, replay
from fml.models.objects.compiled.step import step
from fml.models.objects.context import Forest, build_context, is_scenery, record_of, set_board
from fml.models.objects.schema import Schema
from fml.models.objects.tracks import Tracks
from fml.models.objects.world import SHAPE, as_changes, new_world, set_legal_actions, world_of
from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.observation import ACTIONS, OUTCOME_CODES

_ROWS_PER_LABEL = 20_000  # more cases of one label are thinned at random


@dataclass(frozen=True)
class Rows:
    """The cases of one question."""

    labels: Integers
    frames: Integers
    ids: Integers
    readings: dict[int, Integers]  # by probe
    thinning: dict[int, float]  # by label: how many cases each row stands for

    def where(self, chosen: np.ndarray) -> "Rows":
        readings = {probe: values[chosen] for probe, values in self.readings.items()}
        return Rows(
            self.labels[chosen], self.frames[chosen], self.ids[chosen], readings, self.thinning
        )

    def joined(self, other: "Rows") -> "Rows":
        """Add the cases of a question that read at least the same probes."""
        return Rows(
            np.append(self.labels, other.labels),
            np.append(self.frames, other.frames),
            np.append(self.ids, other.ids),
            {probe: np.append(own, other.readings[probe]) for probe, own in self.readings.items()},
            other.thinning | self.thinning,
        )

    def holds(self, condition: Condition) -> np.ndarray:
        values = condition.feature.values(self.readings[condition.feature.raw])
        return np.asarray((values > condition.threshold) == condition.above)

    def chances(self, tree: Tree, label_count: int) -> np.ndarray:
        """Return [rows, labels]: what a tree predicts."""
        chances = np.zeros((len(tree), label_count), np.float32)
        for index, node in enumerate(tree):
            if isinstance(node, Leaf):
                chances[index, node.labels] = node.probabilities
        return chances[route(tree, self.holds, len(self.labels))]


class Lessons:
    """`answers` are the true labels: frame, id (-1 for the world), stage and label."""

    def __init__(self, tracks: Tracks, schema: Schema, answers: pd.DataFrame) -> None:
        self._schema = schema
        self._context = build_context(schema, Forest([]))
        self._lesson = record_of(self._context).lesson
        self._lesson.teaching = True
        events = [tracks.births, tracks.changes, tracks.removals.assign(type=-1)]
        changes = pd.concat([each[["frame", *SHAPE]] for each in events])
        tables = [
            _by_episode(tracks, table.sort_values("frame", kind="stable"))
            for table in (tracks.starts, changes, answers)
        ]
        self._scripts = [
            _Script(tracks, schema, number, *parts)
            for number, parts in enumerate(zip(*tables, strict=True))
        ]
        self._scripts.sort(key=lambda script: script.level)
        self._play()
        self._asked = np.array(self._lesson.asked[: len(schema.questions) + 1])
        self.slept_through = np.array(self._lesson.slept_through)
        """By type: fates and births that came while the sprite had no part in the tick."""

    def rows(self, probes: Sequence[Sequence[int]]) -> tuple[Rows, list[Rows]]:
        """Return the score's events, and the rows of each question with the given probes.

        An event's label is its `Event`, its id the subject, and its one reading the other types.
        """
        keep = np.minimum(1.0, _ROWS_PER_LABEL / np.maximum(self._asked, 1))
        keep[:, -1] = keep[SCORE_QUESTION] = 1.0  # the last bin holds `UNKNOWN`
        for number, (question, codes) in enumerate(
            zip(self._schema.questions, probes, strict=True), 1
        ):
            record = record_of(self._context).questions[number]
            record.probe_count = len(codes)
            record.probes[: len(codes)] = list(codes)
            if question.stage == "ending":
                keep[number] = 1.0
        self._lesson.keep[: len(keep)] = keep
        probes = [[0], *probes]
        tables = self._play([ROW_HEAD + len(codes) for codes in probes])
        found = [
            Rows(
                table[1],
                table[2],
                table[3],
                dict(zip(codes, table[ROW_HEAD:], strict=True)),
                {int(label): 1 / shares[label % LABEL_BINS] for label in np.unique(table[1])},
            )
            for table, codes, shares in zip(tables, probes, keep, strict=True)
        ]
        return found[0], found[1:]

    def _play(self, widths: Sequence[int] = ()) -> list[Integers]:
        """Return [cells of a row, rows] for each question."""
        lesson: Any = self._lesson
        pieces: list[list[Integers]] = [[] for _ in widths]

        def take_rows() -> None:
            starts = lesson.row_starts[: lesson.row_count]
            questions = lesson.cells[starts]
            for number, width in enumerate(widths):
                pieces[number].append(
                    lesson.cells[np.arange(width)[:, None] + starts[questions == number]]
                )
            lesson.row_count = lesson.cell_count = 0

        laid, (play, copy) = None, as_arguments(step, copy_used)
        for script in self._scripts:
            if script.level != laid:
                laid = script.level
                set_board(self._context, self._schema, script.board, script.scenery)
            state, slots = script.begin(self._context)
            work, ticks = np.empty_like(state), script.ticks
            buffers, lists = (self._context, state, work), (script.answers, script.changes, slots)
            while len(ticks := ticks[replay(play, copy, *buffers, ticks, *lists) :]):
                take_rows()
        take_rows()
        return [np.concatenate(piece, axis=1) for piece in pieces]


def _by_episode(tracks: Tracks, events: pd.DataFrame) -> list[Any]:
    """Cut a table that is sorted by frame into one record array for each episode."""
    records = np.asarray(events.to_records(index=False))
    return list(np.split(records, np.searchsorted(records["frame"], tracks.first_frames[1:-1])))


class _Script:
    """One episode in the arrays that `replay` reads."""

    def __init__(
        self, tracks: Tracks, schema: Schema, number: int, starts: Any, changes: Any, answers: Any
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
        self._stocks = tracks.stocks[first]
        self.changes = as_changes(changes, np.searchsorted(ids, changes["id"]))
        self.answers = np.empty(len(answers), ANSWER)
        keys = np.searchsorted(ids, answers["id"])
        self.answers["key"] = np.where(answers["id"] < 0, len(ids), keys)
        self.answers["stage"], self.answers["label"] = answers["stage"], answers["label"]

        frames = np.arange(first + 1, first + len(episode.frames))
        ticks = self.ticks = np.zeros(len(frames), TICK)
        ticks["frame"], ticks["action"] = frames, tracks.frames["action"].to_numpy()[frames]
        ticks["stocks"][:, : len(self._stocks)] = tracks.stocks[frames]
        for name, table in (("answer", answers), ("change", changes)):
            ticks[f"first_{name}"] = np.searchsorted(table["frame"], frames)
            ticks[f"end_{name}"] = np.searchsorted(table["frame"], frames, side="right")
        ticks["outcome"][-1] = OUTCOME_CODES[episode.outcome if episode.terminated else None]

    def begin(self, context: Bytes) -> tuple[Bytes, np.ndarray]:
        """Return the first state, with the slot of each key."""
        slots = np.zeros(self._keys, np.int32)
        state = new_world(context, 0, self._starts, slots)
        world = world_of(state)
        world.stocks[: len(self._stocks)] = self._stocks
        set_legal_actions(world, ACTIONS)
        return state, slots
