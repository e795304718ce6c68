"""Infer each `ObjectType` from a survey: its role, frame, step, size, and what it stands on."""

from collections import Counter
from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import EDGE, Frame
from fml.models.objects.masks import mask_of
from fml.models.objects.schema import SCENERY_CROWD, ObjectType, Schema
from fml.models.objects.survey import Survey
from fml.models.objects.transitions import Transitions
from fml.models.objects.units import usual_length
from fml_engine.contract.space import MAX_ACTIONS

ACTION_VECTORS = np.zeros((MAX_ACTIONS, 2), int)  # by the place in `Schema.actions`
ACTION_VECTORS[1:5] = (0, -1), (-1, 0), (0, 1), (1, 0)
_HARDLY_EVER = 0.002  # of a type's moves
_CLEARLY = 1.05  # times as many moves
_MANY_HEADINGS, _MANY_SPEEDS = 8, 3  # more of either make a type inertial
_INERTIAL_STEP = 0.1  # blocks: how far such a type looks for its neighbours


def first_types(transitions: Transitions) -> list[ObjectType]:
    """Return the types with all that the survey needs: which are scenery, and which may move."""
    crowds = transitions.counts[transitions.first_frames[:-1]].max(axis=0)
    starts = np.concatenate([each.first_objects for each in transitions.episodes[:32]])
    oriented = set(starts["type"][(starts["ox"] != 0) | (starts["oy"] != 0)].tolist())
    types = []
    for index, name in enumerate(transitions.names):
        info = ObjectType(name, transitions.categories[index], crowd=float(crowds[index]))
        info.born = bool(transitions.born[index])
        constant = not (transitions.changed[index] or transitions.removed[index])
        if info.category == "avatar":
            info.role = "avatar"
        elif (
            info.category in ("movable", "npc")
            or transitions.changed[index] > transitions.born[index]
        ):
            info.role = "mover"
        elif constant and info.crowd > SCENERY_CROWD and index not in oriented:
            info.role = "scenery"
        types.append(info)
    return types


def describe_types(
    transitions: Transitions, found: Survey, schema: Schema, moved: set[int]
) -> None:
    """Complete the types in place. Those in `moved` are known to move, if only as they end.

    All that move count as movers for now; only their targets can tell that some are just pushed.
    """
    for index, info in enumerate(schema.types):
        motions = found.motions[found.motions["type"] == index]
        moves, new = moves_of(found, (index,)), motions[motions["is_new"]]
        if info.role == "mover" and not len(moves) and index not in moved:
            info.role = "still"
        if info.role == "scenery" and any(rule.parent == index for rule in schema.births):
            info.role = "still"
        info.active = info.role == "mover"
        info.oriented = bool(motions["ox"].any() or motions["oy"].any())
        width, height = (usual_length(new[it], new["block"], new["cases"]) for it in "wh")
        info.size, info.moves_at_birth = (width, height), info.moves_at_birth and bool(len(moves))
        _describe_moves(info, moves, schema.unstaged)
        if info.role == "avatar":
            info.actions = _legal_actions(index, transitions)
    unmoving = mask_of(schema.having("scenery", "still"))
    for index, info in enumerate(schema.types):
        alike = list(schema.having("avatar")) if info.role == "avatar" else [index]
        placed = found.placed[alike].sum()
        usual = found.overlapped[alike].sum(axis=0) > placed / 2
        entered = found.entered[alike].sum(axis=0) > _HARDLY_EVER * placed
        info.ground = mask_of(np.flatnonzero(usual).tolist()) & unmoving
        info.solid = (2 * EDGE - 1) & ~info.ground & ~mask_of(np.flatnonzero(entered).tolist())


def moves_of(found: Survey, types: tuple[int, ...]) -> Any:
    """Return the motions in which objects of some types changed their place."""
    motions = found.motions[np.isin(found.motions["type"], types)]
    return motions[(motions["dx"] != 0) | (motions["dy"] != 0)]


def _describe_moves(info: ObjectType, moves: Any, unstaged: bool) -> None:
    """Choose the frame in which a type mostly goes forward, its step, and any inertia."""
    dx, dy, cases = moves["dx"], moves["dy"], moves["cases"]
    pressed = ACTION_VECTORS[moves["action"]]
    obeys = (np.sign(dx) == pressed[:, 0]) & (np.sign(dy) == pressed[:, 1])
    along = dx * moves["old_ox"] + dy * moves["old_oy"] > 0.7 * np.hypot(dx, dy)
    mostly_along = cases[along].sum() > cases.sum() / 2
    is_pressed = pressed.any(axis=1)
    drifts = cases[along].sum() > _CLEARLY * cases[obeys | (along & ~is_pressed)].sum()
    drifts |= mostly_along and not is_pressed.any()
    if info.role == "avatar" and 2 * cases[obeys].sum() >= cases[is_pressed].sum() and not drifts:
        info.frame = Frame.ACTION
    elif mostly_along:
        info.frame = Frame.HEADING
    usual = moves[obeys] if info.frame == Frame.ACTION and obeys.any() else moves
    lengths = np.maximum(abs(usual["dx"]), abs(usual["dy"]))
    info.step = usual_length(lengths, usual["block"], usual["cases"])
    if unstaged:
        info.frame, info.active = Frame.ABSOLUTE, info.role != "scenery"
    elif mostly_along and _varies_in_velocity(moves[along]):
        info.inertial, info.frame, info.step = True, Frame.ABSOLUTE, _INERTIAL_STEP


def _varies_in_velocity(moves: Any) -> bool:
    headings = np.unique(np.round(moves["old_ox"] + 1j * moves["old_oy"], 2))
    same_block = moves[moves["block"] == moves["block"][0]]
    lengths = np.maximum(abs(same_block["dx"]), abs(same_block["dy"]))
    shares = np.bincount(lengths, same_block["cases"]) / same_block["cases"].sum()
    return len(headings) > _MANY_HEADINGS or int((shares > 0.03).sum()) > _MANY_SPEEDS


def _legal_actions(index: int, transitions: Transitions) -> Any:
    """Return the commonest set of legal actions while there is an avatar of this type."""
    frames = np.flatnonzero(transitions.counts[:, index])
    lists = Counter(filter(None, (transitions.legal_actions[frame] for frame in frames)))
    return max(lists, key=lists.__getitem__, default=())
