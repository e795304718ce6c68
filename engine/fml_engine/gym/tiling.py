"""Find the tiles that an environment's screens are made of, or say why there are none.

The side and the corner are those with the shortest description of some episodes: each different
tile by the places where its colour changes, and each frame by the cells that changed. That must be
clearly shorter than with tiles one pixel larger or smaller, or else the screen has no lattice.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_CELLS
from fml_engine.contract.tiles import Corner, Pixels, cut, numbers_of

MAX_PIXELS, MAX_SIDE = 2**21, 64
_LEAST_CELLS, _MOST_PIXEL_CELLS = 3, 32  # along a side; the latter if a cell is one pixel
_FINALISTS = 6
_EDGE_BITS = 8
_LATER = 0.05  # of the bits of a tile that no first frame has, as it is mostly a known one shifted
_CLEARLY = 0.75
_MOST_COLOURS = 64  # of a screen whose cells are single pixels
_MOSTLY_NEW = 0.5  # of the changed cells of the later frames
WAY_OUT = (
    "fml reads screens of square tiles, so wrap it to show those or numbers, "
    "or declare a grid of symbols with a high below 255"
)

Episodes = Sequence[Sequence[Pixels]]


class _Tiling(NamedTuple):
    bits: float
    side: int
    corner: Corner
    tiles: int  # that differ
    keeps_changing: bool  # in the last third, many of the changed cells show a tile that is new


def find_tiling(episodes: Episodes, stated: object) -> tuple[int, Corner]:
    """Return the side of a tile, unless that is stated, and a corner."""
    size = episodes[0][0].shape[:2]
    sides = [it for it in range(1, MAX_SIDE + 1) if _fits(it, size)]
    if stated is not None:
        if not isinstance(stated, int) or stated not in sides:
            raise InputError(
                f"its metadata has tile {stated!r:.40}; give the pixels along a tile's side, "
                f"up to {max(sides, default=0)}"
            )
        return stated, _best_corner(episodes[0][0], stated).corner
    if not sides:
        raise InputError(f"its screens of {size[0]} x {size[1]} pixels hold no tiles; {WAY_OUT}")
    starts = {it: _best_corner(episodes[0][0], it) for it in sides}
    finalists = sorted(starts.values())[:_FINALISTS]
    best = min(_measure(episodes, it.side, it.corner) for it in finalists)
    best = _undivided(episodes, best)
    rivals = (starts[it] for it in (best.side - 1, best.side + 1) if it in starts)
    rival = min((_measure(episodes, it.side, it.corner).bits for it in rivals), default=math.inf)
    if best.tiles > _MOST_COLOURS if best.side == 1 else best.bits > _CLEARLY * rival:
        raise InputError(f"its images show no lattice of tiles that repeat; {WAY_OUT}")
    if best.keeps_changing:
        raise InputError(
            f"its images keep showing new tiles, as when things turn or the view scrolls; {WAY_OUT}"
        )
    return best.side, best.corner


def _undivided(episodes: Episodes, tiling: _Tiling) -> _Tiling:
    """Blocks of 2 x 2 or 3 x 3 cells can be shorter to describe, but have many more kinds."""
    firsts, (row, column) = [it[:1] for it in episodes], tiling.corner
    kinds = _measure(firsts, tiling.side, tiling.corner).tiles
    for side in (tiling.side // it for it in (2, 3) if tiling.side % it == 0):
        corner = row % side, column % side
        if (
            _fits(side, firsts[0][0].shape[:2])
            and 2 * _measure(firsts, side, corner).tiles <= kinds
        ):
            return _measure(episodes, side, corner)
    return tiling


def _fits(side: int, size: tuple[int, ...]) -> bool:
    if side == 1 and max(size) > _MOST_PIXEL_CELLS:
        return False
    return (
        min(size) >= _LEAST_CELLS * side and math.prod(it // side + 2 for it in size) <= MAX_CELLS
    )


def _best_corner(screen: Pixels, side: int) -> _Tiling:
    """On each axis, try no margin, one before, one on both sides, and the strongest edge."""
    best = _measure([[screen]], side, (0, 0))
    for axis, length in enumerate(screen.shape[:2]):
        edges = np.count_nonzero(np.diff(screen[..., 1], axis=axis), axis=1 - axis)
        strongest = int(np.bincount(np.arange(1, length) % side, edges).argmax())
        rest, (row, column) = length % side, best.corner
        for place in sorted({rest, rest // 2, (rest + side) // 2 % side, strongest} - {0}):
            best = min(best, _measure([[screen]], side, (row, place) if axis else (place, column)))
    return best


def _measure(episodes: Episodes, side: int, corner: Corner) -> _Tiling:
    known, edges, cells = set[int](), 0.0, 0
    changes = []  # of each later frame: the cells that changed, and their new tiles
    for frames in episodes:
        before = None
        for frame in frames:
            tiles = cut(frame, side, corner).reshape(-1, side, side, 3)
            places = np.arange(len(tiles))
            if before is not None:
                places = np.flatnonzero((tiles != before).reshape(len(tiles), -1).any(axis=1))
            weight = 1 if before is None else _LATER
            numbers = numbers_of(tiles[places]).tolist() if len(places) else []
            new = {it: at for it, at in zip(numbers, places, strict=True) if it not in known}
            known, edges = known | set(new), edges + weight * _edges(tiles[list(new.values())])
            if before is not None:
                changes.append((len(places), len(new)))
            before, cells = tiles, cells + len(places)
    later = np.array([(0, 0), *changes[2 * len(changes) // 3 :]]).sum(axis=0)
    bits = _EDGE_BITS * (edges + len(known)) + cells * math.log2(1 + len(known))
    bits += sum(it for it, _ in changes) * math.log2(len(tiles))
    is_all_moving = 6 * later[0] > len(changes) * len(tiles)  # over half of the cells
    share = _MOSTLY_NEW / (1 + is_all_moving)
    return _Tiling(bits, side, corner, len(known), bool(later[1] > share * (later[0] + 20)))


def _edges(tiles: Pixels) -> int:
    """Count the neighbouring pixels of different colours."""
    colours = tiles @ np.array([1, 2**8, 2**16], np.int32)
    return sum(int(np.count_nonzero(np.diff(colours, axis=it))) for it in (1, 2))
