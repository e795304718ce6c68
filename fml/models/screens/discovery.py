"""Find the floor and the sprites that a world's tiles are made of.

The floor is the commonest of the tiles that take part in many changes. The other tiles are taken
in turn, those of first frames before the rest, since levels start on the lattice. One that the
sprites so far do not explain gives a new sprite: its pixels that differ from the ground beneath.
If those run on into the next cell, the sprite is cut out of the screen there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fml.models.screens.lighting import find_lighting, versions
from fml.models.screens.reading import SAME, WRONG, Explanation, Reader, differences, shifted
from fml.models.screens.schema import MAX_SPRITES, Atlas, Sprite
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.tiles import joined

_MOST_TILES = 4_000  # the commonest, from which sprites are found
_PLACES = 8  # at which a tile is looked at
_GROUND = 0.9  # the share of a tile that a sprite covers, if others can stand on it
_MOST_UNEXPLAINED = 0.2  # of the tiles that come into view
_SHIFTING = 0.2  # the share of its tiles in which a sprite is shifted, if it is to be centred
_FAINT = 100  # the errors of a tile, summed, under which a sliver of something is overlooked
_GREY = 24  # the spread of the channels under which a colour is one of the first three
_COLOURS = {
    "black": (20, 20, 20),
    "grey": (128, 128, 128),
    "white": (240, 240, 240),
    "red": (220, 40, 40),
    "orange": (240, 140, 30),
    "brown": (130, 80, 40),
    "yellow": (235, 220, 50),
    "green": (50, 170, 60),
    "cyan": (60, 200, 210),
    "blue": (45, 80, 220),
    "purple": (130, 60, 190),
    "pink": (235, 130, 190),
}


class _Census(NamedTuple):
    """Tiles are known by their pixels."""

    arrivals: Counter[bytes]  # in a first frame, or in a cell that showed another
    starts: Counter[bytes]  # in first frames
    changes: Counter[tuple[bytes, bytes]]
    places: dict[bytes, list[tuple[ArrayEpisode, int, int, int]]]  # some ticks, rows and columns


def discover(episodes: Sequence[ArrayEpisode]) -> Reader:
    census, side = _census(episodes), episodes[0].space.tile
    atlas = Atlas(side, b"")
    ranked = sorted(census.arrivals, key=lambda it: (it not in census.starts, -census.arrivals[it]))
    tiles = {it: atlas.tile(it) for it in census.arrivals}
    atlas.lighting, unlit = find_lighting(census.changes, tiles)
    atlas.floor = _floor(census, unlit)
    finder = _Finder(atlas, census, set(unlit.values()))
    for pixels in (unlit.get(it, it) for it in ranked[:_MOST_TILES]):
        finder.consider(pixels)
    finder.centre_what_shifts()
    finder.drop_what_others_explain()
    return _reader_with_stacks(atlas, census, ranked[:_MOST_TILES])


def _census(episodes: Sequence[ArrayEpisode]) -> _Census:
    census = _Census(Counter(), Counter(), Counter(), defaultdict(list))
    for episode in episodes:
        grids, tiles = episode.states, episode.tiles
        census.starts.update(map(tiles.__getitem__, grids[0].ravel().tolist()))
        has_changed = grids[1:] != grids[:-1]
        old, new = (it[has_changed].astype(np.int64) for it in (grids[:-1], grids[1:]))
        pairs, firsts, counts = np.unique(old << 32 | new, return_index=True, return_counts=True)
        places = np.argwhere(has_changed)[firsts].tolist()
        for pair, (tick, y, x), count in zip(pairs.tolist(), places, counts.tolist(), strict=True):
            census.changes[tiles[pair >> 32], pixels := tiles[pair % 2**32]] += count
            census.arrivals[pixels] += count
            if len(census.places[pixels]) < _PLACES:
                census.places[pixels].append((episode, tick + 1, y, x))
    census.arrivals.update(census.starts)
    return census


def _floor(census: _Census, unlit: dict[bytes, bytes]) -> bytes:
    """It is the floor as it looks unlit, and a change of light is none."""
    changes = Counter[bytes]()
    for (old, new), count in census.changes.items():
        if unlit.get(old, old) != unlit.get(new, new):
            changes.update({old: count, new: count})
    least = max(changes.values(), default=0) / 10
    candidates = (it for it in census.starts.most_common() if changes[it[0]] >= least)
    floor = next(candidates, census.starts.most_common(1)[0])[0]
    return unlit.get(floor, floor)


class _Finder:
    """Adds sprites to an atlas."""

    def __init__(self, atlas: Atlas, census: _Census, unlit: set[bytes]) -> None:
        self._unlit = unlit  # tiles that are known to be so
        self._atlas, self._census, self._reader = atlas, census, Reader(atlas)
        self._grounds = [atlas.tile(atlas.floor)]
        self._shifts = defaultdict[str, np.ndarray](lambda: np.zeros(3))  # along x, y, and all uses
        self._sources: list[bytes] = []  # the tile that gave each sprite

    def consider(self, pixels: bytes) -> None:
        atlas, count = self._atlas, self._census.arrivals[pixels]
        explained = self._reader.explain(atlas.tile(pixels))
        is_start = pixels in self._census.starts
        is_new = self._is_new(explained) or self._is_doubtful(explained, atlas.sprites)
        if is_start and not explained.is_aligned:  # unless it is exactly a shifted sprite
            is_new = explained.errors.max() > WRONG
        if is_new and len(atlas.sprites) < MAX_SPRITES:
            found = None if is_start else self._cut_out(pixels)
            if not found and (is_start or (count > 2 and explained.has_failed)):
                found = self._over_ground(pixels)
            if found and found[1].any():
                self._add(*found)
                self._sources.append(pixels)
                explained = self._reader.explain(atlas.tile(pixels))
        for sprite, dx, dy in explained.placed:
            if not self._is_sliver(dx, dy):
                self._shifts[atlas.sprites[sprite].name] += count * np.array([dx != 0, dy != 0, 1])

    def centre_what_shifts(self) -> None:
        """A sprite that first showed between cells has no place of its own in a tile."""
        for number in (at for at, it in enumerate(self._sources) if it not in self._census.starts):
            sprite, (*along, total) = self._atlas.sprites[number], self._shifts[str(number)]
            mask = self._atlas.mask(sprite)
            dx, dy = (
                (len(mask) - 1 - own.max() - own.min()) // 2 * (shifts > _SHIFTING * total)
                for own, shifts in zip(np.nonzero(mask.T), along, strict=True)
            )
            sprite.pixels = shifted(self._atlas.tile(sprite.pixels), dx, dy).tobytes()
            sprite.mask = shifted(mask, dx, dy).tobytes()

    def drop_what_others_explain(self) -> None:
        """A tile of two things may have come before either was seen alone. Then name the rest."""
        atlas = self._atlas
        for sprite, source in reversed(list(zip(atlas.sprites, self._sources, strict=True))):
            others = [it for it in atlas.sprites if it is not sprite]
            explained = Reader(replace(atlas, sprites=others)).explain(atlas.tile(source))
            is_pair = explained.is_aligned and explained.placed[1:]
            if is_pair or (source not in self._census.starts and self._is_mix(explained, others)):
                atlas.sprites = others
        for number, sprite in enumerate(atlas.sprites):
            colours = atlas.tile(sprite.pixels)[atlas.mask(sprite)]
            sprite.name = _name(colours, [it.name for it in atlas.sprites[:number]])

    def _is_new(self, explained: Explanation) -> bool:
        is_faint = explained.errors.sum() < min(explained.errors.size, _FAINT)
        return bool(
            explained.wrong and not is_faint and not self._is_mix(explained, self._atlas.sprites)
        )

    def _is_sliver(self, dx: int, dy: int) -> bool:
        return 2 * max(abs(dx), abs(dy)) > self._atlas.side

    def _is_doubtful(self, explained: Explanation, sprites: list[Sprite]) -> bool:
        """Tell whether it shifts a sprite that was never seen between cells."""
        moved = (self._shifts[sprites[at].name] for at, dx, dy in explained.placed if dx or dy)
        return any(not it[:2].any() for it in moved)

    def _is_mix(self, explained: Explanation, sprites: list[Sprite]) -> bool:
        """Tell whether a tile has a known sprite with its middle intact, which overlaps others."""
        side = self._atlas.side
        middle = np.pad(np.ones([side - 2 * (side // 4)] * 2, bool), side // 4)
        for sprite, dx, dy in () if self._is_doubtful(explained, sprites) else explained.placed:
            *along, total = self._shifts[sprites[sprite].name]
            shown = shifted(middle & self._atlas.mask(sprites[sprite]), dx, dy)
            is_intact = not (explained.errors[shown] > WRONG).any()
            is_told = 4 * shown.sum() > middle.sum() or explained.wrong < side
            if is_intact and is_told and (max(along) > _SHIFTING * total or explained.placed[1:]):
                return True
        return False

    def _add(self, pixels: np.ndarray, mask: np.ndarray) -> None:
        atlas, pixels = self._atlas, pixels.astype(np.uint8)
        if mask.mean() > _GROUND:
            mask = np.ones_like(mask)
            self._grounds.append(pixels)
        atlas.sprites.append(Sprite(str(len(atlas.sprites)), pixels.tobytes(), mask.tobytes()))
        self._reader = Reader(atlas)

    def _over_ground(self, pixels: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return a tile as it looks unlit, and where it differs from the most similar ground."""
        lighting = None if pixels in self._unlit else self._atlas.lighting
        looks = versions(self._atlas.tile(pixels), lighting)
        pairs = ((it, differences(it, ground) > SAME) for it in looks for ground in self._grounds)
        return min(pairs, key=lambda it: it[1].sum())

    def _cut_out(self, pixels: bytes) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the commonest of the figures that this tile has a part of, if that is new."""
        figures = [it for place in self._census.places[pixels] for it in self._figure(*place)]
        keys = [(it * mask[..., None]).tobytes() for it, mask in figures]
        if not figures:
            return None
        colours, mask = figures[keys.index(Counter(keys).most_common(1)[0][0])]
        alone = np.where(mask[..., None], colours, self._grounds[0]).astype(np.uint8)
        explained = self._reader.explain(alone)
        has_slivers = any(self._is_sliver(dx, dy) for _, dx, dy in explained.placed)
        return (colours, mask) if has_slivers or self._is_new(explained) else None

    def _figure(
        self, episode: ArrayEpisode, tick: int, row: int, column: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield what is connected to a cell's unexplained pixels, if that fits in one tile."""
        from scipy.ndimage import label  # slow to load

        side, grid = self._atlas.side, episode.states[tick]
        colours, marks = (
            np.zeros((3, 3, side, side, 3), np.int16),
            np.zeros((3, 3, side, side, 3), bool),
        )
        for y, x in np.ndindex(3, 3):
            if 0 <= row + y - 1 < len(grid) and 0 <= column + x - 1 < grid.shape[1]:
                pixels = episode.tiles[int(grid[row + y - 1, column + x - 1])]
                colours[y, x], mask = self._over_ground(pixels)
                is_known = self._reader.explain(self._atlas.tile(pixels)).is_aligned
                marks[y, x] = mask[..., None] & (not is_known)
        whole, mask = joined(colours), joined(marks)[..., 0]  # type: ignore[arg-type]
        parts = label(mask, np.ones((3, 3)))[0]
        own = np.isin(parts, parts[side:-side, side:-side]) & mask
        if not own.any():
            return
        spans = [(it.min(), it.max() + 1) for it in np.nonzero(own)]
        if all(end - first <= side for first, end in spans):
            top, left = (
                side if side <= first < end <= 2 * side else (first + end - side) // 2
                for first, end in spans
            )
            if min(top, left) >= 0 and max(top, left) <= 2 * side:
                window = slice(top, top + side), slice(left, left + side)
                yield whole[window], own[window]


