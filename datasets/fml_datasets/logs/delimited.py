"""Read a table of delimited text, such as CSV, with the line of each row."""

import csv
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from fml_datasets.logs.sheets import TITLE_LINES, Sheet
from fml_datasets.logs.text_files import open_file, require_size
from fml_engine.contract.errors import InputError

_SEPARATORS = ",;\t| "  # a space only if there is no other
_LONGEST_LINE = 2**20
_BLOCK = 2**22  # bytes; no row may be longer


def read_csv(path: Path, is_key: Callable[[str], bool]) -> Sheet:
    """Read all cells as text. `is_key` knows names that the header has."""
    require_size(path)
    try:
        line, separator, header = find_header(path, is_key)
        if not any(map(is_key, header)):  # the caller says what it lacks
            return Sheet(str(path), header, [pa.chunked_array([], pa.string())] * len(header), str)
        names = list(map(str, range(len(header))))
        ragged: list[Any] = []

        def judge(row: Any) -> str:
            if row.text.strip(f'{separator}" \t'):
                ragged.append(row)
            return "error" if ragged else "skip"

        with open_file(path, "rb") as file:
            table = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    skip_rows=line, column_names=names, use_threads=False, block_size=_BLOCK
                ),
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


def find_header(path: Path, is_key: Callable[[str], bool]) -> tuple[int, str, list[str]]:
    """Return the header's line, separator and cells.

    It is the line with the most key names of several letters. Among equals, it is one without
    numbers, with as many cells as the line below, with the fewest empty ones, and then the first.
    """
    with open_file(path, "rt", encoding="utf-8-sig") as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(TITLE_LINES)]
    filled = [
        (number, line.lstrip("# ").rstrip("\n "))
        for number, line in enumerate(lines, 1)
        if line.strip()
    ]
    if not filled:
        raise InputError(f"{path}: empty; give a table with a header and rows below it")
    ranked: dict[tuple[int, ...], tuple[int, str, list[str]]] = {}
    for separator in _SEPARATORS:
        if separator == " " and max(ranked)[0]:
            break
        dialect: Any = {"delimiter": separator, "skipinitialspace": True}
        rows = [next(csv.reader([line], **dialect), []) for _, line in filled]
        for (number, _), cells, below in zip(filled, rows, [*rows[1:], rows[-1]], strict=True):
            keys = sum(is_key(it) for it in set(cells) if len(it.strip()) > 1)
            is_wordy = not any(re.fullmatch(r"[-+\d.,e ]*\d", it) for it in cells)
            width, is_row = sum(map(bool, cells[1:])), sum(map(bool, cells)) > 1
            rank = is_row, keys, is_wordy, len(cells) == len(below), width, -number
            ranked.setdefault(rank, (number, separator, cells))
    return ranked[max(ranked)]


def _records(path: Path, after: int, separator: str) -> Any:
    """Yield the line and the cells of each row. It is slow, and serves messages only."""
    with open_file(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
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
