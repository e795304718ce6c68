"""Compare what real and predicted steps did to objects, over whole arrays of steps.

Rows are told apart by 64-bit hashes. A state is a multiset, so the sum of its rows' hashes stands
for it, and what a step adds to that sum stands for the step.
"""

import numpy as np
from numpy.typing import NDArray

from fml.evaluation.hashes import Hashes, hashed
from fml.evaluation.objects.states import headings
from fml_engine.contract.deltas import NEW, OLD, Deltas

Integers = NDArray[np.int64]

_GONE, _MOVED, _BORN = range(3)


def pose_sums(deltas: Deltas, steps: int, types: int) -> Hashes:
    """Return [steps, types]: what each step adds to the hashes of places and headings."""
    objects, sums = deltas.objects, np.zeros(steps * types, np.uint64)
    across, down = np.rint(headings(objects) * 1e6).astype(np.int64).T
    poses = hashed(_place(objects), across << 32 ^ down, objects["type"])
    np.add.at(
        sums,
        deltas.steps * np.int64(types) + objects["type"],
        poses * deltas.signs.astype(np.uint64),
    )
    return sums.reshape(steps, types)


def _place(objects: np.ndarray) -> Integers:
    return np.asarray(objects["x"].astype(np.int64) << 32 ^ objects["y"].astype(np.uint32))


def change_overlap(real: Deltas, sampled: Deltas) -> tuple[int, int]:
    """Return the numerator and denominator of F1 over the entries that ticks remove and add."""
    keys = [hashed(it.steps, it.objects["type"], _place(it.objects)) for it in (real, sampled)]
    distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
    ours, theirs = (
        np.bincount(part, it.signs, len(distinct))
        for part, it in zip(np.split(places, [len(keys[0])]), (real, sampled), strict=True)
    )
    hits = np.minimum(abs(ours), abs(theirs))[ours * theirs > 0].sum()
    return 2 * int(hits), int(abs(ours).sum() + abs(theirs).sum())


def _keys(deltas: Deltas) -> Integers:
    return np.asarray(deltas.steps.astype(np.int64) << 32 | deltas.objects["id"].astype(np.uint32))


def _found(wanted: Integers, keys: Integers) -> tuple[NDArray[np.bool_], Integers]:
    """Return which of the wanted keys are among the others, and the places of those."""
    order = np.argsort(keys, kind="stable")
    places = np.searchsorted(keys, wanted, sorter=order)
    is_there = places < len(keys)
    is_there[is_there] = keys[order[places[is_there]]] == wanted[is_there]
    return is_there, order[places[is_there]]


def _motions(deltas: Deltas) -> tuple[Integers, Integers]:
    """Return the key of each old row, and [rows, 3]: dx and dy, in pixels, and destroyed."""
    old, new = deltas.where(deltas.signs == OLD), deltas.where(deltas.signs == NEW)
    kept, places = _found(_keys(old), _keys(new))
    motions = np.column_stack([np.zeros((len(kept), 2), int), ~kept])
    for axis, name in enumerate("xy"):
        motions[kept, axis] = new.objects[name][places] - old.objects[name][kept]
    return _keys(old), motions


def sensor_values(real: Deltas, predicted: Deltas) -> tuple[Integers, Integers]:
    """Return the real and the predicted dx, dy and destroyed, of the objects that really change."""
    (keys, theirs), (our_keys, ours) = _motions(real), _motions(predicted)
    changing = theirs.any(axis=1)
    is_there, places = _found(keys[changing], our_keys)
    guessed = np.zeros((len(is_there), 3), np.int64)
    guessed[is_there] = ours[places]
    return theirs[changing], guessed


def events(deltas: Deltas) -> tuple[Integers, Hashes]:
    """Return the step and a hash of each move, removal, and number of births in one place.

    These are the `changes` of a tick: a change of type is a removal and a birth.
    """
    old, new = deltas.where(deltas.signs == OLD), deltas.where(deltas.signs == NEW)
    kept, places = _found(_keys(old), _keys(new))
    is_alike = old.objects["type"][kept] == new.objects["type"][places]
    kept[kept], places = is_alike, places[is_alike]
    ends, is_born = np.zeros(len(kept), np.int64), np.ones(len(new.steps), bool)
    ends[kept], is_born[places] = _place(new.objects)[places], False
    happens = ~kept | (ends != _place(old.objects))
    fates = hashed(np.where(kept, _MOVED, _GONE), old.objects["id"], ends)[happens]
    born = new.where(is_born)
    spots = hashed(born.objects["type"], _place(born.objects))
    _, firsts, counts = np.unique(hashed(spots, born.steps), return_index=True, return_counts=True)
    steps = np.concatenate([old.steps[happens], born.steps[firsts]]).astype(np.int64)
    return steps, np.concatenate([fates, hashed(_BORN, spots[firsts], counts)])
