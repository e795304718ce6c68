"""What a tick did to each object, in a form that real, predicted and sampled ticks share."""

from bisect import insort
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from fml.evaluation.objects.states import headings
from fml_engine.contract.board import Objects
from fml_engine.contract.observation import Observation

Place = tuple[int, int]  # x and y in pixels
Heading = tuple[float, float]


class Subject(NamedTuple):
    """An object that was there before the tick, or a place where one may be born."""

    name: str  # of the type
    place: Place
    id: int | None  # None for a birth, since models number new objects in their own way


Change = Place | Literal["gone"] | int
"""Where an object went, that it left, or how many were born."""

Changes = dict[Subject, Change]


def changes(before: Observation, after: Observation) -> Changes:
    """Return the moves, removals and births of a tick. A change of type is the last two."""
    old, new = before.objects, after.objects
    kept, kept_after = _survivors(before, after)
    x, y = new["x"][kept_after], new["y"][kept_after]
    moved = (old["x"][kept] != x) | (old["y"][kept] != y)
    places = zip(x[moved].tolist(), y[moved].tolist(), strict=True)
    result: Changes = dict(zip(_subjects(before, old.take(kept[moved])), places, strict=True))
    if len(kept) < len(old):
        result |= dict.fromkeys(_subjects(before, _without(old, kept)), "gone")
    if len(kept_after) < len(new):
        result |= Counter(_births(after, _without(new, kept_after)))
    return result


def new_headings(before: Observation, after: Observation) -> dict[Subject, list[Heading]]:
    """Return the new heading of each object that turned, and those of the newborn at each place."""
    old, new = before.objects, after.objects
    kept, kept_after = _survivors(before, after)
    turned = (headings(old)[kept] != headings(new)[kept_after]).any(axis=1)
    born = _without(new, kept_after)
    subjects = _subjects(before, old.take(kept[turned])) + _births(after, born)
    result: dict[Subject, list[Heading]] = {}
    directions = [*headings(new)[kept_after[turned]].tolist(), *headings(born).tolist()]
    for subject, (x, y) in zip(subjects, directions, strict=True):
        insort(result.setdefault(subject, []), (x, y))
    return result


def _survivors(before: Observation, after: Observation) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, in each observation, of the objects that keep their id and their type."""
    old, new = before.objects, after.objects
    if not len(new):
        return np.empty(0, int), np.empty(0, int)
    numbers = {name: number for number, name in enumerate(after.type_names)}
    types = np.array([numbers.get(name, -1) for name in before.type_names], int)[old["type"]]
    rows = np.minimum(np.searchsorted(new["id"], old["id"]), len(new) - 1)
    (kept,) = np.nonzero((new["id"][rows] == old["id"]) & (new["type"][rows] == types))
    return kept, rows[kept]


def _without(objects: Objects, rows: np.ndarray) -> Objects:
    others = np.ones(len(objects), bool)
    others[rows] = False
    return objects.compress(others)


def _subjects(seen: Observation, objects: Objects) -> list[Subject]:
    rows = zip(*(objects[field].tolist() for field in ("type", "x", "y", "id")), strict=True)
    return [Subject(seen.type_names[number], (x, y), key) for number, x, y, key in rows]


def _births(seen: Observation, objects: Objects) -> list[Subject]:
    return [it._replace(id=None) for it in _subjects(seen, objects)]
