"""Read a log's actions: names, numbers, arrays, or real numbers that are cut into bins."""

import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fml_datasets.columns import Columns
from fml_datasets.logs.array_cells import parse_arrays
from fml_datasets.logs.cells import Reader, Reals, is_text
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_ACTIONS

_SCIENTIFIC = re.compile(r"-?\d\.\d+e[-+]\d+")


class Actions(NamedTuple):
    columns: Columns  # whose column of actions holds their names
    indices: NDArray[np.int16]  # [rows], into `names`; -1 where a row has none
    names: tuple[str, ...]
    bins: str  # as LOW:HIGH:COUNT for each dimension, so that another log is cut alike


def read_actions(reader: Reader, columns: Columns, bins: str) -> Actions:
    index = given = columns.roles["action"]
    cells = parse_arrays(reader, index)
    if columns.action_parts:
        parts = list(columns.action_parts)
    elif cells and (bins or cells.size == 1 or not is_text(reader.column(index))):
        parts = [reader.add(reader.name(given), cells.item(at)) for at in range(cells.size)]
    elif _SCIENTIFIC.fullmatch("".join(reader.first_texts(index, 1))):  # as from np.savetxt
        parts = [reader.add(reader.name(given), pa.array(reader.numbers(index)))]
    else:
        parts = [index]
    if bins:
        values = np.column_stack(list(map(reader.numbers, parts)))
        ranges = _ranges(reader, bins, values)
        bins = ",".join(f"{low!r}:{high!r}:{count}" for low, high, count in ranges)
        texts = [_centres(column, *it) for column, it in zip(values.T, ranges, strict=True)]
    else:
        texts = [reader.column(it).cast(pa.string()).combine_chunks() for it in parts]
    if bins or parts != [given]:
        index = reader.add(reader.name(given), pc.binary_join_element_wise(*texts, "/"))
    (codes,), names = reader.words([index])
    if len(names) > MAX_ACTIONS:
        way_out = f"fml plans with up to {MAX_ACTIONS}, so cut real ones with --column bins=COUNT"
        message = f", one of {len(names):,} different actions; {way_out}"
        raise reader.refuse((codes == MAX_ACTIONS).argmax(), given, message)
    ordered = tuple(sorted(names, key=lambda name: (len(name) if name.isdecimal() else 0, name)))
    if bins:
        ordered = tuple(sorted(names, key=lambda name: list(map(float, name.split("/")))))
    indices = np.array([*map(ordered.index, names), -1], np.int16)[codes]
    return Actions(
        columns._replace(roles=columns.roles | {"action": index}), indices, ordered, bins
    )


def _ranges(reader: Reader, bins: str, values: Reals) -> list[tuple[float, float, int]]:
    """Return the low end, the high end and the number of bins of each dimension of `values`."""
    place, given, ranges = reader.sheet.place, bins.replace(" ", "").split(","), []
    for text, column in zip(
        given * len(values.T) if len(given) == 1 else given, values.T, strict=False
    ):
        if text.isdecimal() and not np.isnan(column).all():
            text = f"{np.nanmin(column)}:{np.nanmax(column)}:{text}"
        try:
            low, high, count = text.split(":")
            ranges.append((float(low), float(high), int(count)))
        except ValueError:
            break
    is_sound = all(
        math.isfinite(high - low) and high >= low and count > 0 for low, high, count in ranges
    )
    if not is_sound or len(ranges) != len(values.T) or len(given) not in (1, len(ranges)):
        raise InputError(
            f"{place}: bins is {bins!r:.60}; give COUNT or LOW:HIGH:COUNT, "
            f"once or for each of the action's {len(values.T)} numbers"
        )
    if (total := math.prod(it[2] for it in ranges)) > MAX_ACTIONS:
        cause = f"these bins make {total:,} actions, where fml plans with up to {MAX_ACTIONS}"
        raise InputError(f"{place}: {cause}; give fewer, such as bins=3,3,1")
    return ranges


def _centres(values: Reals, low: float, high: float, count: int) -> pa.Array:
    """Return, as text, the centre of each value's bin. The bins are equally wide."""
    edges = np.linspace(low, high, count + 1)
    decimals = 2 - math.floor(math.log10((high - low) / count or 1))
    names = [f"{round(it, decimals):z.12g}" for it in ((edges[1:] + edges[:-1]) / 2).tolist()]
    places = np.searchsorted(edges[1:-1], values, "right")
    return pa.array(names).take(pa.array(places, mask=np.isnan(values)))
