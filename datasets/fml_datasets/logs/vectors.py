"""Turn the arrays in a log's cells into columns: a vector into sensors, a matrix into a grid."""

import re
import warnings

from fml_datasets.column_names import is_state, option
from fml_datasets.columns import Columns
from fml_datasets.logs.array_cells import ArrayCells, parse_arrays, parse_boards
from fml_datasets.logs.cells import Reader
from fml_datasets.logs.grids import Grids, are_grids, encode_grids
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_SENSORS

_DRAWN = re.compile(r".{3,}\n.{3,}\n.{3}")


def unpack_arrays(reader: Reader, columns: Columns) -> tuple[Columns, Grids | None]:
    """Return the columns with each array replaced by its items, or a grid by its number."""
    roles = {role: _single(reader, role, index) for role, index in columns.roles.items()}
    sensors, nexts, origins, grids = [], dict[int, int](), dict[int, int](), None
    for index in columns.sensors:
        pair = [index, *([columns.nexts[index]] if index in columns.nexts else [])]
        unpacked = [pair]
        if (arrays := _parse_pair(reader, pair)) and are_grids(arrays[index]):
            if grids:
                raise InputError(
                    f"{reader.sheet.place}: both {grids.name!r} and {reader.name(index)!r} hold "
                    f"grids; stack them as channels, or give {option(f'next_{grids.name}', 'NAME')}"
                )
            codes, grids = encode_grids(reader, arrays)
            unpacked = [codes]
        elif arrays:
            unpacked = [list(it) for it in zip(*_items(reader, arrays), strict=True)]
        sensors += [it[0] for it in unpacked]
        nexts |= {it[0]: it[1] for it in unpacked if it[1:]}
        origins |= {it[0]: index for it in unpacked if arrays}
    declared = columns.declared | {it for it in origins if origins[it] in columns.declared}
    unpacked_columns = columns._replace(roles=roles, sensors=sensors, nexts=nexts)
    return unpacked_columns._replace(declared=declared, origins=origins), grids


def _single(reader: Reader, role: str, index: int) -> int:
    """Return the column of a role, without the brackets of cells such as `tensor([1.])`."""
    if role == "action" or not (cells := parse_arrays(reader, index)):
        return index
    if cells.size == 1:
        return reader.add(reader.name(index), cells.item(0))
    if role == "episode" and reader.first_texts(index, 1):  # a name like any other
        return index
    way_out = "give a row for each step of one environment"
    raise reader.refuse(
        cells.filled.argmax(), index, f", which is {cells.size:,} values; {way_out}"
    )


def _parse_pair(reader: Reader, pair: list[int]) -> dict[int, ArrayCells]:
    """Parse a sensor's column and that of its next values. Return nothing for other cells."""
    name, place = reader.name(pair[0])[:40], reader.sheet.place
    if is_state(name) and (boards := parse_boards(reader, pair)):
        return boards
    if not (cells := parse_arrays(reader, pair[0], of_state=is_state(name))):
        first = "".join(reader.first_texts(pair[0], 1))
        if is_state(name) and re.fullmatch(r"(?s)[\[(].*\d.*[\])]", first):
            raise InputError(
                f"{place}: the arrays of {name!r} differ in length; give all one shape"
            )
        if _DRAWN.match(first):
            way_out = "if it is a grid, give it as nested lists of whole numbers"
            warnings.warn(f"{place}: {name!r} is read as text; {way_out}", stacklevel=5)
        return {}
    arrays = {pair[0]: cells}
    for index in pair[1:]:
        later = parse_arrays(reader, index, expected=True)
        if not later or (later.shape, later.keys) != (cells.shape, cells.keys):
            cause = f"{reader.name(index)!r:.40} has another shape than {name!r}"
            raise InputError(f"{place}: {cause}; write both the same way")
        arrays[index] = later
    return arrays


def _items(reader: Reader, arrays: dict[int, ArrayCells]) -> list[list[int]]:
    """For each column, add one for each item: `obs_0` and so on, or `obs.x` from a dictionary."""
    added = []
    for index, cells in arrays.items():
        name = reader.name(index)
        if cells.size > MAX_SENSORS:
            raise InputError(
                f"{reader.sheet.place}: {name!r:.40} has {cells.size:,} values, where fml takes "
                f"{MAX_SENSORS} sensors; give fewer, or a grid as nested lists of whole numbers"
            )
        numbered = [f"{name}_{at}" for at in range(cells.size)] if cells.shape else [name]
        names = [f"{name}.{key}" for key in cells.keys] or numbered
        added.append([reader.add(it, cells.item(at)) for at, it in enumerate(names)])
    return added
