"""From a dataset to a schema and a tree for each of its questions."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.core.table import Split, Tree
from fml.models.objects.carrying import find_rides
from fml.models.objects.certainty import settle
from fml.models.objects.compiled.codes import (
    BECOME,
    HEALTH,
    UNKNOWN,
    VANISH,
    Event,
    Gait,
    RawFeature,
)
from fml.models.objects.compiled.layout import (
    BIRTHS_ANSWER,
    CARRY_ANSWER,
    FATE_ANSWER,
    MOVE_ANSWER,
    TURN_ANSWER,
)
from fml.models.objects.forest import Learn, Revise, Watch, learn_trees, probes_to_read
from fml.models.objects.imputation import impute_moves
from fml.models.objects.labels import label_moves, label_turns
from fml.models.objects.lessons import Lessons, Rows
from fml.models.objects.parents import Lineage, find_parents
from fml.models.objects.published import flatten
from fml.models.objects.schema import Schema, Stage, Target, mask_of
from fml.models.objects.score import learn_rewards
from fml.models.objects.survey import last_changes, survey_types
from fml.models.objects.tracks import Tracks
from fml_datasets.dataset import Dataset

_SPOT = ["frame", "x", "y"]
_MISSED_SHARE = 0.02  # of a type's events; if more come while it is untouched, it is active


Progress = Callable[[int, int], None]
"""Is told how many questions are learned, and of how many."""


class TrainingSet(NamedTuple):
    """All that comes before a learner, and is the same for each."""

    tracks: Tracks
    schema: Schema
    answers: pd.DataFrame  # as `Lessons` takes them
    tables: list[Rows]  # by question


def train(
    material: TrainingSet, learn: Learn, revise: Revise | None, progress: Progress, watch: Watch
) -> tuple[Schema, list[Tree]]:
    tracks, schema, _, tables = material
    wins = [
        tracks.first_frames[n + 1] - 1
        for n, it in enumerate(tracks.episodes)
        if it.outcome == "win"
    ]
    trees: list[Tree] = []
    for tree, account in learn_trees(schema, tables, wins, learn, revise, watch):
        trees.append(tree)
        schema.accounts.append(account)
        progress(len(trees), len(schema.questions))
    settle(tracks, trees)
    _note_butts(schema, trees)
    return schema, trees


def prepare(data: Dataset, flat: bool, progress: Progress, own: Sequence[str] = ()) -> TrainingSet:
    tracks = Tracks(data)
    lineage = find_parents(tracks)
    heirs = last_changes(tracks, lineage)
    changes = pd.concat([tracks.changes, heirs], ignore_index=True)
    schema = Schema(survey_types(tracks, lineage, changes), tracks.resources, births=lineage.rules)
    schema.own = list(own)
    if flat:
        schema.flat = True
        flatten(schema.types)
    rides = find_rides(tracks, schema.types, changes[:0] if flat else changes)
    for axis in "xy":
        changes[axis] -= rides[f"d{axis}"].reindex(changes.index, fill_value=0)
    schema.moves, moves = label_moves(tracks, schema.types, changes)
    wraps = np.array([move.gait == Gait.WRAP for move in schema.moves])[moves]
    for index in changes["type"][wraps].unique():
        schema.types[index].wraps = not flat
    for move in schema.moves:
        if move.gait == Gait.JUMP and schema.types[move.target].role == "scenery":
            schema.types[move.target].role = "still"
    turns = label_turns(tracks, schema.types, changes)
    vanished = tracks.removals.merge(heirs[["frame", "id", "next_type"]], how="left")
    vanished = vanished[vanished["next_type"].isna()]
    schema.lethal_health, drained = _drained(tracks, schema, vanished)
    fates = pd.concat(
        [
            _answers(vanished[~drained], FATE_ANSWER, VANISH),
            _answers(heirs, FATE_ANSWER, BECOME + heirs["next_type"].to_numpy()),
            _birth_answers(lineage),
        ]
    )
    known = [_answers(changes, MOVE_ANSWER, moves), _answers(changes, TURN_ANSWER, turns), fates]
    known.append(_answers(vanished, TURN_ANSWER, UNKNOWN))
    known.append(_answers(rides, CARRY_ANSWER, 1 + rides["carrier"].to_numpy()))
    schema.questions = _questions(tracks, schema, set(changes["type"][turns != 0]), len(rides) > 0)

    progress(0, len(schema.questions))
    # What vanishes where another thing changes type has merged with it, and so had not moved.
    merged = pd.MultiIndex.from_frame(vanished[_SPOT]).isin(pd.MultiIndex.from_frame(heirs[_SPOT]))
    unknown = _answers(vanished[~merged], MOVE_ANSWER, UNKNOWN)
    answers = pd.concat([*known, unknown])
    if not flat:
        guessed = impute_moves(tracks, schema, Lessons(tracks, schema, answers))
        answers = pd.concat([*known, _answers(guessed, MOVE_ANSWER, guessed["label"].to_numpy())])
    lessons = Lessons(tracks, schema, answers)
    if _activate(tracks, schema, lineage, lessons.slept_through):
        lessons = Lessons(tracks, schema, answers)

    events, tables = lessons.rows([probes_to_read(schema, it) for it in schema.questions])
    schema.rewards = learn_rewards(events, tracks.frames["score"].to_numpy(), tracks.first_frames)
    _note_contacts(schema, events)
    return TrainingSet(tracks, schema, answers, tables)


def _note_butts(schema: Schema, trees: list[Tree]) -> None:
    """Looking ahead costs time in play, so only those do it whose findings some tree reads."""
    read = 0
    for question, tree in zip(schema.questions, trees, strict=True):
        for sensor in (node.feature for node in tree if isinstance(node, Split)):
            read |= sensor.bits * (sensor.raw == RawFeature.BUMPED)
            read |= mask_of(question.types) * (sensor.raw == RawFeature.BLOCKED)
    for index, kind in enumerate(schema.types):
        kind.butts &= bool(read >> index & 1)


def _answers(events: pd.DataFrame, stage: int, labels: int | np.ndarray) -> pd.DataFrame:
    """A label of 0 is what a lesson assumes, so those are left out."""
    answers = events[["frame", "id"]].assign(stage=np.int8(stage), label=labels)
    return answers[answers["label"] != 0].astype({"label": np.int64})


def _note_contacts(schema: Schema, events: Rows) -> None:
    (touched,) = events.readings.values()
    for index, kind in enumerate(schema.types):
        own = events.labels == Event.AVATAR_TOUCHING
        if kind.role != "avatar":
            own = (events.labels == Event.PUSHED_TOUCHING) & (events.ids == index)
        kind.contacts = int(np.bitwise_or.reduce(touched[own]))


def _birth_answers(lineage: Lineage) -> pd.DataFrame:
    """A birth is one bit, by the place of its rule among those of its parent."""
    parents = np.array([rule.parent for rule in lineage.rules], int)
    places = np.arange(len(parents)) - np.searchsorted(parents, parents)
    return _answers(lineage.children, BIRTHS_ANSWER, 1 << places[lineage.children["rule"]])


def _drained(tracks: Tracks, schema: Schema, vanished: pd.DataFrame) -> tuple[bool, np.ndarray]:
    """Tell whether running out of health kills, and mark the removals that this explains."""
    health = tracks.stocks[:, HEALTH]
    ran_out = (health <= 0) & (np.roll(health, 1) > 0) & (tracks.frames["tick"].to_numpy() > 0)
    avatars = vanished["type"].isin(schema.having("avatar")).to_numpy()
    explained = avatars & ran_out[vanished["frame"]]
    lethal = bool(2 * explained.sum() >= ran_out.sum())
    return lethal, explained & lethal


def _questions(tracks: Tracks, schema: Schema, turning: set[int], riding: bool) -> list[Target]:
    """Avatars share their tables, as do pushables and the other movers of one category."""
    pools: dict[object, list[int]] = {}
    for index, kind in enumerate(schema.types):
        if schema.flat:
            pools[index] = [index]
        elif kind.role in ("avatar", "pushable"):
            pools.setdefault(kind.role, []).append(index)
        elif kind.role == "mover" and kind.category != "npc":
            pools.setdefault((kind.category, kind.frame), []).append(index)
        else:
            pools[index] = [index]
    asked: list[tuple[Stage, list[int]]] = []
    mortal = set(tracks.removals["type"])
    for types in pools.values():
        role = schema.types[types[0]].role
        if role not in ("scenery", "still"):
            asked.append(("move", types))
        if role == "avatar" and "pushable" in pools:
            asked.append(("push", types))
        if role == "avatar" and riding:
            asked.append(("carry", types))
        if turning & set(types):
            asked.append(("turn", types))
        for sharing in [types] if role == "avatar" else [[index] for index in types]:
            if mortal & set(sharing):
                asked.append(("fate", sharing))
    changing = (np.diff(tracks.stocks, axis=0)[tracks.frames["tick"][1:] > 0] != 0).any(axis=0)
    return [
        *(Target(stage, tuple(types)) for stage, types in asked),
        *(Target("birth", subject=rule) for rule in range(len(schema.births))),
        *(Target("stock", subject=int(stock)) for stock in np.flatnonzero(changing)),
        Target("ending"),
    ]


def _activate(tracks: Tracks, schema: Schema, lineage: Lineage, slept_through: np.ndarray) -> bool:
    """Give a part in every tick to the types that change untouched. Tell if there were any."""
    parents = [lineage.rules[rule].parent for rule in lineage.children["rule"]]
    events = Counter([*tracks.removals["type"], *parents])
    woken = [
        kind
        for index, kind in enumerate(schema.types)
        if slept_through[index] > _MISSED_SHARE * events[index] and not kind.active
    ]
    for kind in woken:
        kind.active = True
    return bool(woken)
