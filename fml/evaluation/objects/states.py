"""Compare states of objects, whatever their ids and their numbering of types.

An entry is an object's (type name, x, y), packed into one integer. A state's entries are a sorted
multiset, so two objects of a type that swap places leave it as it was.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.evaluation.tally import TransitionKeys
from fml_datasets.dataset import Dataset
from fml_engine.contract.board import Objects
from fml_engine.contract.observation import Observation

Entries = NDArray[np.int64]

_COORDINATE_BITS = 26
_HEADING_DECIMALS = 6
_SCATTER = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D  # odd, to spread a heading over the low bits


class Snapshot(NamedTuple):
    seen: Observation
    entries: Entries  # [objects], sorted
    poses: Entries  # [objects], sorted: the entries with their headings

    def matches(self, other: "Snapshot") -> bool:
        same_objects = np.array_equal(self.poses, other.poses)
        return same_objects and not differing_parts(self.seen, other.seen)


class Encoder:
    """Packs each entry into one integer, with one number for a type name whatever its source."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._by_source: dict[tuple[str, ...], Entries] = {}

    def entries(self, seen: Observation) -> Entries:
        """Return the entries of an observation, sorted."""
        return np.sort(self._packed(seen))

    def snapshot(self, seen: Observation) -> Snapshot:
        """A pose keeps the type's bits of its entry, and hashes the heading into the others."""
        packed = self._packed(seen)
        hashed = np.rint(headings(seen.objects) * 10**_HEADING_DECIMALS).astype(np.int64) @ _SCATTER
        poses = packed ^ hashed & (1 << 2 * _COORDINATE_BITS) - 1
        return Snapshot(seen, np.sort(packed), np.sort(poses))

    def differing_types(self, ours: Snapshot, theirs: Snapshot) -> set[str]:
        """Return the names of the types whose poses differ."""
        if np.array_equal(ours.poses, theirs.poses):
            return set()
        poses = np.append(surplus(ours.poses, theirs.poses), surplus(theirs.poses, ours.poses))
        names = list(self._numbers)
        return {names[it] for it in (poses >> 2 * _COORDINATE_BITS).tolist()}

    def _packed(self, seen: Observation) -> Entries:
        if seen.type_names not in self._by_source:
            numbers = [self._numbers.setdefault(it, len(self._numbers)) for it in seen.type_names]
            self._by_source[seen.type_names] = np.array(numbers, np.int64)
        packed: Entries = self._by_source[seen.type_names][seen.objects["type"]]
        for axis in "xy":
            packed = packed << _COORDINATE_BITS | seen.objects[axis] & (1 << _COORDINATE_BITS) - 1
        return packed


def headings(objects: Objects) -> NDArray[np.float64]:
    """Return [objects, 2], rounded so that a recorded heading equals a computed one."""
    return np.column_stack([objects["ox"], objects["oy"]]).round(_HEADING_DECIMALS)


def surplus(ours: Entries, theirs: Entries) -> Entries:
    """Return what one sorted multiset holds beyond another."""
    repeat = np.arange(len(ours)) - np.searchsorted(ours, ours)
    matched = np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours)
    return ours[repeat >= matched]


def differing_parts(ours: Observation, theirs: Observation) -> list[str]:
    """Name the parts besides the entries in which two states differ."""
    same = {
        "score": math.isclose(ours.score, theirs.score, rel_tol=1e-12, abs_tol=1e-9),  # sums round
        "resources": ours.resources == theirs.resources,
        "outcome": ours.outcome == theirs.outcome,
    }
    return [part for part in same if not same[part]]


def object_keys(train: Dataset, test: Dataset) -> TransitionKeys:
    """A transition is known by its entries and its action, however the types are numbered."""
    entries = Encoder().entries
    return lambda episode: (
        (entries(before).tobytes(), after.last_action)
        for before, after in pairwise(episode.observations())
    )


def shares_levels(train: Dataset, test: Dataset) -> bool:
    """Tell whether some test episode starts with the same entries as one of training."""
    entries = Encoder().entries

    def boards(data: Dataset) -> set[bytes]:
        return {entries(next(it.observations(hidden=True))).tobytes() for it in data.episodes}

    return train.kind == test.kind and not boards(train).isdisjoint(boards(test))
