"""Infer each `ObjectType` from the tracks: its role, frame, step, and size and heading at birth."""

import statistics
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import Frame
from fml.models.objects.lineage import Lineage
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
    later = {name: f"next_{name}" for name in ("id", "type", "ox", "oy")}
    heirs = lineage.successions.rename(columns=later | {"old_id": "id"})
    olds = tracks.removals.drop(columns=["w", "h", "until"])
    olds = olds.rename(columns={"x": "old_x", "y": "old_y"})
    return heirs.merge(olds, on=["frame", "id"]).eval("old_ox = ox\nold_oy = oy")


def infer_types(tracks: Tracks, lineage: Lineage, changes: pd.DataFrame) -> list[ObjectType]:
    """Describe each type. `changes` are those of `tracks` together with `last_changes`.

    A mover gets the heading frame if it mostly moves along its heading.
    """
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
        info = ObjectType(name, category)
        made = moves[moves["type"] == index]
        if category == "avatar" or (len(made) and _is_pushed(made, avatar_moves)):
            info.role, info.frame = "avatar" if category == "avatar" else "pushable", Frame.ACTION
            made = made[made["obeys"]] if made["obeys"].any() else made
        elif len(made):
            info.role, info.active = "mover", True
            forward = made["dx"] * made["old_ox"] + made["dy"] * made["old_oy"] > 0
            info.frame = Frame.HEADING if forward.mean() > 0.5 else Frame.ABSOLUTE
            info.has_bump_effects = info.frame == Frame.HEADING
        elif index not in eventful and category != "movable" and crowds[index] > _SCENERY_COUNT:
            info.role = "scenery"
        info.step = usual_length(np.maximum(abs(made["dx"]), abs(made["dy"])), made["block"])
        _set_birth_pose(info, index, tracks, heirs[heirs["next_type"] == index])
        if category == "avatar":
            info.actions = _legal_actions(index, tracks)
        types.append(info)

    # Where things can be pushed, a movable thing that was never disturbed is likely one more.
    if any(info.role == "pushable" for info in types):
        for index, info in enumerate(types):
            if info.category == "movable" and index not in eventful:
                info.role, info.frame = "pushable", Frame.ACTION
    return types


def make_unstaged(types: list[ObjectType]) -> None:
    """Adapt types, in place, to the 2018 model: all but scenery act, in the absolute frame."""
    for info in types:
        info.frame, info.active = Frame.ABSOLUTE, info.role != "scenery"
        info.has_bump_effects = False
        if info.role == "pushable":
            info.role = "mover"


def _legal_actions(index: int, tracks: Tracks) -> Any:
    """Return the commonest set of legal actions at the appearance of an avatar of this type."""
    appearances = tracks.starts, tracks.births
    frames = [frame for it in appearances for frame in it["frame"][it["type"] == index]]
    lists = Counter(filter(None, (tracks.legal_actions[frame] for frame in frames)))
    return max(lists, key=lists.__getitem__, default=())


def _is_pushed(moves: pd.DataFrame, avatar_moves: pd.DataFrame) -> bool:
    """Tell whether a type moves only when the avatar does, and often from where that arrives."""
    if moves["frame"].isin(avatar_moves["frame"]).mean() < 0.95 or moves["obeys"].mean() < 0.5:
        return False
    pairs = moves.merge(avatar_moves[["frame", "x", "y"]], on="frame", suffixes=("", "_avatar"))
    across = abs(pairs["old_x"] - pairs["x_avatar"]) < pairs["w"]
    return bool((across & (abs(pairs["old_y"] - pairs["y_avatar"]) < pairs["h"])).mean() > 0.2)


def _set_birth_pose(info: ObjectType, index: int, tracks: Tracks, heirs: pd.DataFrame) -> None:
    """Set a type's size and heading at birth, and how `heirs`, which turned into it, got theirs."""
    born = tracks.births[tracks.births["type"] == index]
    if born.empty:
        born = tracks.starts[tracks.starts["type"] == index]
    blocks = tracks.at(born, "block")
    info.size = usual_length(born["w"], blocks), usual_length(born["h"], blocks)
    ox, oy = statistics.mode(zip(born["ox"].tolist(), born["oy"].tolist(), strict=True))
    info.heading = float(ox), float(oy)
    kept = (heirs["next_ox"] == heirs["ox"]) & (heirs["next_oy"] == heirs["oy"])
    usual = (heirs["next_ox"] == ox) & (heirs["next_oy"] == oy)
    info.inherits_heading = bool(kept.sum() > usual.sum())
    missed = len(heirs) - max(kept.sum(), usual.sum())
    info.recoils = bool(info.has_bump_effects and missed > _RECOIL_SHARE * len(heirs))
