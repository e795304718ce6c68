"""Logs with a column of grids. Each grid is read as one sensor's value, and then put back."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from fml_datasets.arrays.episode import ArrayEpisode, first_flaw
from fml_datasets.logs.array_cells import ArrayCells
from fml_datasets.logs.cells import Reader
from fml_engine.contract.errors import InputError
from fml_engine.contract.layout import Layout, Part, axes_of
from fml_engine.contract.space import MAX_CELLS

_MOST_CHANNELS = 30
_FIRST_ROWS = 100


class Grids(NamedTuple):
    name: str  # of the column
    distinct: np.ndarray  # [codes, rows, columns], with channels last or first if there are any


def are_grids(cells: ArrayCells) -> bool:
    """Tell whether they are matrices, or stacks of them, and begin with whole numbers."""
    if len(cells.shape) not in (2, 3) or not pa.types.is_floating(cells.items.type):
        return False
    firsts = cells.numbers()[:_FIRST_ROWS]
    return bool(((firsts == np.rint(firsts)).all(axis=1).mean()) > 0.5)


def encode_grids(reader: Reader, columns: dict[int, ArrayCells]) -> tuple[list[int], Grids]:
    """For each column of grids, add one with a number that stands for each. Return its index."""
    (first, shape), parts = next((at, it.shape) for at, it in columns.items()), []
    for index, cells in columns.items():
        rows, numbers = np.flatnonzero(cells.filled), cells.numbers()
        if (wrong := ((numbers != np.rint(numbers)) | (abs(numbers) >= 2**31)).any(axis=1)).any():
            message = ", with a number that is not whole; give a grid whole numbers"
            raise reader.refuse(rows[wrong.argmax()], index, message)
        if len(shape) == 3 and (wrong := ((numbers != 0) & (numbers != 1)).any(axis=1)).any():
            way_out = "give one symbol a cell, or a channel for each"
            message = f", and has channels with more than 0 and 1; {way_out}"
            raise reader.refuse(rows[wrong.argmax()], index, message)
        parts.append(numbers.astype(np.int32 if len(shape) == 2 else np.uint8))
    grids = np.concatenate(parts)
    distinct, codes = np.unique(grids.view(f"V{grids[0].nbytes}"), return_inverse=True)
    by_column = np.split(codes.ravel(), np.cumsum(list(map(len, parts)))[:-1])
    added = [
        reader.add(reader.name(index), cells.spread(pa.array(own)))
        for (index, cells), own in zip(columns.items(), by_column, strict=True)
    ]
    return added, Grids(reader.name(first), distinct.view(grids.dtype).reshape(-1, *shape))


def as_grids(episodes: list[ArrayEpisode], grids: Grids, place: str) -> list[ArrayEpisode]:
    """Make the other sensors resources. A step whose next grid is unknown is left out."""
    whole = [it.part(0, len(it) - int(np.isnan(it.states[-1]).any())) for it in episodes]
    cut = (it for it, kept in zip(episodes, whole, strict=True) if len(kept) < len(it))
    if lost := sum(bool(it.terminated or it.rewards[-1]) for it in cut):
        warnings.warn(
            f"{place}: {lost:,} last rows have a reward or an ending, but no next grid, and are "
            f"left out; add next_{grids.name}, or a last row without an action",
            stacklevel=4,
        )
    if not (whole := [it for it in whole if len(it)]):
        raise InputError(f"{place}: no row has a next grid; add a column next_{grids.name}")
    sensors, layout = whole[0].space.sensors, _layout(grids.distinct, place)
    if texts := [it.name for it in sensors if it.labels]:
        raise InputError(
            f"{place}: {texts[0]!r} holds text, and only numbers can go with a grid; "
            f"number it, or leave it out with --column ignore={texts[0]}"
        )
    channels = tuple(f"channel {it}" for it in range(len(layout.weights)))
    beside = tuple(Part("Box", "float64", (), (None,), (None,), it.name) for it in sensors)
    if others := tuple(it for it in beside if it.key != grids.name):
        board = msgspec.structs.replace(layout.board, key=grids.name)
        layout = Layout(board, layout.axes, layout.weights, others)
    space = msgspec.structs.replace(whole[0].space, sensors=(), channels=channels, layout=layout)
    boards = grids.distinct.transpose(0, *(axis + 1 for axis in layout.axes))
    packed = layout.packed(boards).astype(np.int32)
    converted = []
    for episode in whole:
        values = dict(zip((it.name for it in sensors), episode.states.T, strict=True))
        states = packed[values.pop(grids.name).astype(int)]
        origin = episode.origin._replace(width=states.shape[2], height=states.shape[1])
        converted.append(
            replace(episode, origin=origin, space=space, states=states, resources=values)
        )
        if flaw := first_flaw(converted[-1]):
            raise InputError(f"{place}: {flaw}; mend the log")
    return converted


def _layout(grids: np.ndarray, place: str) -> Layout:
    axes = axes_of((grid := grids[0]).shape)
    rows, columns, *rest = np.take(grid.shape, axes).tolist()
    channels = rest[0] if rest else 0
    if rows * columns > MAX_CELLS or channels > _MOST_CHANNELS:
        raise InputError(
            f"{place}: its grids have the shape {grid.shape}; "
            f"give up to {MAX_CELLS:,} cells and {_MOST_CHANNELS} channels"
        )
    if not channels:
        low, high = int(grids.min()), int(grids.max())
        return Layout(Part("Box", "int32", grid.shape, (low,), (high,)), axes)
    board = Part("Box", "uint8", grid.shape, (0,) * channels, (1,) * channels)
    return Layout(board, axes, tuple(2**it for it in range(channels)))
