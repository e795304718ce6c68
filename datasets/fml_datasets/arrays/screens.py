"""Keep screens without loss, as grids of numbers and the pixels of each number's tile."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fml_engine.contract.observation import Observation
from fml_engine.contract.space import Space
from fml_engine.contract.tiles import Pixels, cropped, cut, joined


class Tiles:
    """Those of one episode. If two have one hash, the second takes the next free number."""

    def __init__(self) -> None:
        self.pixels: dict[int, bytes] = {}
        self._last: tuple[Pixels, np.ndarray] | None = None

    def without_screen(self, seen: Observation) -> Observation:
        if seen.screen is None or seen.grid is None or not (seen.space and seen.space.layout):
            return seen
        return replace(seen, grid=self.add(seen.screen, seen.grid, seen.space), screen=None)

    def add(self, screen: Pixels, hashes: np.ndarray, space: Space) -> np.ndarray:
        """Take in the next screen, and return its grid."""
        assert space.layout
        tiles, grid = cut(screen, space.tile, space.layout.corner), hashes.copy()
        is_new = np.ones(grid.shape, bool)
        if self._last:
            is_new = (tiles != self._last[0]).reshape(*grid.shape, -1).any(axis=2)
            grid[~is_new] = self._last[1][~is_new]
        for cell in zip(*np.nonzero(is_new), strict=True):
            number, pixels = int(grid[cell]), tiles[cell].tobytes()
            while self.pixels.setdefault(number, pixels) != pixels:
                number = (number + 1) % 2**31
            grid[cell] = number
        self._last = tiles, grid
        return grid


def screens_of(grids: np.ndarray, tiles: dict[int, bytes], space: Space) -> Iterator[Pixels]:
    """Yield the screen of each grid, or nothing if the world shows none."""
    if not (space.layout and (side := space.tile)):
        return
    numbers = np.array(sorted(tiles))
    pixels = np.frombuffer(b"".join(tiles[it] for it in numbers.tolist()), np.uint8)
    for grid in grids:
        whole = joined(pixels.reshape(-1, side, side, 3)[np.searchsorted(numbers, grid)])
        yield cropped(whole, side, space.layout.corner, space.layout.size)


def are_sound(grids: np.ndarray, tiles: dict[int, bytes], space: Space) -> bool:
    if not (space.layout and (side := space.tile)):
        return not tiles
    lengths = zip(space.layout.corner, space.layout.size, strict=True)
    shape = tuple(-(-(-corner % side + size) // side) for corner, size in lengths)
    has_pixels = (len(tiles.get(it, b"")) == 3 * side**2 for it in np.unique(grids).tolist())
    return grids.shape[1:] == shape and all(has_pixels)
