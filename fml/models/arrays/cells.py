"""Objects seen as a grid, in which a symbol stands for all the types in a cell, and back."""

import zlib
from dataclasses import replace

import numpy as np

from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.board import OBJECT
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.space import MAX_CELLS, Space

_EMPTY, _AND = "nothing", " + "


def grid_of(seen: Observation, symbols: dict[int, str]) -> np.ndarray:
    """Return [rows, columns] of symbols, with each object in the cell of its centre.

    A symbol is a hash of the names of the types in a cell. New ones are added to `symbols`.
    """
    objects, block = seen.objects.compress(~seen.objects["hidden"]), seen.block_size
    rows, columns = -(-seen.height // block), -(-seen.width // block)
    if not 0 < rows * columns <= MAX_CELLS:
        raise InputError(
            f"the board has {rows * columns:,} cells; local sensors take {MAX_CELLS:,}"
        )
    y, x = ((objects[at] + objects[size] // 2) // block for at, size in ("yh", "xw"))
    inside = (y >= 0) & (y < rows) & (x >= 0) & (x < columns)
    present = np.zeros((rows * columns, len(seen.type_names)), bool)
    present[(y * columns + x)[inside], objects["type"][inside]] = True
    keys = np.array([zlib.crc32(name.encode()) for name in seen.type_names], np.int64)
    cells = (present @ keys & 2**31 - 1).astype(np.int32)
    for number in set(cells.tolist()) - symbols.keys():
        types = np.flatnonzero(present[(cells == number).argmax()])
        symbols[number] = _AND.join(sorted(seen.type_names[it] for it in types)) or _EMPTY
    return cells.reshape(rows, columns)


def as_grids(data: Dataset) -> Dataset:
    """Return a dataset of objects as one of grids."""
    space = Space(ACTIONS, (), {})
    return Dataset(_as_grid_episode(episode, space) for episode in data.episodes)


def _as_grid_episode(episode: ObjectEpisode, space: Space) -> ArrayEpisode:
    grids = np.array([grid_of(seen, space.symbols) for seen in episode.observations()])
    actions = np.array([ACTIONS.index(frame.action) for frame in episode.frames[1:]], np.int16)
    rewards = np.round(np.diff([frame.score for frame in episode.frames]), 9)
    ending = episode.outcome, episode.terminated
    return ArrayEpisode(episode.origin, space, grids, actions, rewards, *ending)


def types_in(symbols: np.ndarray, space: Space, names: tuple[str, ...]) -> np.ndarray:
    """Return [symbols, names]: whether a symbol stands for that type among others."""
    stacks = [space.symbol(number).split(_AND) for number in symbols.tolist()]
    return np.array([[name in stack for name in names] for stack in stacks], bool)


def with_objects(seen: Observation, categories: dict[str, str], block: int) -> Observation:
    """Add an object for each type in each cell. Their ids say nothing about who is who."""
    assert seen.grid is not None
    assert seen.space
    names, (rows, columns) = tuple(categories), seen.grid.shape
    numbers, places = np.unique(seen.grid, return_inverse=True)
    cells, types = np.nonzero(types_in(numbers, seen.space, names)[places.ravel()])
    objects = np.zeros(len(cells), OBJECT)
    objects["id"], objects["type"] = np.arange(len(cells)), types
    objects["y"], objects["x"] = cells // columns * block, cells % columns * block
    objects["w"] = objects["h"] = block
    return replace(
        seen,
        objects=objects,
        type_names=names,
        categories=tuple(categories.values()),
        width=columns * block,
        height=rows * block,
        block_size=block,
    )
