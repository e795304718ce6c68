"""A table in memory, whatever it came from, with the place of each row for messages."""

import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fml_datasets.column_names import fold, is_index, is_state
from fml_engine.contract.errors import InputError

TITLE_LINES = 50  # that may come before the header
_MOST_ZEROS = 20  # rows


class Sheet(NamedTuple):
    place: str  # for messages
    header: list[str]
    columns: list[Any]  # chunked Arrow arrays
    row_name: Callable[[int], str]
    separator: str = ""  # of a CSV file
    file_starts: tuple[int, ...] = (0,)  # the first row of each file, if several were joined

    def refuse(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place}, {self.row_name(row)}: {message}")


def sheet_of(
    place: str, names: Sequence[str], columns: Sequence[Any], row_name: Callable[[int], str]
) -> Sheet:
    """Return a sheet in which each field of a record is a column, such as `obs.x`."""
    table = pa.Table.from_arrays(list(columns), list(names))
    while any(pa.types.is_struct(it.type) for it in table.columns):
        table = table.flatten()
    if not table.num_columns:
        raise InputError(f"{place}: no columns; give one for the action and each sensor")
    return Sheet(place, table.column_names, table.columns, row_name)


def sheet_of_frame(frame: pd.DataFrame, place: str = "the DataFrame") -> Sheet:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [as_arrow(frame.iloc[:, index], place) for index in range(frame.shape[1])]
    names = list(map(str, frame.columns))
    may_tell_order = frame.index.dtype.kind in "iuM" and not frame.index.is_monotonic_increasing
    if may_tell_order and names and not is_index(names[0]):
        columns, names = [as_arrow(frame.index.to_series(), place), *columns], ["", *names]
    return sheet_of(place, names, columns, lambda row: f"row {frame.index[row]}")


def as_arrow(column: pd.Series, place: str) -> Any:
    firsts = column.iloc[:100] if column.dtype == object else ()
    arrays = [it for it in firsts if hasattr(it, "tolist") and not isinstance(it, np.generic)]
    if any(it.ndim != 1 or not isinstance(it, np.ndarray) for it in arrays):
        _refuse_images(np.asarray(arrays[0].tolist())[None], column.name, place)
        column = column.map(lambda it: it.tolist() if hasattr(it, "tolist") else it)
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types, which are named later
        return pa.array(column.map(str, na_action="ignore"), from_pandas=True)


def _refuse_images(rows: np.ndarray, name: object, place: str) -> None:
    if (
        rows.dtype.kind in "iuf"
        and np.squeeze(rows[0]).ndim > 2
        and rows.max() > 1
        and (rows == np.rint(rows)).all()
    ):
        raise InputError(
            f"{place}: {name!r:.40} holds images, which a log cannot; "
            "keep screens with Dataset.save, or in a Minari dataset"
        )


def sheet_of_arrays(arrays: Mapping[Any, Any], place: str) -> Sheet:
    """Read one array for each column, as D4RL has them. The states may have one more row."""
    given = dict(_leaves(arrays))
    lengths = Counter(len(it) for it in given.values() if np.ndim(it))
    if not lengths:
        return Sheet(place, [""], [pa.chunked_array([], pa.string())], str)  # which lacks actions
    steps = min(it for it, count in lengths.items() if count == max(lengths.values()))
    columns, others = {}, []
    for name, array in given.items():
        if np.ndim(array) and len(array) in (steps, steps + is_state(name)):
            columns[name] = _column_of(array, name, place)
        elif is_state(name):
            cause = f"{name!r:.40} has {len(np.atleast_1d(array)):,} rows, and others {steps:,}"
            raise InputError(f"{place}: {cause}; give each array a row for each step")
        else:
            others.append(repr(name))
    if others:
        listed = f"{', '.join(others):.200}"
        warnings.warn(f"{place}: left out, without a row for each step: {listed}", stacklevel=2)
    if (
        unused := _unused_rows([it for it in given.values() if np.shape(it)[:1] == (steps,)])
    ) > _MOST_ZEROS:
        warnings.warn(
            f"{place}: the last {unused:,} rows are all zeros, and are left out", stacklevel=2
        )
        columns = {name: it[: len(it) - unused] for name, it in columns.items()}
    rows = max(map(len, columns.values()))
    padded = [pa.chunked_array([it, pa.nulls(rows - len(it), it.type)]) for it in columns.values()]
    return sheet_of(place, list(columns), padded, lambda row: f"row {row}")


