"""Find the grid or the screen in a space of observations, and make that space from a layout."""

import math
from collections.abc import Callable, Mapping, Sized
from typing import Any

import numpy as np
from gymnasium import spaces
from msgspec.structs import replace

from fml_engine.contract.errors import InputError
from fml_engine.contract.layout import MAX_RESOURCES, Layout, Part, axes_of
from fml_engine.contract.space import MAX_CELLS
from fml_engine.gym.tiling import MAX_PIXELS, WAY_OUT, find_tiling

ARRAYS = spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete
_LEAST_SIDE, _IMAGE_SIDE = 3, 24
Sample = Callable[[], list[list[Any]]]
"""Gives the first observations of some episodes."""


def layout_of(space: Any, sample: Sample, metadata: Mapping[str, Any]) -> Layout | None:
    """Return None unless the space is one grid or screen, in a `Dict` with some values or alone."""
    parts = dict(space.items()) if isinstance(space, spaces.Dict) else {None: space}
    boards = [key for key, it in parts.items() if is_image(it) or _is_grid(it)]
    others = {key: it for key, it in parts.items() if key not in boards}
    are_values = all(isinstance(it, ARRAYS | spaces.Discrete) for it in others.values())
    if len(boards) != 1 or not are_values or not all(isinstance(it, str | None) for it in parts):
        return None
    if sum(math.prod(it.shape) for it in others.values()) > MAX_RESOURCES:
        return None
    board, names = parts[boards[0]], metadata.get("channels")
    named = len(names) if isinstance(names, Sized) else 0
    axes = axes_of(board.shape) if is_image(board) else _grid_axes(board, boards[0], sample, named)
    beside = tuple(part_of(it, key) for key, it in others.items())
    layout = Layout(part_of(board, boards[0], axes), axes, beside=beside)
    if is_image(board):
        return _tiled(layout, sample, metadata.get("tile"))
    sizes = np.array(layout.board.high) - layout.board.low + 1
    weights = np.cumprod([1, *sizes[:-1]]).tolist() if len(board.shape) == 3 else []
    return replace(layout, weights=tuple(weights))


def _grid_axes(board: Any, key: str | None, sample: Sample, named: int) -> tuple[int, ...]:
    """A board can have fewer rows than channels. Then their names tell, or what moves."""
    axes, last, shape = axes_of(board.shape), tuple(range(len(board.shape))), board.shape
    if axes == last or named == shape[0] or not _fits(board, last):
        return axes
    moves = np.zeros(2)  # along the first axis, and along the last
    for episode in sample() if named != shape[2] else ():
        grids = np.array([it if key is None else it[key] for it in episode]) != 0
        entered, left = grids[1:] & ~grids[:-1], grids[:-1] & ~grids[1:]
        moves += [sum((entered & np.roll(left, by, it)).sum() for by in (-1, 1)) for it in (1, 3)]
    return last if named == shape[2] or moves[0] > 2 * moves[1] else axes


def is_image(space: Any) -> bool:
    if not (isinstance(space, spaces.Box) and len(space.shape) > 1):
        return False
    bytes_ = space.dtype == np.uint8 and space.high.max() == 255
    large = sorted(space.shape)[-2] >= _IMAGE_SIDE
    return bool((bytes_ and (large or len(space.shape) > 2)) or (large and space.dtype.kind == "f"))


def bounds_of(space: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, spaces.Box):
        return space.low + 0, space.high + 0
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, int), np.ones(space.shape, int)
    size = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.asarray(space.start, int), np.asarray(space.start + size - 1, int)


def part_of(space: Any, key: str | None, axes: tuple[int, ...] = ()) -> Part:
    """With the `axes` of a board, the bounds are by channel."""
    low, high = bounds_of(space)
    if axes:
        low, high = low.min(axis=axes[:2]), high.max(axis=axes[:2])
    ends = (
        tuple(n if math.isfinite(n) else None for n in np.ravel(it).tolist()) for it in (low, high)
    )
    kinds = spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary
    kind: Any = next(it.__name__ for it in kinds if isinstance(space, it))
    return Part(kind, space.dtype.name, tuple(map(int, space.shape)), next(ends), next(ends), key)


def space_for(layout: Layout, size: tuple[int, ...]) -> Any:
    """Return the space of observations whose board has so many rows and columns."""
    part, back = layout.board, np.argsort(layout.axes)
    shape = (*size, len(part.low))[: len(back)]
    ends = np.array([part.low, part.high], part.dtype)
    low, high = (np.broadcast_to(it, shape).transpose(back) for it in ends)
    whole = {part.key: _space(part, low, high)}
    for it in layout.beside:
        low = np.reshape([-np.inf if n is None else n for n in it.low], it.shape)
        high = np.reshape([np.inf if n is None else n for n in it.high], it.shape)
        whole[it.key] = _space(it, low, high)
    return whole[None] if part.key is None else spaces.Dict(whole)


def _space(part: Part, low: np.ndarray, high: np.ndarray) -> Any:
    match part.kind:
        case "Box":
            return spaces.Box(low.astype(part.dtype), high.astype(part.dtype), dtype=part.dtype)
        case "Discrete":
            return spaces.Discrete(int(high - low) + 1, start=int(low))
        case "MultiDiscrete":
            return spaces.MultiDiscrete(high - low + 1, part.dtype, start=low)
    return spaces.MultiBinary(low.shape[0] if low.ndim == 1 else low.shape)


def _is_grid(space: Any) -> bool:
    """Tell whether a space is a grid of integers, perhaps with channels that fit in one number."""
    if not (isinstance(space, ARRAYS) and space.dtype.kind in "biu" and len(space.shape) in (2, 3)):
        return False
    return _fits(space, axes_of(space.shape))


def _fits(space: Any, axes: tuple[int, ...]) -> bool:
    part, (rows, columns, *channels) = part_of(space, None, axes), np.take(space.shape, axes)
    sizes = np.array(part.high, float) - np.array(part.low, float) + 1
    has_room = rows * columns <= MAX_CELLS and (not channels or sizes.prod() < 2**31)
    return bool(min(rows, columns) >= _LEAST_SIDE and has_room)


def _tiled(layout: Layout, sample: Sample, stated: object) -> Layout:
    part = layout.board
    if part.dtype != "uint8" or len(part.shape) > 3 or len(part.low) not in (1, 3):
        raise InputError(
            f"its observations are images of {part.dtype} and shape {part.shape}; "
            "wrap it to show one frame of bytes, in grey or RGB"
        )
    if math.prod(layout.size) > MAX_PIXELS:
        raise InputError(f"its images have over {MAX_PIXELS:,} pixels; {WAY_OUT}")
    screens = replace(layout, tile=1)
    side, corner = find_tiling([list(map(screens.board_of, it)) for it in sample()], stated)
    return replace(layout, tile=side, corner=corner)
