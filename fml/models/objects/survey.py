"""Work out what each type is like: its role, its frame, its step and its looks at birth."""

import statistics
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import Frame
from fml.models.objects.parents import Lineage
from fml.models.objects.schema import ObjectType
from fml.models.objects.tracks import Tracks
from fml.models.objects.units import usual_length

_SCENERY_COUNT = 12  # a constant type with more objects than this in a level is scenery
_RECOIL_SHARE = 0.25  # of the new headings after a change of type that are neither old nor usual
_OLD_POSE = ["old_x", "old_y", "old_ox", "old_oy"]


def last_changes(tracks: Tracks, lineage: Lineage) -> pd.DataFrame:
    """Return, like `tracks.changes`, the last move of each object that changed type.

    The heading of its successor is in `next_ox` and `next_oy`, and its type in `next_type`.
    """
    heirs = lineage.successions.rename(
        columns={"id": "next_id", "type": "next_type", "ox": "next_ox", "oy": "next_oy"}
    ).rename(columns={"old_id": "id"})
    olds = tracks.removals.drop(columns=["w", "h", "until"]).rename(
        columns={"x": "old_x", "y": "old_y"}
    )
    return heirs.merge(olds, on=["frame", "id"]).eval("old_ox = ox\nold_oy = oy")


def survey_types(tracks: Tracks, lineage: Lineage, changes: pd.DataFrame) -> list[ObjectType]:
    """`changes` are those of `tracks` together with `last_changes`."""
    moves = changes.assign(dx=changes["x"] - changes["old_x"], dy=changes["y"] - changes["old_y"])
    moves = moves[(moves["dx"] != 0) | (moves["dy"] != 0)]
    moves = moves.assign(
        block=tracks.at(moves, "block"),
        obeys=(np.sign(moves["dx"]) == tracks.at(moves, "ax"))
        & (np.sign(moves["dy"]) == tracks.at(moves, "ay")),
    )
    avatar_moves = moves[np.isin(np.array(tracks.categories)[moves["type"]], "avatar")]
    eventful = {t for it in (changes, tracks.births, tracks.removals) for t in it["type"].unique()}
    eventful |= {rule.parent for rule in lineage.rules}
    crowds = tracks.starts.groupby(["type", "frame"]).size().groupby("type").max()

    types, heirs = [], changes.dropna(subset="next_type")
    moves = moves[["frame", "type", "dx", "dy", "block", "obeys", *"xywh", *_OLD_POSE]]
    for index, (name, category) in enumerate(zip(tracks.names, tracks.categories, strict=True)):
        kind = ObjectType(name, category)
        own = moves[moves["type"] == index]
        if category == "avatar" or (len(own) and _is_pushed(own, avatar_moves)):
            kind.role, kind.frame = "avatar" if category == "avatar" else "pushable", Frame.ACTION
            own = own[own["obeys"]] if own["obeys"].any() else own
        elif len(own):
            kind.role, kind.active = "mover", True
            forward = own["dx"] * own["old_ox"] + own["dy"] * own["old_oy"] > 0
            kind.frame = Frame.HEADING if forward.mean() > 0.5 else Frame.ABSOLUTE
            kind.butts = kind.frame == Frame.HEADING
        elif index not in eventful and category != "movable" and crowds[index] > _SCENERY_COUNT:
            kind.role = "scenery"
        kind.step = usual_length(np.maximum(abs(own["dx"]), abs(own["dy"])), own["block"])
        _note_looks(kind, index, tracks, heirs[heirs["next_type"] == index])
        if category == "avatar":
            kind.actions = _legal_actions(index, tracks)
        types.append(kind)

    # Where things can be pushed, a movable thing that was never disturbed is likely one more.
    if any(kind.role == "pushable" for kind in types):
        for index, kind in enumerate(types):
            if kind.category == "movable" and index not in eventful:
                kind.role, kind.frame = "pushable", Frame.ACTION
    return types


def _legal_actions(index: int, tracks: Tracks) -> Any:
    """Return those that were usual when an avatar of this type appeared."""
    frames = [
        frame for it in (tracks.starts, tracks.births) for frame in it["frame"][it["type"] == index]
    ]
    lists = Counter(filter(None, (tracks.legal_actions[frame] for frame in frames)))
    return max(lists, key=lists.__getitem__, default=())


def _is_pushed(moves: pd.DataFrame, avatar_moves: pd.DataFrame) -> bool:
    """Does it move only along with the avatar, and often from where the avatar arrives?"""
    if moves["frame"].isin(avatar_moves["frame"]).mean() < 0.95 or moves["obeys"].mean() < 0.5:
        return False
    pairs = moves.merge(avatar_moves[["frame", "x", "y"]], on="frame", suffixes=("", "_avatar"))
    across = abs(pairs["old_x"] - pairs["x_avatar"]) < pairs["w"]
    return bool((across & (abs(pairs["old_y"] - pairs["y_avatar"]) < pairs["h"])).mean() > 0.2)


def _note_looks(kind: ObjectType, index: int, tracks: Tracks, heirs: pd.DataFrame) -> None:
    born = tracks.births[tracks.births["type"] == index]
    if born.empty:
        born = tracks.starts[tracks.starts["type"] == index]
    blocks = tracks.at(born, "block")
    kind.size = usual_length(born["w"], blocks), usual_length(born["h"], blocks)
    ox, oy = statistics.mode(zip(born["ox"].tolist(), born["oy"].tolist(), strict=True))
    kind.heading = float(ox), float(oy)
    kept = (heirs["next_ox"] == heirs["ox"]) & (heirs["next_oy"] == heirs["oy"])
    usual = (heirs["next_ox"] == ox) & (heirs["next_oy"] == oy)
    kind.inherits_heading = bool(kept.sum() > usual.sum())
    missed = len(heirs) - max(kept.sum(), usual.sum())
    kind.recoils = bool(kind.butts and missed > _RECOIL_SHARE * len(heirs))
