"""Read and write a state's belief: the candidates for each thing that it has not observed.

`compiled.candidates` holds them, and `compiled.inference` predicts with them and updates them.
"""

import numpy as np

from fml.models.core.table import Integers
from fml.models.objects.compiled.candidates import sprites_end
from fml.models.objects.compiled.codes import MAX_CANDIDATES
from fml.models.objects.compiled.layout import CANDIDATE
from fml.models.objects.equivalence import Candidates, Equivalence
from fml.models.objects.world import sprites_of, world_of
from fml_engine.contract.compiled.jit import Bytes

_NEGLIGIBLE = 1e-10  # of the likeliest's probability, as after some four contradictions
_MOST_CANDIDATES = 512  # of one unknown


def candidates_of(buffer: Bytes) -> Candidates:
    """Return a view of a state's candidates, sorted by unknown."""
    world = world_of(buffer)
    return buffer[sprites_end(world) : world.header.used].view(CANDIDATE)


def set_candidates(buffer: Bytes, candidates: Candidates, equivalence: Equivalence) -> None:
    """Merge equivalent candidates, prune, and assume the likeliest of each unknown.

    An unknown with only one candidate left is known, and is dropped.
    """
    world = world_of(buffer)
    sprites, unknowns = sprites_of(world), candidates["unknown"]
    types = np.where(unknowns < 0, ~unknowns, sprites["type"][np.maximum(unknowns, 0)])
    candidates, types = candidates[types >= 0], types[types >= 0]  # the others were removed
    classes = equivalence.classes(candidates, types, int(world.header.tick))
    merged, firsts, _ = _ranked(candidates, classes)
    merged = merged[firsts]
    merged["probability"] = np.bincount(classes, candidates["probability"])

    merged, firsts, owners = _ranked(merged, merged["unknown"])
    best, ranks = merged[firsts], np.arange(len(merged)) - firsts[owners]
    counts, histories = best[best["unknown"] < 0], best[best["unknown"] >= 0]
    np.asarray(world.born_so_far)[~counts["unknown"]] = counts["births"]
    for name in ("born_at", "moved_at", "last_direction", "run"):
        sprites[name][histories["unknown"]] = histories[name]

    kept = ranks < min(_MOST_CANDIDATES, MAX_CANDIDATES // max(len(best), 1))
    kept &= merged["probability"] > _NEGLIGIBLE * best["probability"][owners]
    kept &= np.bincount(owners, kept)[owners] > 1
    merged, owners = merged[kept], owners[kept]
    merged["probability"] /= np.bincount(owners, merged["probability"])[owners]
    world.candidate_count, world.header.used = len(merged), sprites_end(world) + merged.nbytes
    candidates_of(buffer)[:] = merged


def _ranked(candidates: Candidates, groups: Integers) -> tuple[Candidates, Integers, Integers]:
    """Sort by group, the likeliest first. Also return where groups begin, and each one's group."""
    order = np.lexsort((-candidates["probability"], groups))
    _, firsts, numbers = np.unique(groups[order], return_index=True, return_inverse=True)
    return candidates[order], firsts, numbers
