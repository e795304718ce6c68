"""Read screens as grids with a channel for each sprite.

Each different tile is explained once, as sprites over the floor that may be shifted. A sprite
belongs to the cell that holds its centre, so one that stands between cells is counted once.
"""

from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from msgspec.structs import replace

from fml.models.screens.compiled.placing import MOST_ERROR, place
from fml.models.screens.lighting import versions
from fml.models.screens.schema import Atlas
from fml.models.tracked.offsets import OffsetEpisode, OffsetObservation, Offsets
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.space import Space
from fml_engine.contract.tiles import Pixels, cut

T = TypeVar("T")
SAME = 12  # the sum of the channels' differences up to which two colours are one
WRONG = 30  # that sum for a pixel that is not explained
_MOST_PLACED = 5
_PRICE = 20  # of a sprite, in the errors of pixels
_STRICTNESS = 1, 30  # the first lets others lie over a sprite; the second tells exact shifts
_MOST_KEPT = 100_000  # explanations


class Explanation(NamedTuple):
    cost: int  # the errors that are left, and the prices of the sprites
    placed: list[tuple[int, int, int]]  # sprite, dx and dy
    errors: np.ndarray  # of each pixel
    wrong: int = 0  # pixels

    @property
    def is_aligned(self) -> bool:
        return not self.wrong and not any(dx or dy for _, dx, dy in self.placed)

    @property
    def has_failed(self) -> bool:
        return 4 * self.wrong > self.errors.size


class _Content(NamedTuple):
    number: int
    offsets: list[tuple[int, tuple[int, int]]]  # of the shifted sprites, each after its bit


def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(abs(first.astype(np.int32) - second).sum(axis=-1), np.int32)


def grown(mask: np.ndarray) -> np.ndarray:
    """Add the eight neighbours of each pixel."""
    for _ in "yx":
        wide = np.pad(mask, ((1, 1), (0, 0)))
        mask = (wide[:-2] | mask | wide[2:]).T
    return mask


def shifted(array: np.ndarray, dx: int, dy: int) -> np.ndarray:
    """Move a square's content, and fill up with zeros."""
    side, moved = len(array), np.zeros_like(array)
    to, of = (
        tuple(slice(max(0, sign * it), side + min(0, sign * it)) for it in (dy, dx))
        for sign in (1, -1)
    )
    moved[to] = array[of]
    return moved


def recast(record: Any, kind: type[T], **changes: Any) -> T:
    """Return an episode or an observation as one of a related class."""
    names = {it.name for it in fields(record)} & {it.name for it in fields(cast(Any, kind))}
    return kind(**{it: getattr(record, it) for it in names} | changes)