def _name(colours: np.ndarray, taken: list[str]) -> str:
    """Name a sprite by the colour that most of its pixels are nearest to."""
    distances = ((colours[:, None] - np.array(list(_COLOURS.values()))) ** 2).sum(axis=2)
    distances[np.ptp(colours, axis=1) < _GREY, 3:] = 2**30
    colour = list(_COLOURS)[np.bincount(distances.argmin(axis=1)).argmax()]
    count = sum(it.split()[0] == colour for it in taken)
    return f"{colour} {count + 1}" if count else colour


def _reader_with_stacks(atlas: Atlas, census: _Census, ranked: list[bytes]) -> Reader:
    """Keep the commonest tile of each set of sprites, and refuse a world that has too many."""
    reader, counts = Reader(atlas), Counter({it: census.arrivals[it] for it in ranked})
    unexplained = 0
    for pixels, count in counts.most_common():
        content, explained = reader.note(pixels)
        unexplained += count * explained.has_failed
        if explained.is_aligned:
            atlas.stacks.setdefault(content.number, pixels)
    if unexplained > _MOST_UNEXPLAINED * counts.total():
        raise InputError(
            f"{unexplained / counts.total():.0%} of the screens' tiles are not made of "
            f"{MAX_SPRITES} sprites on a floor; wrap the environment to show a grid or numbers"
        )
    return reader