def _unused_rows(arrays: list[Any]) -> int:
    """Count the rows at the end of a replay buffer that was never filled."""
    numeric = [
        np.reshape(it, (len(it), -1)) for it in map(np.asarray, arrays) if it.dtype.kind in "biuf"
    ]
    if len(numeric) < len(arrays) or not len(arrays[0]):
        return 0
    return int(np.any([it.any(axis=1) for it in numeric], axis=0)[::-1].argmax())


def with_a_row_a_step(sheet: Sheet, reward: int, sensors: Sequence[int]) -> Sheet:
    """If each row holds several steps, as lists of rewards and of states, give each step a row."""

    def lengths(column: Any) -> Any:
        is_listed = pa.types.is_nested(column.type) and hasattr(column.type, "value_type")
        return pc.list_value_length(column).fill_null(0).to_numpy() if is_listed else None

    counts = lengths(sheet.columns[reward])
    if counts is None or counts.max(initial=0) < 2:
        return sheet
    listed = [np.array_equal(lengths(it), counts) for it in sheet.columns]
    if not all(listed[it] for it in sensors):
        return sheet
    rows = np.repeat(np.arange(len(counts)), counts)
    columns = [
        pc.list_flatten(it) if is_listed else it.take(rows)
        for it, is_listed in zip(sheet.columns, listed, strict=True)
    ]
    starts = tuple(np.searchsorted(rows, sheet.file_starts).tolist())
    return sheet._replace(
        columns=columns, row_name=lambda row: sheet.row_name(rows[row]), file_starts=starts
    )


def _leaves(arrays: Mapping[Any, Any], prefix: str = "") -> Any:
    for key, value in arrays.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            is_listed = isinstance(value, list | tuple | pd.Series)
            yield f"{prefix}{key}", pd.Series(value) if is_listed else np.asarray(value)


def _column_of(array: Any, name: str, place: str) -> Any:
    if array.ndim == 1:
        return as_arrow(pd.Series(array, name=name), place)
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"{place}: {name!r:.40} holds no numbers; give an array of numbers")
    _refuse_images(array[:100], name, place)
    column = pa.array(array.ravel())
    for size in array.shape[:0:-1]:
        column = pa.FixedSizeListArray.from_arrays(column, size)
    return column


def joined(sheets: Sequence[Sheet], place: str) -> list[Sheet]:
    """Join the files that have the same columns, so that all of them are read the same way."""
    groups: dict[object, list[Sheet]] = {}
    for sheet in sheets:
        types = tuple(it.type for it in sheet.columns)
        groups.setdefault((*map(fold, sheet.header), types, sheet.separator), []).append(sheet)
    return [_one_below_another(it, place) if it[1:] else it[0] for it in groups.values()]


def _one_below_another(sheets: Sequence[Sheet], place: str) -> Sheet:
    starts = tuple(accumulate((len(it.columns[0]) for it in sheets[:-1]), initial=0))

    def row_name(row: int) -> str:
        sheet = sheets[number := bisect_right(starts, row) - 1]
        return f"{Path(sheet.place).name}, {sheet.row_name(row - starts[number])}"

    columns = [
        pa.chunked_array([chunk for it in parts for chunk in it.chunks], parts[0].type)
        for parts in zip(*(it.columns for it in sheets), strict=True)
    ]
    return Sheet(place, sheets[0].header, columns, row_name, sheets[0].separator, starts)
