"""Read the files that logs come in, each by one call of a library."""

import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from fml_datasets.logs.delimited import read_csv
from fml_datasets.logs.sheets import (
    TITLE_LINES,
    Sheet,
    as_arrow,
    joined,
    sheet_of,
    sheet_of_arrays,
    sheet_of_frame,
)
from fml_datasets.logs.text_files import MAX_BYTES, open_file, require_size, suffix_of
from fml_datasets.unpacking import TOO_LARGE, is_too_large
from fml_engine.contract.errors import InputError

_BLOCK = 2**24  # bytes of JSON lines; no record may be longer
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, SyntaxError, ValueError


def read_sheets(path: Path, files: Sequence[Path], is_key: Callable[[str], bool]) -> list[Sheet]:
    """Read a file, or the files of a folder. `is_key` knows the column of actions.

    Among several tables, those without that column are no logs, and are skipped.
    """
    sheets = [sheet for file in files for sheet in _read(file, is_key)]
    logs = [it for it in sheets if any(map(is_key, it.header))] or sheets[:1]
    if skipped := {it.place for it in sheets} - {it.place for it in logs}:
        listed = ", ".join(Path(it).name for it in sorted(skipped))
        warnings.warn(f"{path}: skipped, without a column of actions: {listed:.200}", stacklevel=2)
    return joined(logs, str(path))


def _read(path: Path, is_key: Callable[[str], bool]) -> list[Sheet]:
    match suffix_of(path):
        case ".parquet" | ".pq":
            return [_read_parquet(path)]
        case ".jsonl" | ".ndjson":
            return [_read_records(path)]
        case ".json":
            return [_read_json(path)]
        case ".npz":
            return [_read_arrays(path)]
        case ".xlsx":
            return _read_workbook(path, is_key)
    return [read_csv(path, is_key)]


def _damaged(path: Path, kind: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{path}: not {kind}, or damaged ({cause:.150}); save it again")


def _read_parquet(path: Path) -> Sheet:
    try:
        if is_too_large(path):
            raise InputError(f"{path}: {TOO_LARGE}; give a part of it")
        table = pyarrow.parquet.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise _damaged(path, "Parquet", error) from None
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    order = sorted(range(len(names)), key=lambda at: bool(names[at]))  # an index first, as in CSV
    names, columns = [names[at] for at in order], table.select(order).columns
    return sheet_of(str(path), names, columns, lambda row: f"row {row + 1}")


def _read_records(path: Path) -> Sheet:
    require_size(path)
    try:
        with open_file(path, "rb") as file:
            options = pyarrow.json.ReadOptions(use_threads=False, block_size=_BLOCK)
            table = pyarrow.json.read_json(file, options)
        table.validate(full=True)
    except pa.ArrowException as error:
        raise _bad_record(path, error) from None
    return sheet_of(str(path), table.column_names, table.columns, lambda row: f"record {row + 1}")


def _read_json(path: Path) -> Sheet:
    """Read a list of records or a dict of lists, or else lines of records."""
    require_size(path)
    try:
        with open_file(path, "rt", encoding="utf-8-sig") as file:
            content = json.load(file)
    except (ValueError, RecursionError):
        return _read_records(path)
    if isinstance(content, dict):
        return sheet_of_arrays(content, str(path))
    if not (isinstance(content, list) and all(isinstance(it, dict) for it in content)):
        raise InputError(f"{path}: its steps have no names; write an object for each step")
    return sheet_of_frame(pd.DataFrame(content), str(path))


def _bad_record(path: Path, error: Exception) -> InputError:
    """Restate an error of Arrow's JSON reader, whose rows count from the start of a block."""
    with open_file(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                json.loads(line.decode("utf-8-sig").strip() or "0")
            except UnicodeDecodeError:
                return InputError(f"{path}: not UTF-8 text; save it as UTF-8")
            except (ValueError, RecursionError):
                return InputError(f"{path}, line {number}: not JSON; mend or delete the line")
    cause = re.sub(r"^JSON parse error: | in row \d+$", "", str(error).partition("\n")[0])
    return InputError(f"{path}: {cause:.150}; write one object a line, with one type for each key")


def _require_unpacked_size(path: Path, kind: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(it.file_size for it in archive.infolist())
    except _DAMAGE as error:
        raise _damaged(path, kind, error) from None
    if size > MAX_BYTES:
        raise InputError(f"{path}: {TOO_LARGE}; give a part of it")


def _read_arrays(path: Path) -> Sheet:
    _require_unpacked_size(path, "NumPy's npz")
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (*_DAMAGE, MemoryError) as error:
        if "allow_pickle" in str(error):
            way_out = "save arrays of numbers or texts, with a row for each step"
            raise InputError(
                f"{path}: holds pickled objects, which can run code; {way_out}"
            ) from None
        raise _damaged(path, "NumPy's npz", error) from None
    return sheet_of_arrays(arrays, str(path))


def _read_workbook(path: Path, is_key: Callable[[str], bool]) -> list[Sheet]:
    _require_unpacked_size(path, "an Excel workbook")
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles
            tabs = pd.read_excel(
                path, None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
            )
    except (*_DAMAGE, TypeError) as error:
        raise _damaged(path, "an Excel workbook", error) from None
    filled = {name: it.mask(it == "") for name, it in tabs.items() if it.size}
    if not filled:
        raise InputError(f"{path}: empty; give a table with a header and rows below it")
    places = {name: f"{path}, sheet {name}" if len(filled) > 1 else str(path) for name in filled}
    return [_worksheet(cells, places[name], is_key) for name, cells in filled.items()]


def _worksheet(cells: pd.DataFrame, place: str, is_key: Callable[[str], bool]) -> Sheet:
    """The header is the first row with a key name beside others, or else the fullest."""
    tops = [[str(it) for it in row.dropna()] for _, row in cells[:TITLE_LINES].iterrows()]
    ranks = [(bool(it[1:]) and any(map(is_key, it)), len(it)) for it in tops]
    top = next((at for at, it in enumerate(ranks) if it[0]), ranks.index(max(ranks)))
    table = cells[top:].dropna(axis=1, how="all")
    names = ["" if pd.isna(it) else str(it) for it in table.iloc[0]]
    columns = [as_arrow(table[it][1:].infer_objects(), place) for it in table]
    return sheet_of(place, names, columns, lambda row: f"row {top + row + 2}")
