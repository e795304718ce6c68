"""Find conjunctions of fluents that were only ever seen at the end, such as three in a row.

No single fluent tells of such an ending, so a learner that tests one at a time would not find it.
This is sequential covering: take a terminal state that no pattern covers, search for the best
conjunction of its fluents that holds only in terminal states, and repeat. A conjunction of k out
of F fluents that covers n terminal states is kept if it saves any bits:

    (n - 1) * -log2 P(terminal) - log2 C(F, k) > 0
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Array
from fml.models.fluents.schema import Pattern

_MOST_TRIES = 400
_MOST_CONDITIONS = 16
_WIDE, _NARROW = 200, 10  # beams: among the fluents that hold, and among all
_MOST_WORDS = 2**22  # in one step of the beam


def find_patterns(truths: Array, goals: Sequence[tuple[float, ...]]) -> list[list[Pattern]]:
    """Return the patterns in families, of which each always brought the same goals.

    `truths` is [states, fluents]. `goals` is empty for each state that is not terminal.
    """
    ended = np.array(list(map(bool, goals)))
    ends, outcomes = truths[ended].astype(bool), [it for it in goals if it]
    at_ends, elsewhere = _packed(ends), _packed(truths[~ended].astype(bool))
    patterns: list[tuple[Pattern, Array]] = []
    uncovered = np.ones(len(ends), bool)
    for _ in range(_MOST_TRIES):
        if not uncovered.any():
            break
        state = ends[first := int(uncovered.argmax())]
        uncovered[first] = False
        chosen, saved = np.zeros(0, int), 0.0
        for fluents, width in (np.flatnonzero(state), _WIDE), (np.arange(len(state)), _NARROW):
            rows = state[fluents].astype(int), fluents
            places, saved = _beam_search(at_ends[rows], elsewhere[rows], ended.mean(), width, saved)
            chosen = np.sort(fluents[places]) if places else chosen
        if len(chosen):
            covered = (ends[:, chosen] == state[chosen]).all(axis=1)
            conditions = list(zip(chosen.tolist(), state[chosen].tolist(), strict=True))
            patterns.append((Pattern(conditions, int(covered.sum())), covered))
            uncovered &= ~covered
    families = defaultdict(list)
    for pattern, covered in _without_redundant(patterns):
        brought = {outcomes[it] for it in np.flatnonzero(covered)}
        families[() if len(brought) > 1 else brought.pop()].append(pattern)
    return [families[goals] for goals in sorted(families, reverse=True)]


def holding(families: Sequence[Sequence[Pattern]], truths: Array) -> Array:
    """Return [states, families]: whether any pattern of the family holds."""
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


def _beam_search(
    at_ends: Array, elsewhere: Array, base_rate: float, width: int, to_beat: float
) -> tuple[list[int], float]:
    """Return the conditions that hold together only at ends and save most bits, and those bits.

    `at_ends` and `elsewhere` are [conditions, words], with a bit for each state that meets the
    condition. `base_rate` is the share of terminal states.
    """
    width = max(1, min(width, _MOST_WORDS // (1 + at_ends.size + elsewhere.size)))
    beam: list[frozenset[int]] = [frozenset()]
    hits, misses = (~np.zeros_like(it, shape=(1, it.shape[1])) for it in (at_ends, elsewhere))
    best, earlier, mdl_penalty = list[int](), np.array([np.inf]), 0.0
    for length in range(1, min(_MOST_CONDITIONS, len(at_ends)) + 1):
        mdl_penalty = max(mdl_penalty, math.log2(math.comb(len(at_ends), length)))
        good = np.bitwise_count(hits[:, None] & at_ends).sum(axis=2, dtype=int)
        saved = (1 - good) * math.log2(base_rate) - mdl_penalty
        rows, added = np.nonzero(saved > to_beat)
        good, saved = good[rows, added], saved[rows, added]
        bad = np.bitwise_count(misses[rows] & elsewhere[added]).sum(axis=1, dtype=int)
        if (bad == 0).any():
            at = int(np.argmax(good * (bad == 0)))
            best, to_beat = [*beam[rows[at]], int(added[at])], float(saved[at])
        useful = np.flatnonzero((saved > to_beat) & (bad < earlier[rows]))
        gains = (np.sqrt(good) * np.log(good / (good + bad) / base_rate))[useful]
        kept: dict[frozenset[int], int] = {}
        for at in useful[np.argsort(-gains, kind="stable")[: 4 * width]].tolist():
            kept.setdefault(beam[rows[at]] | {int(added[at])}, at)
        if not kept:
            break
        beam, taken = list(kept)[:width], list(kept.values())[:width]
        hits = hits[rows[taken]] & at_ends[added[taken]]
        misses, earlier = misses[rows[taken]] & elsewhere[added[taken]], bad[taken]
    return best, to_beat


def _without_redundant(patterns: list[tuple[Pattern, Array]]) -> list[tuple[Pattern, Array]]:
    """Drop the patterns whose terminal states the others cover, the least supported first."""
    ranked, kept = sorted(patterns, key=lambda it: it[0].cases), []
    covers = np.sum([covered for _, covered in patterns], axis=0)
    for pattern, covered in ranked:
        if (covers[covered] > 1).all():
            covers -= covered
        else:
            kept.append((pattern, covered))
    return kept[::-1]