class Reader:
    def __init__(self, atlas: Atlas) -> None:
        self.atlas, side = atlas, atlas.side
        pixels = [atlas.tile(it.pixels) for it in atlas.sprites]
        self._pixels = np.array(pixels, np.int16).reshape(-1, side, side, 3)
        self._masks = np.array(list(map(atlas.mask, atlas.sprites)), bool).reshape(-1, side, side)
        framed = np.pad(self._masks, ((0, 0), (1, 1), (1, 1)))
        self._rims = [grown(it) & grown(~it) for it in framed]
        self._contents: dict[bytes, _Content] = {}
        self._spaces: dict[int, tuple[Space, Space]] = {}

    def explain(self, tile: Pixels) -> Explanation:
        """Sprites are shifted only if unshifted ones leave an error."""
        looks = versions(tile, self.atlas.lighting)
        best = min((self._placing(it, 0, _STRICTNESS[0]) for it in looks), key=_cost)
        if best.cost > _PRICE * (len(best.placed) + 1) + self._noise:
            tries = (self._placing(it, len(tile) - 1, own) for it in looks for own in _STRICTNESS)
            best = min(best, *tries, key=_cost)
        return self._with_wrong(best)

    def episode(self, episode: ArrayEpisode) -> OffsetEpisode:
        numbers, places = np.unique(episode.states, return_inverse=True)
        contents = [self._content(episode.tiles[it]) for it in numbers.tolist()]
        read = [self._grid(it, contents) for it in places.reshape(episode.states.shape)]
        grids, offsets = np.array([it[0] for it in read]), [it[1] for it in read]
        own = {"space": self._space(episode.space), "tiles": {}, "states": grids}
        return recast(episode, OffsetEpisode, **own, offsets=offsets)

    def observation(self, seen: Observation) -> OffsetObservation:
        space = space_of(seen)
        if seen.screen is None or not space.layout or space.tile != self.atlas.side:
            raise InputError(
                f"the model was fitted on screens with tiles of {self.atlas.side} pixels; "
                "give an observation of such an environment"
            )
        tiles = cut(seen.screen, space.tile, space.layout.corner)
        numbers = np.asarray(seen.grid).ravel()
        _, firsts, places = np.unique(numbers, return_index=True, return_inverse=True)
        contents = [self._content(tiles[divmod(it, tiles.shape[1])].tobytes()) for it in firsts]
        grid, offsets = self._grid(places.reshape(tiles.shape[:2]), contents)
        own = {"space": self._space(space), "grid": grid, "screen": None}
        return recast(seen, OffsetObservation, **own, offsets=offsets)

    @cached_property
    def _noise(self) -> int:
        """The errors of a tile that come from rounding its lit colours."""
        return SAME // 2 * self.atlas.side**2 if self.atlas.lighting else 0

    def _space(self, shown: Space) -> Space:
        if id(shown) not in self._spaces:
            own = replace(shown, channels=self.atlas.channels, layout=None)
            self._spaces[id(shown)] = shown, own  # which keeps the id taken
        return self._spaces[id(shown)][1]

    def _grid(self, places: np.ndarray, contents: list[_Content]) -> tuple[np.ndarray, Offsets]:
        """`places` has each cell's place among the `contents`."""
        kind = np.int32 if len(self.atlas.channels) < 32 else np.int64
        grid = np.array([it.number for it in contents], kind)[places]
        cells = np.flatnonzero(np.array([bool(it.offsets) for it in contents])[places])
        own = zip(cells.tolist(), places.ravel()[cells].tolist(), strict=True)
        return grid, {(cell, bit): it for cell, at in own for bit, it in contents[at].offsets}

    def _content(self, pixels: bytes) -> _Content:
        return self._contents.get(pixels) or self.note(pixels)[0]

    def note(self, pixels: bytes) -> tuple[_Content, Explanation]:
        """Explain a tile, and keep what its cell holds."""
        explained, side = self.explain(self.atlas.tile(pixels)), self.atlas.side
        own = {
            1 << sprite: (dx, dy)
            for sprite, dx, dy in reversed(explained.placed)
            if -side <= 2 * dx < side and -side <= 2 * dy < side
        }
        number = sum(own) + ((not own and explained.has_failed) << len(self.atlas.sprites))
        if len(self._contents) > _MOST_KEPT:
            self._contents = {}
        content = self._contents[pixels] = _Content(
            number, [it for it in own.items() if any(it[1])]
        )
        return content, explained

    def _placing(self, tile: np.ndarray, reach: int, strictness: int) -> Explanation:
        errors = differences(tile, self.atlas.tile(self.atlas.floor)).clip(max=MOST_ERROR)
        rows, covered = np.zeros((_MOST_PLACED, 3), np.int32), np.zeros(errors.shape, bool)
        arrays = tile, self._pixels, self._masks, errors, covered, rows
        count = place(*arrays, reach, strictness, _PRICE)
        placed = [(sprite, dx, dy) for sprite, dx, dy in rows[:count].tolist()]
        prices = _PRICE * (count + np.count_nonzero(rows[:count, 1:]))
        return Explanation(int(errors.sum() + prices), placed, errors)

    def _with_wrong(self, explained: Explanation) -> Explanation:
        """Count the pixels that are not explained.

        Edges blend with what lies beneath. So unless the errors are many, those do not count on the
        rim of a sprite that is shifted or not alone.
        """
        is_wrong = explained.errors > WRONG
        if 3 * explained.errors.mean() < MOST_ERROR and is_wrong.any():
            for sprite, dx, dy in explained.placed:
                if dx or dy or explained.placed[1:]:
                    is_wrong &= ~shifted(self._rims[sprite], dx, dy)[1:-1, 1:-1]
        return explained._replace(wrong=int(is_wrong.sum()))


def _cost(explained: Explanation) -> int:
    return explained.cost
