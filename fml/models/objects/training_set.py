"""Prepare a dataset for any learner: infer the schema, and collect each target's rows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.core.protocols import Progress
from fml.models.objects.carrying import find_rides
from fml.models.objects.compiled import layout
from fml.models.objects.compiled.codes import BECOME, HEALTH, UNKNOWN, VANISH, Event, MoveKind
from fml.models.objects.endings import ending_raw_features
from fml.models.objects.feature_groups import feature_groups, raw_features_of
from fml.models.objects.imputation import impute_moves
from fml.models.objects.labels import label_moves, label_turns
from fml.models.objects.lineage import Lineage, find_parents
from fml.models.objects.masks import union_of
from fml.models.objects.object_types import infer_types, last_changes, make_unstaged
from fml.models.objects.replay import ReplayCollector, TargetData
from fml.models.objects.rewards import learn_rewards
from fml.models.objects.schema import Schema, Stage, Target
from fml.models.objects.tracks import Tracks
from fml_datasets.dataset import Dataset

_SPOT = ["frame", "x", "y"]
_MISSED_SHARE = 0.02  # of a type's events; if more come while it is untouched, it is active


class TrainingSet(NamedTuple):
    """All that a fit computes before it calls a learner."""

    tracks: Tracks
    schema: Schema
    true_effects: pd.DataFrame  # as `ReplayCollector` takes them
    target_data: list[TargetData]  # by target


def prepare(
    data: Dataset, unstaged: bool, progress: Progress, custom_sensors: Sequence[str] = ()
) -> TrainingSet:
    """Return a dataset's training set. `custom_sensors` names the resources that hold a user's.

    The episodes are replayed several times: to impute the last moves of removed objects,
    to find the types that change untouched, and to record the rows.
    """
    tracks = Tracks(data)
    lineage = find_parents(tracks)
    heirs = last_changes(tracks, lineage)
    changes = pd.concat([tracks.changes, heirs], ignore_index=True)
    schema = Schema(infer_types(tracks, lineage, changes), tracks.resources, births=lineage.rules)
    schema.custom_sensors, schema.unstaged = list(custom_sensors), unstaged
    if unstaged:
        make_unstaged(schema.types)
    rides = find_rides(tracks, schema.types, changes[:0] if unstaged else changes)
    for axis in "xy":
        changes[axis] -= rides[f"d{axis}"].reindex(changes.index, fill_value=0)
    schema.moves, moves = label_moves(tracks, schema.types, changes)
    _note_wraps_and_jumps(schema, changes, moves)
    turns = label_turns(tracks, schema.types, changes)
    vanished = tracks.removals.merge(heirs[["frame", "id", "next_type"]], how="left")
    vanished = vanished[vanished["next_type"].isna()]
    schema.lethal_health, drained = _drained(tracks, schema, vanished)
    known = [
        _effects(changes, layout.MOVE_EFFECT, moves),
        _effects(changes, layout.TURN_EFFECT, turns),
        _effects(vanished[~drained], layout.FATE_EFFECT, VANISH),
        _effects(heirs, layout.FATE_EFFECT, BECOME + heirs["next_type"].to_numpy()),
        _birth_effects(lineage),
        _effects(vanished, layout.TURN_EFFECT, UNKNOWN),
        _effects(rides, layout.CARRY_EFFECT, 1 + rides["carrier"].to_numpy()),
    ]
    schema.targets = _targets(tracks, schema, set(changes["type"][turns != 0]), len(rides) > 0)

    progress(0, len(schema.targets))
    # What vanishes where another thing changes type has merged with it, and so had not moved.
    merged = pd.MultiIndex.from_frame(vanished[_SPOT]).isin(pd.MultiIndex.from_frame(heirs[_SPOT]))
    unknown = _effects(vanished[~merged], layout.MOVE_EFFECT, UNKNOWN)
    true_effects = pd.concat([*known, unknown])
    if not unstaged:
        imputed = impute_moves(tracks, schema, ReplayCollector(tracks, schema, true_effects))
        last_moves = _effects(imputed, layout.MOVE_EFFECT, imputed["label"].to_numpy())
        true_effects = pd.concat([*known, last_moves])
    collector = ReplayCollector(tracks, schema, true_effects)
    if _activate(tracks, schema, lineage, collector.missed_events):
        collector = ReplayCollector(tracks, schema, true_effects)

    events, target_data = collector.collect([_raw_features(schema, it) for it in schema.targets])
    schema.rewards = learn_rewards(events, tracks.frames["score"].to_numpy(), tracks.first_frames)
    _note_contacts(schema, events)
    return TrainingSet(tracks, schema, true_effects, target_data)


def _raw_features(schema: Schema, target: Target) -> list[int]:
    """Return all that is recorded for a target. A push's rows also train the move's tree."""
    if target.stage == "ending":
        return ending_raw_features(schema)
    groups = feature_groups(schema, target)
    if target.stage == "push":
        groups += feature_groups(schema, Target("move", target.types))
    return raw_features_of(groups)


def _effects(events: pd.DataFrame, stage: int, labels: int | np.ndarray) -> pd.DataFrame:
    """Return events as rows of true effects. A label of 0 is the default, so is left out."""
    true_effects = events[["frame", "id"]].assign(stage=np.int8(stage), label=labels)
    return true_effects[true_effects["label"] != 0].astype({"label": np.int64})


def _note_wraps_and_jumps(schema: Schema, changes: pd.DataFrame, labels: np.ndarray) -> None:
    """Mark the types that wrap. What a jump lands on must be in the state, so is no scenery."""
    wraps = np.array([move.kind == MoveKind.WRAP for move in schema.moves])[labels]
    for index in changes["type"][wraps].unique():
        schema.types[index].wraps = not schema.unstaged
    for move in schema.moves:
        if move.kind == MoveKind.JUMP and schema.types[move.onto].role == "scenery":
            schema.types[move.onto].role = "still"


def _note_contacts(schema: Schema, events: TargetData) -> None:
    """Store which types the avatars, and each pushed type, were seen to touch."""
    (touched,) = events.raw_values.values()
    for index, info in enumerate(schema.types):
        contact = events.labels == Event.AVATAR_TOUCHING
        if info.role != "avatar":
            contact = (events.labels == Event.PUSHED_TOUCHING) & (events.ids == index)
        info.contacts = union_of(touched[contact])


def _birth_effects(lineage: Lineage) -> pd.DataFrame:
    """Return births as true effects. The label is a bit, by the rule's place among its parent's."""
    parents = np.array([rule.parent for rule in lineage.rules], int)
    places = np.arange(len(parents)) - np.searchsorted(parents, parents)
    return _effects(lineage.children, layout.BIRTHS_EFFECT, 1 << places[lineage.children["rule"]])


def _drained(tracks: Tracks, schema: Schema, vanished: pd.DataFrame) -> tuple[bool, np.ndarray]:
    """Tell whether running out of health kills, and mark the removals that this explains."""
    health = tracks.amounts[:, HEALTH]
    ran_out = (health <= 0) & (np.roll(health, 1) > 0) & (tracks.frames["tick"].to_numpy() > 0)
    avatars = vanished["type"].isin(schema.having("avatar")).to_numpy()
    explained = avatars & ran_out[vanished["frame"]]
    lethal = bool(2 * explained.sum() >= ran_out.sum())
    return lethal, explained & lethal


def _targets(tracks: Tracks, schema: Schema, turning: set[int], riding: bool) -> list[Target]:
    """List the targets, given the types that ever turn and whether the avatar is ever carried.

    Avatars share their targets. Pushables share their moves and turns, as do the other movers of
    one category and frame. NPC types stay apart.
    """
    pools: dict[object, list[int]] = {}
    for index, info in enumerate(schema.types):
        key: object = index
        if info.role in ("avatar", "pushable"):
            key = info.role
        elif info.role == "mover" and info.category != "npc":
            key = info.category, info.frame
        pools.setdefault(index if schema.unstaged else key, []).append(index)
    staged: list[tuple[Stage, list[int]]] = []
    mortal = set(tracks.removals["type"])
    for types in pools.values():
        role = schema.types[types[0]].role
        if role not in ("scenery", "still"):
            staged.append(("move", types))
        if role == "avatar" and "pushable" in pools:
            staged.append(("push", types))
        if role == "avatar" and riding:
            staged.append(("carry", types))
        if turning & set(types):
            staged.append(("turn", types))
        for sharing in [types] if role == "avatar" else [[index] for index in types]:
            if mortal & set(sharing):
                staged.append(("fate", sharing))
    changing = (np.diff(tracks.amounts, axis=0)[tracks.frames["tick"][1:] > 0] != 0).any(axis=0)
    return [
        *(Target(stage, tuple(types)) for stage, types in staged),
        *(Target("birth", subject=rule) for rule in range(len(schema.births))),
        *(Target("stock", subject=int(resource)) for resource in np.flatnonzero(changing)),
        Target("ending"),
    ]


def _activate(tracks: Tracks, schema: Schema, lineage: Lineage, missed_events: np.ndarray) -> bool:
    """Make active the types that change while untouched, and tell whether there were any."""
    parents = [lineage.rules[rule].parent for rule in lineage.children["rule"]]
    events = Counter([*tracks.removals["type"], *parents])
    activated = False
    for index, info in enumerate(schema.types):
        if missed_events[index] > _MISSED_SHARE * events[index] and not info.active:
            info.active = activated = True
    return activated
