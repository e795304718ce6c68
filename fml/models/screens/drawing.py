"""Draw a grid of sprites as a screen."""

from collections.abc import Iterator

import numpy as np

from fml.models.screens.schema import Atlas
from fml.models.tracked.offsets import Offsets
from fml_engine.contract.tiles import Pixels, joined


def redrawn(
    atlas: Atlas, tiles: Pixels, old: tuple[np.ndarray, Offsets], new: tuple[np.ndarray, Offsets]
) -> Pixels:
    """Return the pixels of the `new` grid and offsets, given the `tiles` that show the `old`.

    A cell that no change reaches keeps its pixels, and with them its light and its kind of floor.
    """
    (grid, offsets), side = new, atlas.side
    columns, is_stale, unshifted = grid.shape[1], old[0] != grid, grid.copy()
    for (cell, _), offset in old[1].items() ^ offsets.items():
        for row, column in _reached(cell, offset, grid.shape):
            is_stale[row, column] = True
    for cell, bit in offsets:
        unshifted.flat[cell] &= ~bit
    tiles = tiles.copy()
    for number in np.unique(unshifted[is_stale]).tolist():
        tiles[is_stale & (unshifted == number)] = stack(atlas, number)
    whole = np.pad(joined(tiles), [(side, side), (side, side), (0, 0)])
    for (cell, bit), (dx, dy) in sorted(offsets.items(), key=lambda it: _depth(atlas, it[0][1])):
        if any(is_stale[it] for it in _reached(cell, (dx, dy), grid.shape)):
            top, left = (cell // columns + 1) * side + dy, (cell % columns + 1) * side + dx
            _paste(atlas, bit, whole[top : top + side, left : left + side])
    return whole[side:-side, side:-side]


def stack(atlas: Atlas, number: int) -> Pixels:
    """Return the tile of some unshifted sprites. If it was never seen, the larger lie beneath."""
    if number in atlas.stacks:
        return atlas.tile(atlas.stacks[number])
    tile = atlas.tile(atlas.floor).copy()
    bits = (1 << it for it in range(len(atlas.sprites)) if number >> it & 1)
    for bit in sorted(bits, key=lambda it: _depth(atlas, it)):
        _paste(atlas, bit, tile)
    return tile


def _reached(
    cell: int, offset: tuple[int, int], shape: tuple[int, ...]
) -> Iterator[tuple[int, int]]:
    row, column = divmod(cell, shape[1])
    for y in {row, row + int(np.sign(offset[1]))}:
        for x in {column, column + int(np.sign(offset[0]))}:
            if 0 <= y < shape[0] and 0 <= x < shape[1]:
                yield y, x


def _depth(atlas: Atlas, bit: int) -> int:
    sprites = atlas.sprites[bit.bit_length() - 1 :]
    return sprites[0].mask.count(0) if sprites else 0


def _paste(atlas: Atlas, bit: int, tile: Pixels) -> None:
    """The unknown sprite has no picture."""
    for sprite in atlas.sprites[bit.bit_length() - 1 : bit.bit_length()]:
        np.copyto(tile, atlas.tile(sprite.pixels), where=atlas.mask(sprite)[..., None])
