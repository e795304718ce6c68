"""What the tiles of one world's screens are made of. A model file stores these structs."""

from typing import Annotated

import msgspec
import numpy as np

from fml.models.arrays import schema as cells
from fml.models.tracked import schema as tracks
from fml_engine.contract.tiles import Pixels

MAX_SPRITES = 51  # with the unknown one, a cell's number is then exact as a real
UNKNOWN = "unknown sprite"


class Sprite(msgspec.Struct):
    name: str
    pixels: bytes  # RGB, row by row, as over the ground on which it was found
    mask: bytes  # 1 for each pixel that is its own


class Atlas(msgspec.Struct):
    """Sprite `i` is channel `i` of a grid, and a last channel marks a tile that none explains."""

    side: Annotated[int, msgspec.Meta(ge=1, le=64)]  # of a tile, in pixels
    floor: bytes
    sprites: list[Sprite] = []
    lighting: tuple[float, float] | None = None  # a lit colour is the first * its own + the second
    stacks: dict[int, bytes] = {}  # the usual tile of each set of unshifted sprites, by its number

    @property
    def channels(self) -> tuple[str, ...]:
        return *(it.name for it in self.sprites), UNKNOWN

    def tile(self, pixels: bytes) -> Pixels:
        return np.frombuffer(pixels, np.uint8).reshape(self.side, self.side, 3)

    def mask(self, sprite: Sprite) -> np.ndarray:
        return np.frombuffer(sprite.mask, np.uint8).reshape(self.side, self.side) > 0

    def is_sound(self) -> bool:
        tiles = self.floor, *self.stacks.values(), *(it.pixels for it in self.sprites)
        sizes = {*map(len, tiles), *(3 * len(it.mask) for it in self.sprites)}
        is_lit_soundly = not self.lighting or self.lighting[0] > 0
        return sizes == {3 * self.side**2} and len(self.sprites) <= MAX_SPRITES and is_lit_soundly


class Schema(msgspec.Struct):
    """It has one of the two models of the grids."""

    atlas: Atlas
    of_tracks: tracks.Schema | None = None
    of_cells: cells.Schema | None = None
