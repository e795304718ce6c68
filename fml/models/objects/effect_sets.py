"""List the effects that a target's labels may stand for.

Relative effects, such as a step towards the avatar or taking the heading of what is touched, are
offered wherever they could apply. Fixed ones come from what the survey saw. An observation often
fits several, and `induction.partial_labels` chooses. Of equally good ones the earlier wins.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from fml.models.objects.compiled.codes import AVATARS, MAX_EFFECTS, Change, Frame
from fml.models.objects.masks import mask_of, members_of
from fml.models.objects.object_types import ACTION_VECTORS, moves_of
from fml.models.objects.schema import NOTHING, SCENERY_CROWD, Effect, Schema
from fml.models.objects.survey import Survey
from fml.models.objects.units import roundest, step_in_pixels

Effects = tuple[Effect, ...]

_MOST_STEPS, _MOST_OFFSETS, _MOST_HEADINGS, _MOST_ANGLES = 20, 8, 12, 4
_MOST_GOALS, _MOST_LANDINGS, _MOST_AMOUNTS, _MOST_REFILLS = 12, 4, 50, 4
_KEPT = (1, -1), (-1, 1), (1, 0), (0, 1), (-1, -1), (0, 0), (-1, 0)  # of a velocity's x and y
_WIDEST_ANGLES = 30, 45, 60, 75  # degrees, of a deflection
_RELATIVE_TURNS = Change.FACE_MOVE, Change.FACE_IMPACT, Change.COPY_HEADING


def listed(effects: Iterable[Effect]) -> Effects:
    """Return "nothing happens" and then the distinct effects, as many as a target can have."""
    return tuple(dict.fromkeys([NOTHING, *effects]))[:MAX_EFFECTS]


def effect_bits(effect: Effect) -> float:
    """Return what an effect costs beyond the others: a goal has to be named."""
    if not Change.TOWARD <= effect.change <= Change.PATH:
        return 0.0
    return (4.0 if effect.type == AVATARS else 10.0) + 2 * (effect.change == Change.PATH)


def move_effects(schema: Schema, found: Survey, types: tuple[int, ...]) -> Effects:
    info, moves = schema.types[types[0]], moves_of(found, types)
    if info.inertial:
        return listed([Effect(Change.COAST)])
    if schema.unstaged:
        return listed([*_leaps(schema, moves), *_steps(schema, moves, Change.STEP)])
    near = _without_jumps(schema, moves[~_is_far(schema, moves)], moves)
    effects = [*_steps(schema, near, Change.STEP)[:_MOST_STEPS], Effect(Change.STEP, x=1.0)]
    if info.oriented:
        effects += _along_headings(schema, near)
    if info.frame == Frame.ABSOLUTE or info.category == "npc":  # any other has a forward to go by
        effects += [Effect(Change.REPEAT), Effect(Change.RANDOM)]
    if info.category == "npc":
        goals = [t for t in schema.having("mover", "still") if schema.types[t].crowd < 64]
        goals.sort(key=lambda goal: schema.types[goal].role != "mover")
        aims = Change.TOWARD, Change.AWAY, Change.PATH
        effects += [Effect(aim, goal) for goal in (AVATARS, *goals[:_MOST_GOALS]) for aim in aims]
    return listed(effects)


def collision_effects(schema: Schema, found: Survey, types: tuple[int, ...]) -> Effects:
    moves = moves_of(found, types)
    effects = [Effect(Change.STOP), Effect(Change.APPROACH)]
    if any(schema.types[index].inertial for index in types):
        return listed([*effects, *_leaps(schema, moves)])
    inside = moves[~moves["wraps"]]
    odd = inside[np.maximum(abs(inside["dx"]), abs(inside["dy"])) != _step_pixels(schema, inside)]
    effects += [Effect(Change.SNAP, it) for it in _landings(schema, odd, np.inf)]
    offsets = _steps(schema, _without_jumps(schema, inside, moves), Change.STOP)
    return listed([*effects, *_leaps(schema, moves), *offsets[1:_MOST_OFFSETS]])


def turn_effects(schema: Schema, found: Survey, types: tuple[int, ...]) -> Effects:
    """Return the effects on a heading; only "nothing happens" if none ever changed."""
    motions = found.motions[np.isin(found.motions["type"], types)]
    old, new = motions["old_ox"] + 1j * motions["old_oy"], motions["ox"] + 1j * motions["oy"]
    turned = old != new
    if not turned.any():
        return listed([])
    effects = [Effect(Change.FACE_FORWARD)] if schema.types[types[0]].frame == Frame.ACTION else []
    effects += [Effect(Change.MIRROR, kx=-1, ky=-1), *map(Effect, _RELATIVE_TURNS)]
    if (new.real * new.imag).any():
        effects += [Effect(Change.MIRROR, kx=-1), Effect(Change.MIRROR, ky=-1)]
    effects += _fixed_headings(motions[turned])
    rotated = turned & (old != 0) & (new != 0) & (old != -new)
    angles = _by_frequency(np.angle(new[rotated] / old[rotated]).round(5), motions[rotated])
    return listed(effects + [Effect(Change.ROTATE, x=it) for it in angles[:_MOST_ANGLES]])


def impact_effects() -> Effects:
    effects = [Effect(Change.ACCELERATE, kx=float(kx), ky=float(ky)) for kx, ky in _KEPT]
    return listed(effects + [Effect(Change.DEFLECT, x=math.radians(it)) for it in _WIDEST_ANGLES])


def heading_effects(found: Survey, type_id: int) -> Effects:
    """Return the effects on the heading of a new sprite, which starts with that of its source."""
    new = found.motions[(found.motions["type"] == type_id) & found.motions["is_new"]]
    return listed([*_fixed_headings(new), *map(Effect, _RELATIVE_TURNS)])


def fate_effects(schema: Schema, types: tuple[int, ...]) -> Effects:
    successors = sorted(
        {it for index in types for it in members_of(schema.types[index].successors)}
    )
    return listed([Effect(Change.VANISH), *(Effect(Change.BECOME, it) for it in successors)])


def resource_effects(before: np.ndarray, after: np.ndarray) -> Effects:
    """Return the commonest changes, and the amounts that are reached by several different ones."""
    changes, reached = (after - before)[after != before], after[after != before]
    common = [it for it, _ in Counter(changes.tolist()).most_common(_MOST_AMOUNTS)]
    ways = Counter(
        amount for amount, _ in set(zip(reached.tolist(), changes.tolist(), strict=True))
    )
    refills = [
        it for it, count in sorted(ways.items(), key=lambda it: (-it[1], it[0])) if count > 1
    ]
    added = [Effect(Change.ADD, x=float(it)) for it in common]
    return listed(added + [Effect(Change.SET, x=float(it)) for it in refills[:_MOST_REFILLS]])


def _by_frequency(values: Any, motions: Any) -> list[Any]:
    counts = Counter[Any]()
    for value, cases in zip(np.asarray(values).tolist(), motions["cases"].tolist(), strict=True):
        counts[value] += cases
    return [value for value, _ in counts.most_common()]


def _fixed_headings(motions: Any) -> list[Effect]:
    headings = _by_frequency(motions["ox"] + 1j * motions["oy"], motions)[:_MOST_HEADINGS]
    return [Effect(Change.FACE, x=it.real + 0.0, y=it.imag + 0.0) for it in headings]


def _step_pixels(schema: Schema, moves: Any) -> np.ndarray:
    pairs = zip(moves["type"].tolist(), moves["block"].tolist(), strict=True)
    return np.array([step_in_pixels(schema.types[it].step, block) for it, block in pairs], int)


def _is_far(schema: Schema, moves: Any) -> np.ndarray:
    reach = np.maximum(2 * _step_pixels(schema, moves), moves["block"])
    return np.asarray(np.maximum(abs(moves["dx"]), abs(moves["dy"])) > reach)


def _in_steps(pixels: int, step: int) -> float:
    return float(np.sign(pixels) * roundest([(abs(pixels), step)])) + 0.0


def _steps(schema: Schema, moves: Any, change: Change) -> list[Effect]:
    """Return the displacements in the frame and the steps of their type, the commonest first."""
    frames = np.array([info.frame for info in schema.types])[moves["type"]]
    ox, oy = (np.where(frames == Frame.ABSOLUTE, 0, moves[it]) for it in ("old_ox", "old_oy"))
    upright = abs(oy) > abs(ox)
    fx, fy = np.where(upright, 0, np.where(ox < 0, -1, 1)), np.where(upright, np.sign(oy), 0)
    ax, ay = ACTION_VECTORS[moves["action"]].T
    pressed = (frames == Frame.ACTION) & (ax != ay)
    fx, fy = np.where(pressed, ax, fx).astype(int), np.where(pressed, ay, fy).astype(int)
    forward, side = (
        moves["dx"] * fx + moves["dy"] * fy,
        moves["dx"] * abs(fy) + moves["dy"] * abs(fx),
    )
    columns = forward, side, _step_pixels(schema, moves), moves["cases"]
    counts = Counter[tuple[int, int, int]]()
    for ahead, aside, step, cases in zip(*(it.tolist() for it in columns), strict=True):
        counts[ahead, aside, step] += cases
    common = [key for key, _ in counts.most_common(4 * MAX_EFFECTS)]
    effects = (Effect(change, x=_in_steps(x, step), y=_in_steps(y, step)) for x, y, step in common)
    return list(dict.fromkeys(effects))


def _along_headings(schema: Schema, moves: Any) -> list[Effect]:
    """Return a step along the heading, and the lengths of moves along one that is on no axis."""
    slanted = moves[moves["old_ox"] * moves["old_oy"] != 0]
    length = np.hypot(slanted["dx"], slanted["dy"]) / np.hypot(slanted["old_ox"], slanted["old_oy"])
    steps = _step_pixels(schema, slanted)
    pairs = _by_frequency(np.ceil(length - 1e-6) + 1j * steps, slanted)[:3]
    lengths = [_in_steps(int(it.real) + more, int(it.imag)) for it in pairs for more in (0, 1)]
    return [Effect(Change.ALONG, x=it) for it in (1.0, *lengths)]


def _leaps(schema: Schema, moves: Any) -> list[Effect]:
    """Return a wrap if there was one, and jumps onto the rare types that long moves end on."""
    jumps = [Effect(Change.JUMP, it) for it in _jumped_onto(schema, moves)]
    return [Effect(Change.WRAP), *jumps] if moves["wraps"].any() else jumps


def _jumped_onto(schema: Schema, moves: Any) -> list[int]:
    return _landings(schema, moves[_is_far(schema, moves) & ~moves["wraps"]], SCENERY_CROWD)


def _without_jumps(schema: Schema, some: Any, moves: Any) -> Any:
    """Leave out the moves that end where jumps do, since a jump can be short too."""
    return some[some["landing"] & mask_of(_jumped_onto(schema, moves)) == 0]


def _landings(schema: Schema, moves: Any, most_objects: float) -> list[int]:
    """Cover some moves greedily by the types that they end on exactly, other than the ground."""
    grounds = np.array([info.ground for info in schema.types], np.int64)[moves["type"]]
    types = [t for t, info in enumerate(schema.types) if info.crowd <= most_objects]
    types.sort(key=lambda index: (schema.types[index].role != "still", schema.types[index].crowd))
    lands = (moves["landing"] & ~grounds)[:, None] >> np.array(types, np.int64) & 1
    cases, chosen = moves["cases"].copy(), list[int]()
    while len(chosen) < _MOST_LANDINGS and (cases @ lands).any():
        best = int((cases @ lands).argmax())
        chosen.append(types[best])
        cases *= 1 - lands[:, best]
    return chosen
