"""Find the sets of types whose summed count may matter, for features to count.

The categories are such sets. Others are found from the endings: a set is kept if its count is lower
at some endings than ever in mid-game, or higher, and no single type tells as many of them. The sets
tried are all pairs and triples with a type that changed at an ending, and what was absent at one.
"""

from itertools import combinations

import numpy as np

from fml.models.objects.compiled.codes import FIRST_SET, SET_SLOTS
from fml.models.objects.masks import mask_of
from fml.models.objects.schema import Schema
from fml.models.objects.transitions import Transitions
from fml_engine.contract.compiled.header import LOSS, WIN
from fml_engine.contract.observation import CATEGORIES

_MOST_ENDINGS = 4  # whose absent types are tried
_MOST_TRIGGERS, _MOST_PARTNERS = 4, 24  # types


def find_type_sets(transitions: Transitions, schema: Schema) -> list[int]:
    """Return masks of at least two types each."""
    types = np.array(schema.having("mover", "pushable", "still"), int)
    counts, outcomes = transitions.counts[:, types], transitions.ticks["outcome"]
    avatars = transitions.counts[:, schema.having("avatar")].sum(axis=1)
    in_play = counts[transitions.ticks["follows"] & (outcomes == 0)].astype(np.float32)
    in_play = in_play[
        np.unique(in_play @ np.sqrt(np.arange(len(types)) + np.pi), return_index=True)[1]
    ]
    sets = [
        mask_of(t for t in types.tolist() if schema.types[t].category == name)
        for name in CATEGORIES
    ]
    for outcome in (WIN, LOSS):
        frames = np.flatnonzero((outcomes == outcome) & (avatars > 0))
        if len(frames) and len(in_play) and len(types):
            changed = (counts[frames] != counts[frames - 1]).sum(axis=0)
            found = _telling_sets(in_play, counts[frames].astype(np.float32), changed)
            sets += [mask_of(types[members].tolist()) for members in found]
    return [it for it in dict.fromkeys(sets) if it.bit_count() > 1][: SET_SLOTS - FIRST_SET - 1]


def _telling_sets(
    in_play: np.ndarray, endings: np.ndarray, changed: np.ndarray
) -> list[np.ndarray]:
    """Return sets as [types] booleans. The counts are [frames, types], and `changed` is [types]."""
    count = len(changed)
    partners = np.flatnonzero(np.ptp(np.vstack((in_play, endings)), axis=0))[
        :_MOST_PARTNERS
    ].tolist()
    triggers = [it for it in np.argsort(-changed, kind="stable")[:_MOST_TRIGGERS] if changed[it]]
    groups = [(it,) for it in range(count)]
    for size in (1, 2):
        groups += [
            (it, *rest)
            for it in triggers
            for rest in combinations(partners, size)
            if it not in rest
        ]
    sets = np.zeros((len(groups), count), bool)
    for members, group in zip(sets, groups, strict=True):
        members[list(group)] = True
    absent = [(endings == 0).all(axis=0), *np.unique(endings == 0, axis=0)[:_MOST_ENDINGS]]
    sets = np.vstack(
        [sets[:count], *(_pruned(in_play, it, changed) for it in absent), sets[count:]]
    )
    playing, ended = sets @ in_play.T, sets @ endings.T
    found = []
    for tells in (ended < playing.min(axis=1)[:, None], ended > playing.max(axis=1)[:, None]):
        best = int(tells.sum(axis=1).argmax())
        found += [sets[best]] if best >= count else []
    return found


def _pruned(in_play: np.ndarray, absent: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """Drop types from a set while it is still never empty in mid-game; first those that stayed."""
    members = absent.copy()
    for index in np.argsort(changed, kind="stable"):
        if members[index] and not changed[index]:
            members[index] = False
            members[index] = not in_play[:, members].any(axis=1).all()
    return members
