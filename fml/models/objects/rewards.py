"""Share out each tick's change of score among its sprites, so that a tree can learn the points.

A sparse sum `sum_e points(e) * count(e)` over the tick's events is fitted by greedy coordinate
descent, which maximises the number of ticks that come out right. A sprite is credited with the
points of its events, and the avatar with what is left.
"""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Change, Stage
from fml.models.objects.effect_sets import listed
from fml.models.objects.masks import members_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Effect, Schema, Target

_MOST_ROUNDS = 60
_CANCELLED = 0.15  # of a type's points; so few may have been offset by others in the same tick
_UNRELIABLE = 0.4  # of an event's ticks; if more come out wrong, it only goes with the real cause
_CHANGED, _CHANGED_MEETING, _MEETING = range(3)  # the kinds of event, in the order of preference
_BORN = -1  # as a fate

_Event = tuple[int, int, int, int]  # its kind, the sprite's type, its fate, and what it met


def credit(schema: Schema, rows: TargetData, gains: np.ndarray) -> list[tuple[Target, TargetData]]:
    """Return the score's targets and their rows, given those of all types. `gains` is [frames].

    The avatars share one, as do the types of a category that give the same points.
    """
    frames, ticks = np.unique(rows.frames, return_inverse=True)
    is_avatar = np.isin(rows.types, schema.having("avatar"))
    weights = np.zeros(len(frames))
    np.maximum.at(weights, ticks, rows.cases)
    events = _events(schema, rows, is_avatar, gains[rows.frames] != 0)
    points = np.zeros(len(ticks))
    for event, value in _fit(gains[frames], weights, {it: ticks[at] for it, at in events.items()}):
        points[events[event]] += value
    quiet = gains[rows.frames] == 0  # only some rows of such a tick are there
    for index in np.unique(rows.types[quiet & (points != 0)]):
        credited = (rows.types == index) & (points != 0)
        if rows.cases[credited & quiet].sum() > _CANCELLED * rows.cases[credited].sum():
            points[credited & quiet] = 0
    left = gains[frames] - np.bincount(ticks, points, len(frames))
    points = (points + (is_avatar & ~quiet) * left[ticks]).round(6)

    pools = defaultdict[object, list[int]](list)
    for index, info in enumerate(schema.types):
        if info.role == "avatar" and points[is_avatar].any():
            pools[info.role].append(index)
        elif values := frozenset(points[rows.types == index].tolist()) - {0}:
            pools[info.category, values].append(index)
    return [_labelled(tuple(types), rows, points) for types in pools.values()]


def _labelled(
    types: tuple[int, ...], rows: TargetData, points: np.ndarray
) -> tuple[Target, TargetData]:
    own = np.isin(rows.types, types)
    rows, points = rows.where(own), points[own]
    common = Counter(points[points != 0].tolist()).most_common()
    effects = listed(Effect(Change.ADD, x=value) for value, _ in common)
    labels = abs(points[:, None] - [effect.x for effect in effects]).argmin(axis=1)
    rows = replace(rows, labels=labels, likelihoods=np.eye(len(effects))[labels])
    return Target(Stage.SCORE, types, 0, effects), rows


def _events(
    schema: Schema, rows: TargetData, is_avatar: np.ndarray, scoring: np.ndarray
) -> dict[_Event, np.ndarray]:
    """Return the rows of each event that came in some tick that scored."""
    fates = np.where((rows[grammar.FATE] == 0) & (rows[grammar.AGE] < 0), _BORN, rows[grammar.FATE])
    types = np.where(is_avatar, min(schema.having("avatar"), default=0), rows.types)
    situations = defaultdict[tuple[int, int, int], list[int]](list)
    for row, key in enumerate(
        zip(*(it.tolist() for it in (types, fates, rows[grammar.MET])), strict=True)
    ):
        situations[key].append(row)
    events = defaultdict[_Event, list[int]](list)
    for (type_id, fate, met), members in situations.items():
        others = members_of(met & ~schema.types[type_id].ground)
        keys = [(_MEETING, type_id, 0, other) for other in others]
        if fate:
            keys += [(_CHANGED_MEETING, type_id, fate, other) for other in others]
            keys += [(_CHANGED, type_id, fate, 0)]
        for event in keys:
            events[event] += members
    return {it: np.array(events[it]) for it in sorted(events) if scoring[events[it]].any()}


def _fit(
    gains: np.ndarray, weights: np.ndarray, ticks_of: dict[_Event, np.ndarray]
) -> list[tuple[_Event, float]]:
    """Return the adjustments of the events' points. `gains` and `weights` are [ticks]."""
    residuals, adjustments = gains.copy(), []
    occurrences = {event: np.unique(ticks, return_counts=True) for event, ticks in ticks_of.items()}
    for _ in range(_MOST_ROUNDS):
        best, most = None, 0.0
        for event, (ticks, counts) in occurrences.items():
            each = np.round(residuals[ticks] / counts, 6)
            spoiled = weights[ticks][each == 0].sum()
            if weights[ticks].sum() - 2 * spoiled <= most:
                continue
            values, places = np.unique(each, return_inverse=True)
            votes = np.bincount(places, weights[ticks]) * (values != 0)
            # A contact needs more votes: there are so many that some fit by coincidence.
            if (net := votes.max() - spoiled - 0.3 * event[0]) > most:
                best, most = (event, float(values[votes.argmax()])), net
        if best is None:
            break
        ticks, counts = occurrences[best[0]]
        residuals[ticks] -= best[1] * counts
        adjustments.append(best)
    wrong = {event: residuals[occurrences[event][0]].round(6) != 0 for event, _ in adjustments}
    return [
        it for it in adjustments if not 2 < wrong[it[0]].sum() > _UNRELIABLE * len(wrong[it[0]])
    ]
