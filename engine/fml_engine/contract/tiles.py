"""Cut a screen into square tiles, give each a number, and put them together again."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Corner = tuple[int, int]  # the row and the column of a pixel at which a tile begins
_BASE = np.uint64(0x9E3779B97F4A7C15)


def cut(screen: Pixels, side: int, corner: Corner) -> Pixels:
    """Return [rows, columns, side, side, 3]. Tiles that reach over an edge are black there."""
    before = [-it % side for it in corner]
    margins = [(it, -(it + size) % side) for it, size in zip(before, screen.shape, strict=False)]
    whole = np.pad(screen, [*margins, (0, 0)]) if np.any(margins) else screen
    rows, columns = whole.shape[0] // side, whole.shape[1] // side
    return np.ascontiguousarray(whole.reshape(rows, side, columns, side, 3).swapaxes(1, 2))


def joined(tiles: Pixels) -> Pixels:
    """Return the pixels of [rows, columns, side, side, 3], margins included."""
    rows, columns, side, *_ = tiles.shape
    return tiles.swapaxes(1, 2).reshape(rows * side, columns * side, 3)


def cropped(whole: Pixels, side: int, corner: Corner, size: tuple[int, ...]) -> Pixels:
    """Take off the margins that `cut` adds to a screen of this size."""
    top, left = (-it % side for it in corner)
    return whole[top : top + size[0], left : left + size[1]]


def numbers_of(tiles: Pixels) -> NDArray[np.int32]:
    """Return a polynomial hash of 31 bits for each of [..., side, side, 3]."""
    flat = tiles.reshape(*tiles.shape[:-3], -1)
    if flat.shape[-1] % 4 == 0:
        flat = flat.view(np.uint32)
    sums = np.einsum("...i,i", flat, _powers(flat.shape[-1]))
    return np.asarray((sums ^ sums >> np.uint64(29)) * _BASE >> np.uint64(33)).astype(np.int32)


@cache
def _powers(count: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(count, _BASE), dtype=np.uint64)
