"""A log's cells, from CSV or Parquet, with the place of each row."""

import csv
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from fml_datasets.columns import fold, is_index
from fml_datasets.unpacking import TOO_LARGE, is_too_large
from fml_engine.contract.errors import InputError

MAX_BYTES = 2**31
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_LONGEST_LINE = 2**20


class Sheet(NamedTuple):
    place: str  # for messages
    header: list[str]
    columns: list[Any]  # Arrow arrays
    row_name: Callable[[int], str]
    separator: str = ""  # of a CSV file

    def refuse(self, row: int, message: str) -> InputError:
        return InputError(f"{self.place}, {self.row_name(row)}: {message}")


def sheet_of_frame(frame: pd.DataFrame) -> Sheet:
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_as_arrow(frame.iloc[:, index]) for index in range(frame.shape[1])]
    names = list(map(str, frame.columns))
    may_tell_order = frame.index.dtype.kind in "iuM" and not frame.index.is_monotonic_increasing
    if may_tell_order and names and not is_index(names[0]):
        columns, names = [_as_arrow(frame.index.to_series()), *columns], ["", *names]
    return Sheet("the DataFrame", names, columns, lambda row: f"row {frame.index[row]}")


def _as_arrow(column: pd.Series) -> Any:
    firsts = column.iloc[:100] if column.dtype == object else ()
    if grids := [it for it in firsts if getattr(it, "ndim", 0) > 1]:
        if grids[0].ndim > 2 and grids[0].dtype == "uint8" and grids[0].max(initial=0) > 1:
            raise InputError(
                f"the DataFrame: {column.name!r} holds images, which a log cannot; "
                "keep screens with Dataset.save, or in a Minari dataset"
            )
        column = column.map(lambda it: it.tolist() if hasattr(it, "tolist") else it)
    try:
        return pa.chunked_array([pa.array(column, from_pandas=True)])
    except (pa.ArrowException, OverflowError):  # mixed types, which are named later
        return pa.chunked_array([pa.array(column.map(str, na_action="ignore"), from_pandas=True)])


def read_parquet(path: Path) -> Sheet:
    try:
        if is_too_large(path):
            raise InputError(f"{path}: {TOO_LARGE}; give a part of it")
        table = pyarrow.parquet.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not Parquet, or damaged ({cause}); save it again") from None
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    return Sheet(str(path), names, table.columns, lambda row: f"row {row + 1}")


def read_csv(path: Path, needed: set[str]) -> Sheet:
    """Read all cells as text. The header is the first line that has the `needed` names."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes; give a part of it")
    try:
        line, separator, header = _find_header(path, needed)
        names = list(map(str, range(len(header))))
        ragged: list[Any] = []

        def judge(row: Any) -> str:
            if row.text.strip(f'{separator}" \t'):
                ragged.append(row)
            return "error" if ragged else "skip"

        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(skip_rows=line, column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=judge
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: {error}; save it again as CSV") from None
    except pa.ArrowInvalid as error:
        raise _explained(path, error, line, separator, len(header), bool(ragged)) from None

    def row_name(row: int) -> str:
        whole = (at for at, cells in _records(path, line, separator) if len(cells) == len(header))
        return f"line {next(itertools.islice(whole, row, None), '?')}"

    return Sheet(str(path), header, table.columns, row_name, separator)


def _find_header(path: Path, needed: set[str]) -> tuple[int, str, list[str]]:
    """Return the header's line, separator and cells.

    It is the line with the most `needed` names, or else the one with the most cells.
    """
    with path.open(encoding="utf-8-sig", newline=None) as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(_TITLE_LINES)]
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines, 1)
        for separator in _SEPARATORS
        if line.strip()
    ]
    if not candidates:
        raise InputError(f"{path}: empty; give a table with a header and rows below it")
    return max(
        candidates,
        key=lambda it: len(needed & set(map(fold, it[2]))) * 10**6 or sum(map(bool, it[2])),
    )


def _records(path: Path, after: int, separator: str) -> Any:
    """Yield the line and the cells of each row. It is slow, and serves messages only."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(itertools.islice(file, after, None), delimiter=separator)
        try:
            yield from ((after + reader.line_num, cells) for cells in reader)
        except csv.Error:
            return


def _explained(
    path: Path, error: Exception, line: int, separator: str, width: int, ragged: bool
) -> InputError:
    """Restate an error of Arrow's CSV reader with its line and a way out."""
    for at, cells in _records(path, line, separator) if ragged else ():
        if len(cells) != width and "".join(cells).strip():
            return InputError(
                f"{path}, line {at}: {len(cells)} cells, where the header has {width}; "
                f"mend or delete the line, and put quotes round any cell that holds {separator!r}"
            )
    if "UTF8" in str(error):
        return InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8")
    if "Empty CSV" in str(error) or "Could not skip" in str(error):
        return InputError(f"{path}: no rows below the header; add one for each step")
    return InputError(f"{path}: {str(error).splitlines()[0]:.200}; save it again as CSV")
