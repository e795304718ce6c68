"""Logs with a column of grids. Each grid is read as one sensor's value, and then put back."""

import json
import re
import warnings
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from fml_datasets.arrays.episode import ArrayEpisode, first_flaw
from fml_datasets.columns import Columns
from fml_datasets.logs.sheets import Sheet
from fml_engine.contract.errors import InputError
from fml_engine.contract.layout import Layout, Part, axes_of
from fml_engine.contract.space import MAX_CELLS, Space

_MOST_CHANNELS = 30
_NO_COMMA = re.compile(r"(?<=[\w.\]])\s+(?=[-\w\[])")  # as NumPy prints an array
_REPR = re.compile(r"(?s)^array\((.*\])[^\]]*\)$")
_BRACKETS = str.maketrans("()", "[]")
_LIKE_A_GRID = re.compile(r"\s*[\[(]([-\w.]+[,\s]+){8}|.{3,}\n.{3,}\n.{3}")  # flattened, or drawn
_WAY_OUT = "give each row's grid as nested lists of whole numbers, all of one shape"


class Grids(NamedTuple):
    name: str  # of the column
    by_code: dict[int, np.ndarray]


def with_codes(sheet: Sheet, columns: Columns) -> tuple[Sheet, Columns, Grids | None]:
    """Replace each grid by a number that stands for it."""
    found = [it for it in columns.sensors if _holds_grids(sheet.columns[it])]
    for index in columns.sensors:
        if (
            isinstance(first := _first(sheet.columns[index]), str)
            and index not in found
            and _LIKE_A_GRID.match(first)
        ):
            name = sheet.header[index].strip()
            warnings.warn(
                f"{sheet.place}: {name!r} is read as text; if it is a grid, {_WAY_OUT}",
                stacklevel=4,
            )
    if not found:
        return sheet, columns, None
    if found[1:]:
        first, second = (sheet.header[it].strip() for it in found[:2])
        raise InputError(
            f"{sheet.place}: both {first!r} and {second!r} hold grids; stack them as channels, "
            f"or name the later state next_{first}"
        )
    grids, replaced = Grids(sheet.header[found[0]].strip(), {}), list(sheet.columns)
    for index in (found[0], *([columns.nexts[found[0]]] if found[0] in columns.nexts else [])):
        codes = [_code(sheet, index, *it, grids) for it in enumerate(sheet.columns[index])]
        replaced[index] = pa.chunked_array([pa.array(codes, pa.int64())])
    declared = columns.declared | {found[0]}
    return sheet._replace(columns=replaced), columns._replace(declared=declared), grids


def _first(column: Any) -> Any:
    return next((cell for it in column[:100] if (cell := it.as_py())), None)


def _holds_grids(column: Any) -> bool:
    first = _first(column)
    if isinstance(first, list):
        return isinstance(first[0], list)
    return isinstance(first, str) and bool(re.match(r"\s*(array\()?[\[(]\s*[\[(]", first))


def _code(sheet: Sheet, index: int, row: int, cell: Any, grids: Grids) -> int | None:
    name, content = sheet.header[index].strip(), cell.as_py()
    if not content or (isinstance(content, str) and not content.strip()):
        return None
    if isinstance(content, str) and "..." in content:
        raise sheet.refuse(
            row, f"{name} was shortened with ... as it was printed; save its tolist()"
        )
    try:
        if isinstance(content, str):
            text = _REPR.sub(r"\1", content.strip().lower()).translate(_BRACKETS)
            text = re.sub(r"(?<=\d)\.(?!\d)", "", text)
            content = json.loads(_NO_COMMA.sub(",", text))
        given = np.array(content, float)
    except (ValueError, TypeError, RecursionError):
        raise sheet.refuse(row, f"{name} is no whole grid; {_WAY_OUT}") from None
    first = next(iter(grids.by_code.values()), given)
    if given.ndim not in (2, 3) or given.shape != first.shape or not given.size:
        raise sheet.refuse(row, f"{name} has the shape {given.shape}; {_WAY_OUT}")
    if not ((given == np.rint(given)) & (abs(given) < 2**31)).all():
        raise sheet.refuse(row, f"{name} holds a number that is not whole; {_WAY_OUT}")
    if given.ndim == 3 and not np.isin(given, (0, 1)).all():
        way_out = "give one symbol a cell, or a channel for each"
        raise sheet.refuse(row, f"{name} has channels with more than 0 and 1; {way_out}")
    grid = given.astype(np.int32 if given.ndim == 2 else np.uint8)
    code = zlib.crc32(grid.tobytes())
    while not np.array_equal(grids.by_code.setdefault(code, grid), grid):
        code += 1
    return code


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
    sensors, layout = whole[0].space.sensors, _layout(list(grids.by_code.values()), place)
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
    space = Space(whole[0].space.actions, channels=channels, layout=layout)
    converted = []
    for episode in whole:
        values = dict(zip((it.name for it in sensors), episode.states.T, strict=True))
        boards = (grids.by_code[int(it)].transpose(layout.axes) for it in values.pop(grids.name))
        states = np.array(list(map(layout.packed, boards)), np.int32)
        origin = episode.origin._replace(width=states.shape[2], height=states.shape[1])
        converted.append(
            replace(episode, origin=origin, space=space, states=states, resources=values)
        )
        if flaw := first_flaw(converted[-1]):
            raise InputError(f"{place}: {flaw}; mend the log")
    return converted


def _layout(grids: list[np.ndarray], place: str) -> Layout:
    axes = axes_of((grid := grids[0]).shape)
    rows, columns, *rest = np.take(grid.shape, axes).tolist()
    channels = rest[0] if rest else 0
    if rows * columns > MAX_CELLS or channels > _MOST_CHANNELS:
        raise InputError(
            f"{place}: its grids have the shape {grid.shape}; "
            f"give up to {MAX_CELLS:,} cells and {_MOST_CHANNELS} channels"
        )
    if not channels:
        low, high = int(min(it.min() for it in grids)), int(max(it.max() for it in grids))
        return Layout(Part("Box", "int32", grid.shape, (low,), (high,)), axes)
    board = Part("Box", "uint8", grid.shape, (0,) * channels, (1,) * channels)
    return Layout(board, axes, tuple(2**it for it in range(channels)))
