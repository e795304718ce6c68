"""Find patterns of fluents that were only ever seen at the end, such as three in a row.

No single fluent tells of such an ending, so no learner that tests one at a time would find it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fml.models.arrays.compiled.layout import Array
from fml.models.fluents.schema import Pattern

_MOST_TRIES = 400
_MOST_CONDITIONS = 16
_WIDE, _NARROW = 200, 10  # beams: among the fluents that hold, and among all
_MOST_WORDS = 2**22  # in one step of the beam


def find_patterns(truths: Array, goals: Sequence[tuple[float, ...]]) -> list[list[Pattern]]:
    """`truths` is [states, fluents]. Patterns that always bring the same goals form a family."""
    ended = np.array(list(map(bool, goals)))
    ends, outcomes = truths[ended].astype(bool), [it for it in goals if it]
    at_ends, elsewhere = _packed(ends), _packed(truths[~ended].astype(bool))
    found: list[tuple[Pattern, Array]] = []
    open_ = np.ones(len(ends), bool)
    for _ in range(_MOST_TRIES):
        if not open_.any():
            break
        state = ends[first := int(open_.argmax())]
        open_[first] = False
        own, saved = np.zeros(0, int), 0.0
        for fluents, width in (np.flatnonzero(state), _WIDE), (np.arange(len(state)), _NARROW):
            rows = state[fluents].astype(int), fluents
            places, saved = _best(at_ends[rows], elsewhere[rows], ended.mean(), width, saved)
            own = np.sort(fluents[places]) if places else own
        if len(own):
            covered = (ends[:, own] == state[own]).all(axis=1)
            conditions = list(zip(own.tolist(), state[own].tolist(), strict=True))
            found.append((Pattern(conditions, int(covered.sum())), covered))
            open_ &= ~covered
    families = defaultdict(list)
    for pattern, covered in _without_needless(found):
        brought = {outcomes[it] for it in np.flatnonzero(covered)}
        families[() if len(brought) > 1 else brought.pop()].append(pattern)
    return [families[goals] for goals in sorted(families, reverse=True)]


def holding(families: Sequence[Sequence[Pattern]], truths: Array) -> Array:
    """Return [states, families]."""
    marks = np.zeros((len(truths), len(families)), bool)
    for column, family in zip(marks.T, families, strict=True):
        for pattern in family:
            fluents, wanted = map(list, zip(*pattern.conditions, strict=True))
            column |= (truths[:, fluents] == wanted).all(axis=1)
    return marks


def _packed(truths: Array) -> Array:
    """Return [false or true, fluents, words], with a bit for each state."""
    both = np.pad(np.stack([~truths.T, truths.T]), [(0, 0), (0, 0), (0, -len(truths) % 64)])
    return np.ascontiguousarray(np.packbits(both, axis=2)).view(np.uint64)


def _best(
    at_ends: Array, elsewhere: Array, usual: float, width: int, to_beat: float
) -> tuple[list[int], float]:
    """Search for conditions that together hold only at ends. Return them, and the bits they save.

    Each end but the one that they are taken from saves some, and choosing them costs some.
    """
    width = max(1, min(width, _MOST_WORDS // (1 + at_ends.size + elsewhere.size)))
    beam: list[frozenset[int]] = [frozenset()]
    hits, misses = (~np.zeros_like(it, shape=(1, it.shape[1])) for it in (at_ends, elsewhere))
    best, earlier, price = list[int](), np.array([np.inf]), 0.0
    for length in range(1, min(_MOST_CONDITIONS, len(at_ends)) + 1):
        price = max(price, math.log2(math.comb(len(at_ends), length)))
        good = np.bitwise_count(hits[:, None] & at_ends).sum(axis=2, dtype=int)
        saved = (1 - good) * math.log2(usual) - price
        rows, added = np.nonzero(saved > to_beat)
        good, saved = good[rows, added], saved[rows, added]
        bad = np.bitwise_count(misses[rows] & elsewhere[added]).sum(axis=1, dtype=int)
        if (bad == 0).any():
            at = int(np.argmax(good * (bad == 0)))
            best, to_beat = [*beam[rows[at]], int(added[at])], float(saved[at])
        useful = np.flatnonzero((saved > to_beat) & (bad < earlier[rows]))
        gains = (np.sqrt(good) * np.log(good / (good + bad) / usual))[useful]
        kept: dict[frozenset[int], int] = {}
        for at in useful[np.argsort(-gains, kind="stable")[: 4 * width]].tolist():
            kept.setdefault(beam[rows[at]] | {int(added[at])}, at)
        if not kept:
            break
        beam, taken = list(kept)[:width], list(kept.values())[:width]
        hits = hits[rows[taken]] & at_ends[added[taken]]
        misses, earlier = misses[rows[taken]] & elsewhere[added[taken]], bad[taken]
    return best, to_beat


def _without_needless(found: list[tuple[Pattern, Array]]) -> list[tuple[Pattern, Array]]:
    """Drop those whose ends the others cover, the least supported first."""
    ranked, kept = sorted(found, key=lambda it: it[0].cases), []
    covers = np.sum([covered for _, covered in found], axis=0)
    for pattern, covered in ranked:
        if (covers[covered] > 1).all():
            covers -= covered
        else:
            kept.append((pattern, covered))
    return kept[::-1]
